"""The model straight from its covariance, sharing no code with the package."""

import numpy as np
from scipy.stats import multivariate_normal

FLAT_LEVEL = 1e6  # the variance that stands in for a centred item's flat prior


def item_covariance(observed, sds):
    """Of the values that a (J, R) mask marks. `sds` is (..., 3)."""
    time = np.nonzero(observed)[0]
    parts = np.ones((len(time), len(time))), time[:, None] == time, np.eye(len(time))
    return np.tensordot(np.square(sds), np.array(parts, dtype=float), axes=1)


def item_density(values, mean, sds):
    observed = ~np.isnan(values)
    expected = np.broadcast_to(np.asarray(mean)[:, None], values.shape)[observed]
    return multivariate_normal(expected, item_covariance(observed, sds)).logpdf(values[observed])


def group_densities(items, curve_covariance, sds):
    """The joint log density of items that share a zero-mean Θ, for each row of `sds`."""
    observed = ~np.isnan(items)
    owner, time, _ = np.nonzero(observed)
    covariance = np.tile(curve_covariance[np.ix_(time, time)], (len(sds), 1, 1))
    for item, mask in enumerate(observed):
        own = np.flatnonzero(owner == item)
        covariance[:, own[:, None], own] += item_covariance(mask, sds)
    values = items[observed]
    solved = np.linalg.solve(covariance, values[None, :, None])[..., 0]
    return -0.5 * (np.linalg.slogdet(2 * np.pi * covariance)[1] + solved @ values)


def partitions(n_items):
    """Every partition, as labels in order of first appearance."""
    found = [(0,)]
    for _ in range(n_items - 1):
        found = [(*labels, new) for labels in found for new in range(max(labels) + 2)]
    return found
