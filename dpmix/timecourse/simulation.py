"""Draws replicated time courses from the model, with their true clusters."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from dpmix.arrays import Floats, Ints
from dpmix.errors import InputError, check_count
from dpmix.timecourse.curve_priors import CurvePrior, CurveScales, OrnsteinUhlenbeck
from dpmix.timecourse.data import TimeCourses, as_time_courses, check_size
from dpmix.timecourse.likelihood import Items

THESIS_MINUTES = (0, 5, 10, 15, 20, 25, 30, 35, 40, 50, 60, 70, 80, 90, 100, 110, 120, 150)
SD_RANGES = ((0.02, 0.15), (0.05, 0.2), (0.15, 0.45))  # item, time and residual, as log ratios


@dataclass(frozen=True, eq=False)
class Simulation:
    values: Floats
    """(N, J, R)"""
    times: Floats
    labels: Ints
    """The true cluster of each item, largest first."""
    means: Floats
    """(K, J)"""
    sds: Floats
    """(K, 3): item, time and residual."""

    @property
    def data(self) -> TimeCourses:
        return as_time_courses(self.values, self.times)

    def classify(self) -> Ints:
        """Labels from the true parameters: the best that any method can hope for."""
        items, log_sizes = Items(self.values), np.log(np.bincount(self.labels))[:, None]
        return np.concatenate(
            [
                (log_sizes + items.log_density(self.means, self.sds, i, i + 4096)).argmax(axis=0)
                for i in range(0, len(items), 4096)
            ]
        )


def simulate(
    n_items: int = 120,
    n_clusters: int = 6,
    *,
    times: ArrayLike = THESIS_MINUTES,
    n_replicates: int = 4,
    curves: CurvePrior | ArrayLike | float = 0.6,
    sds: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    missing: float = 0.0,
    seed: int | None = None,
) -> Simulation:
    """By default the thesis's design: 120 genes in six clusters, 18 uneven times, 4 replicates.

    `curves` is a prior to draw the mean curves from, the standard deviation of an
    Ornstein-Uhlenbeck one (lower overlaps more), or the (K, J) curves themselves. `sds` is three
    numbers or (K, 3), `weights` the clusters' relative sizes, and `missing` the share of values
    lost at random.
    """
    n_items, n_clusters = check_count("n_items", n_items), check_count("n_clusters", n_clusters)
    n_replicates = check_count("n_replicates", n_replicates)
    if n_clusters > n_items:
        raise InputError(f"{n_items} items cannot fill {n_clusters} clusters")
    if not (isinstance(missing, Real) and 0 <= missing < 1):
        raise InputError(f"missing must be a share from 0 to below 1, not {missing!r}")
    points = as_time_courses(np.zeros((1, np.size(times))), times).times
    assert points is not None
    check_size(n_items, len(points), n_replicates)
    rng = np.random.default_rng(seed if seed is None else check_count("seed", seed, least=0))

    means = _mean_curves(curves, points, n_clusters, rng)
    low, high = np.transpose(SD_RANGES)
    drawn_sds = rng.uniform(low, high, (n_clusters, 3))
    scales = _per_cluster("sds", drawn_sds if sds is None else sds, (n_clusters, 3))
    drawn_weights = rng.uniform(1, 3, n_clusters)
    shares = _per_cluster("weights", drawn_weights if weights is None else weights, (n_clusters,))
    if (scales < 0).any() or (shares <= 0).any():
        raise InputError("sds must not be negative, and weights must be positive")
    sizes = 1 + rng.multinomial(n_items - n_clusters, shares / shares.sum())
    largest_first = np.argsort(-sizes, kind="stable")
    means, scales = means[largest_first], scales[largest_first]
    labels = rng.permutation(np.repeat(np.arange(n_clusters), sizes[largest_first]))

    item_sd, time_sd, residual_sd = scales[labels].T[:, :, None]
    own = means[labels] + item_sd * rng.standard_normal((n_items, 1))
    own += time_sd * rng.standard_normal(own.shape)
    values = rng.standard_normal((*own.shape, n_replicates))
    values *= residual_sd[:, :, None]
    values += own[:, :, None]
    if missing:
        values[rng.random(values.shape) < missing] = np.nan
    return Simulation(values, points, labels, means, scales)


def _mean_curves(
    curves: CurvePrior | ArrayLike, times: Floats, n_clusters: int, rng: np.random.Generator
) -> Floats:
    if not isinstance(curves, CurvePrior):
        if np.ndim(curves):
            return _per_cluster("curves", curves, (n_clusters, len(times)))
        curves = OrnsteinUhlenbeck(np.asarray(curves).item())
    prior = curves.completed(CurveScales(0.6, np.diff(np.sort(times)), correlation=0.85))
    return rng.multivariate_normal(
        np.zeros(len(times)), prior.covariance(times), n_clusters, method="cholesky"
    )


def _per_cluster(name: str, given: ArrayLike, shape: tuple[int, ...]) -> Floats:
    try:
        return np.array(np.broadcast_to(np.asarray_chkfinite(given, dtype=float), shape))
    except (TypeError, ValueError):
        raise InputError(f"{name} must be finite numbers of shape {shape}") from None
