"""Groups curves by the shape and strength of their response."""

from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats, Ints

ALIKE = 0.45
SHARED_BY = 0.95  # of the items
N_STARTS, N_PARTS, MOST_PASSES = 16, 8, 40
CURVES_AT_ONCE = 256


def resting_curve(curves: Floats) -> Floats:
    """The curve of an item that does not respond: flat at the typical level, plus as much of the
    average curve as nearly all items have, since that cannot tell them apart."""
    level = np.median(curves)
    average = curves.mean(axis=0) - level
    shares = (curves - level) @ average / max(average @ average, np.finfo(float).tiny)
    return level + np.clip(np.quantile(shares, 1 - SHARED_BY), 0, 1) * average


@dataclass(frozen=True, eq=False)
class Unlikeness:
    """‖a − b‖² / (‖a‖² + ‖b‖² + 2c), for responses a and b: 0 if equal, 1 if unrelated, 2 if
    opposite. Unlike a correlation it keeps faint responses from strong ones, and the scatter c
    makes all responses alike that are lost in the noise."""

    origin: Floats
    scatter: float

    def __call__(self, first: Floats, second: Floats) -> Floats:
        a, b = first - self.origin, second - self.origin
        totals = np.add.outer((a**2).sum(axis=1), (b**2).sum(axis=1) + 2 * self.scatter)
        shared = 2 * a @ b.T + 2 * self.scatter
        return np.maximum(1 - shared / totals, 0)


class ShapeGroups:
    """The partition of some curves that maximises Σ (ALIKE − unlikeness) over pairs in a group.

    Average linkage cut at ALIKE climbs the same sum greedily, but on a continuum of responses it
    ends somewhere else for every seed. The maximum itself hardly moves.
    """

    def __init__(self, curves: Floats, unlikeness: Unlikeness) -> None:
        self.curves, self.unlikeness = curves, unlikeness
        affinities, rng = ALIKE - unlikeness(curves, curves), np.random.default_rng(0)
        found = [_climb(affinities, _around_pivots(affinities, rng)) for _ in range(N_STARTS)]
        self.groups = max(found, key=lambda outcome: outcome[0])[1]

    def pulls(self, curves: Floats) -> Floats:
        """(curves, groups): what each curve would add to the sum in each group, or where that is
        negative, its mean affinity, so that the nearest group wins and not the smallest."""
        members = np.eye(self.groups.max() + 1)[self.groups]
        parts = np.split(curves, np.arange(CURVES_AT_ONCE, len(curves), CURVES_AT_ONCE))
        sums = np.vstack([(ALIKE - self.unlikeness(part, self.curves)) @ members for part in parts])
        return np.where(sums > 0, sums, sums / members.sum(axis=0))


def _around_pivots(affinities: Floats, rng: np.random.Generator) -> Ints:
    groups, n_groups = np.full(len(affinities), -1), 0
    for pivot in rng.permutation(len(groups)).tolist():
        if groups[pivot] < 0:
            groups[(groups < 0) & (affinities[pivot] > 0)] = groups[pivot] = n_groups
            n_groups += 1
    return groups


def _climb(affinities: Floats, groups: Ints) -> tuple[float, Ints]:
    """Move curves to the group that pulls hardest, a part of them at a time, until none moves."""
    indicators = np.eye(groups.max() + 1)
    pulls, everyone = indicators[groups].T @ affinities, np.arange(len(groups))
    for _ in range(MOST_PASSES):
        before = groups.copy()
        for part in np.array_split(everyone, N_PARTS):
            best = pulls[:, part].argmax(axis=0)
            moved, to = part[best != groups[part]], best[best != groups[part]]
            if len(moved):
                pulls += (indicators[to] - indicators[groups[moved]]).T @ affinities[moved]
                groups[moved] = to
        if (groups == before).all():
            break
    return float(pulls[groups, everyone].sum()), np.unique(groups, return_inverse=True)[1]
