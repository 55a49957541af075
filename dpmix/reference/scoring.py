"""The log density of items under components with known Θ and λ."""

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.kernel_types import CURVE, WITHIN, Features

LOG_2PI = np.log(2 * np.pi)


class Scorer:
    """Every item by time, complete or not: one formula serves them all."""

    def __init__(self, features: Features) -> None:
        n_times, n_complete = features.n_times, features.n_complete
        self.features = features
        self.curves = features.rows[:, CURVE : CURVE + n_times] @ features.basis.T
        self.curves[n_complete:] = features.gappy_means[:, :n_times]
        self.counts = np.full(self.curves.shape, features.n_replicates)
        self.counts[n_complete:] = features.gappy_counts[:, :n_times]

    def weights(self, items: Ints, variances: Floats) -> tuple[Floats, Floats, Floats]:
        """u_j = 1 / (λτ + λε / n_j), g = 1 + λφ Σu, and λφ / g, the variance of φ given the data.

        A centred item's φ has a flat prior: λφ grows without bound, and g / λφ takes g's place.
        """
        item, time, residual = variances
        counts = self.counts[items]
        u = counts / (counts * time + residual)
        if self.features.centred:
            return u, u.sum(axis=1), 1 / u.sum(axis=1)
        g = 1 + item * u.sum(axis=1)
        return u, g, item / g

    def density(self, items: Ints, mean: Floats, variances: Floats) -> Floats:
        """Under one component, whose Θ is given in the basis."""
        _, time, residual = variances
        counts = self.counts[items]
        u, g, level_variance = self.weights(items, variances)
        d = self.curves[items] - self.features.basis @ mean
        by_time = (
            counts * LOG_2PI + (counts - 1) * np.log(residual) + np.log(counts * time + residual)
        )
        return -0.5 * (
            np.sum(by_time, axis=1, where=counts > 0)
            - self.features.centred * LOG_2PI
            + self.features.rows[items, WITHIN] / residual
            + np.log(g)
            + (u * d**2).sum(axis=1)
            - level_variance * (u * d).sum(axis=1) ** 2
        )


def log_density(items: Scorer, means: Floats, variances: Floats, first: int, last: int) -> Floats:
    """(K, last − first) log densities, for Θ given in the basis."""
    rows = [
        items.density(np.arange(first, last), *pair) for pair in zip(means, variances, strict=True)
    ]
    return np.reshape(rows, (len(means), last - first))
