"""The data's own scales, which the default priors follow so that units do not matter."""

from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.errors import InputError
from dpmix.timecourse.curve_priors import CurveScales
from dpmix.timecourse.features import Moments, bridge_gaps

MOST_NEIGHBOURS = 400
KEPT_SCATTER = 0.3
FEW_ITEMS = 50
LEAST_SHARE = 1e-5  # of the spread: smaller noise is lost in the rounding of squared sums
MOST_SPREADS = 1e9  # one value further out would swamp the sums that it joins
SMALLEST_SIZE = 1e-100


@dataclass(frozen=True)
class Scales:
    spread: float
    """The root mean square of the values around the prior's mean curve."""
    curves: CurveScales
    level_sd: float
    """Of the items' means over time."""
    sds: tuple[float, float, float]
    """Typical item, time and residual standard deviations."""


def measure_scales(
    moments: Moments, items: Ints, mean: Floats, centred: bool, neighbours: Ints, gaps: Floats
) -> Scales:
    """Of the typical `items`. `neighbours` is (2, pairs): points next in time, `gaps` apart."""
    n_items, n_times = moments.counts.shape
    counts, within = moments.counts[items], moments.within[items]
    curves, seen = moments.deviations(items, mean, centred), counts > 0
    size = max(np.abs(curves).max(), np.abs(mean).max())
    if 0 < size < SMALLEST_SIZE:
        raise InputError(f"values of about {size:.1g} cannot be squared safely: rescale them")
    dof = counts.sum(axis=1) - seen.sum(axis=1)
    between = float((curves**2).sum() / seen.sum())
    spread = np.sqrt(between + within.sum() / counts.sum())
    if not spread > 1e-13 * size:  # all items are the same, but for rounding
        spread = size or 1.0
    farthest = np.abs(moments.means).max()
    if farthest > np.abs(mean).max() + MOST_SPREADS * spread and not centred:
        raise InputError(
            f"a value of about {farthest:.1g} is far beyond the others, whose spread is "
            f"{spread:.2g}: if it is a code for missing, use NaN"
        )

    least = (100 * LEAST_SHARE * spread) ** 2
    has_shapes = len(items) > 1 and n_times > 1
    near = _scatter(bridge_gaps(curves, counts)[:MOST_NEIGHBOURS]) if has_shapes else between
    scatter = max(near, least)
    residual, error = scatter, 0.0
    if (varies := within > dof * (LEAST_SHARE * spread) ** 2).any():
        residual = float(np.median(within[varies & (dof > 0)] / dof[varies & (dof > 0)]))
        error = residual * float(np.mean(1 / counts[seen]))
    time = max(scatter - error, error / 4)

    first, second = curves[:, neighbours[0]], curves[:, neighbours[1]]
    n_pairs = np.count_nonzero(seen[:, neighbours[0]] & seen[:, neighbours[1]])
    signal = max(between - max(scatter, error), between / 10, least)
    correlation = float(np.clip((first * second).sum() / max(n_pairs, 1) / signal, 0.1, 0.95))
    # A prior wider than the curves would make faint clusters too dear to tell apart. The scatter
    # is only a guess, so some of it stays in.
    curve_variance = signal + KEPT_SCATTER * (max(between, error, least) - signal)
    if error == 0:  # with few items and no replicates, chance would pass for clusters
        curve_variance *= 1 + (FEW_ITEMS / max(n_items, 10)) ** 2
    curve_sd = np.sqrt(curve_variance) if n_items > 1 or n_times > 1 else spread
    return Scales(
        spread=float(spread),
        curves=CurveScales(float(curve_sd), gaps, correlation),
        level_sd=float(np.sqrt(np.mean((curves.sum(axis=1) / seen.sum(axis=1)) ** 2))),
        sds=(time**0.5, time**0.5, residual**0.5),
    )


def _scatter(curves: Floats) -> float:
    """The variance of an item's curve around its unknown component, from its nearest other."""
    n_items, n_times = curves.shape
    shapes = curves - curves.mean(axis=1, keepdims=True)
    squares = (shapes**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * shapes @ shapes.T
    distances[distances <= 1e-12 * (squares[:, None] + squares)] = np.inf  # itself, or its copy
    nearest = distances.min(axis=1)
    if not np.isfinite(nearest).any():
        return 0.0
    # The nearest of many lies closer than a typical fellow member, the more so in few dimensions.
    closeness = max(n_items / 8, 1) ** (-2 / (n_times - 1))
    return float(np.median(nearest[np.isfinite(nearest)]) / (2 * (n_times - 1) * closeness))
