"""The mean curve and the three standard deviations of each cluster or component."""

from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.errors import InputError
from dpmix.kernel_types import ITEM, RESIDUAL, TIME
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.summaries.matching import Links


@dataclass(frozen=True, eq=False)
class Profiles:
    """Posterior means, with pointwise credible intervals that an EM fit lacks (None).

    The columns of `sds` are item, time and residual. One that the design hides is 0: centred
    items have no item sd, and without replicates the residual sd includes the time sd.
    """

    sizes: Ints
    """(K,)"""
    means: Floats
    """(K, J)"""
    lower: Floats | None
    upper: Floats | None
    sds: Floats
    """(K, 3): how the members scatter around `means`, between merged components too."""
    sds_lower: Floats | None
    sds_upper: Floats | None
    level: float


def drawn_curves(draws: Draws, centred: bool) -> Floats:
    """Θ of every row. Centred data say nothing of its level, which is only a draw of the prior."""
    return draws.means - draws.means.mean(axis=1, keepdims=True) if centred else draws.means


def mean_curves(draws: Draws, links: Links, centred: bool) -> Floats:
    """The targets' curves alone, which is much quicker than their profiles."""
    weights = links.shares * draws.sizes[links.rows]
    columns = drawn_curves(draws, centred).T
    sums = [np.bincount(links.targets, weights * column[links.rows]) for column in columns]
    return np.transpose(sums / np.bincount(links.targets, weights))


def summarise_profiles(
    draws: Draws, links: Links, labels: Ints, centred: bool, level: float, is_sample: bool
) -> Profiles:
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, not {level!r}")
    curves, n_times = drawn_curves(draws, centred), draws.means.shape[1]
    draw_of_link = np.searchsorted(draws.offsets[links.chosen], links.rows, side="right") - 1
    shape_column = TIME if draws.sds[:, TIME].any() else RESIDUAL
    order, tails = np.argsort(links.targets, kind="stable"), [(1 - level) / 2, (1 + level) / 2]
    summaries = []
    for own in np.split(order, np.cumsum(np.bincount(links.targets))[:-1]):
        rows = links.rows[own]
        draw, weights = draw_of_link[own], links.shares[own] * draws.sizes[rows]
        weights = (weights / np.bincount(draw, weights)[draw])[:, None]
        starts = np.searchsorted(draw, np.arange(len(links.chosen)))
        means = np.add.reduceat(weights * curves[rows], starts)
        offsets, variances = curves[rows] - means[draw], draws.sds[rows] ** 2
        between = offsets.var(axis=1) * n_times / max(n_times - 1, 1)
        variances[:, shape_column] += between
        if not centred:
            beyond_shape = np.maximum(offsets.mean(axis=1) ** 2 - between / n_times, 0)
            variances[:, ITEM if n_times > 1 else shape_column] += beyond_shape
        drawn = np.hstack([means, np.sqrt(np.add.reduceat(weights * variances, starts))])
        summaries.append([drawn.mean(axis=0), *np.quantile(drawn, tails, axis=0)])
    centre, lower, upper = np.transpose(summaries, (1, 0, 2))
    return Profiles(
        sizes=np.bincount(labels),
        means=centre[:, :n_times],
        lower=lower[:, :n_times] if is_sample else None,
        upper=upper[:, :n_times] if is_sample else None,
        sds=centre[:, n_times:],
        sds_lower=lower[:, n_times:] if is_sample else None,
        sds_upper=upper[:, n_times:] if is_sample else None,
        level=level,
    )
