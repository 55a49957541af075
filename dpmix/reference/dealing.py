"""Deals a component's members out to the two sides of a split, each of which has one anchor."""

from math import log

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.kernel_types import COUNT, CURVE, DOF, LEVEL, RESIDUAL, WITHIN
from dpmix.reference.chain import Chain
from dpmix.reference.noise_proposals import analyse

MOST_LOG_ODDS = 30  # no side is ever certain, or a merge could not be undone
REHEARSALS = 6
MOST_REHEARSED = 600  # members


class Side:
    """One half of a split. Its own variances are drawn towards the pooled ones."""

    def __init__(self, chain: Chain, pooled: Floats, sums: Floats) -> None:
        self.chain, self.pooled, self.sums = chain, pooled, sums
        squares, dof = analyse(chain, sums)
        weight = np.array([sums[DOF] / sums[COUNT] + 1, chain.features.n_times])
        total = np.maximum(squares[:2], 0) + weight * pooled[:2]
        self.within, self.shape = total / (dof[:2] + weight)

    def joined_by(self, row: Floats) -> "Side":
        """The variances are estimated anew whenever the size doubles."""
        self.sums = self.sums + row
        has_doubled = int(self.sums[COUNT]).bit_count() == 1
        return Side(self.chain, self.pooled, self.sums) if has_doubled else self

    def affinity(self, row: Floats) -> float:
        """Roughly the log density of a row around the side's running mean."""
        features, count = self.chain.features, self.sums[COUNT]
        d = row - self.sums / count
        distance = (d[CURVE:] @ d[CURVE:] - d[LEVEL] ** 2) / self.shape
        distance += (not features.centred) * d[LEVEL] ** 2 / self.pooled[2]
        return -0.5 * (
            row[DOF] * log(self.within)
            + row[WITHIN] / self.within
            + (features.n_times - 1) * (log(self.shape) + 2 / (2 * count + 1))
            + count / (count + 1) * distance
        )


def _odds_of_second(halves: list[Side], row: Floats) -> float:
    log_odds = np.clip(
        halves[1].affinity(row) - halves[0].affinity(row), -MOST_LOG_ODDS, MOST_LOG_ODDS
    )
    return np.exp(log_odds) * halves[1].sums[COUNT] / halves[0].sums[COUNT]


def _rehearse(chain: Chain, pooled: Floats, rows: Floats, anchors: Floats) -> list[Side]:
    """A few steps of EM, from two sides that lean towards their anchors."""
    n_used = min(len(rows), MOST_REHEARSED)
    used = rows[np.arange(n_used) * len(rows) // n_used]
    halves = [Side(chain, pooled, sums) for sums in anchors + 2 * rows.mean(axis=0)]
    for _ in range(REHEARSALS):
        shares = np.array([1 / (1 + _odds_of_second(halves, row)) for row in used])
        totals = anchors + np.array([shares, 1 - shares]) @ used
        halves = [Side(chain, pooled, sums) for sums in totals]
    return halves


def deal(
    chain: Chain, members: Ints, anchors: list[int], sides: Ints, rehearsed: bool, fresh: bool
) -> float:
    """The log probability of dealing the members to `sides`, which are first drawn if `fresh`.

    The halves either learn as they are dealt to, or are `rehearsed` first and then held still.
    """
    rows = chain.features.rows[members]
    squares, dof = analyse(chain, rows.sum(axis=0))
    pooled = np.maximum(squares, 0) / np.maximum(dof, 1) + chain.target.sd_priors[RESIDUAL].low ** 2
    halves = [Side(chain, pooled, row) for row in rows[anchors]]
    if rehearsed:
        halves = _rehearse(chain, pooled, rows, rows[anchors])
    sides[anchors] = 0, 1
    log_probability = 0.0
    for i in np.roll(np.arange(len(members)), -anchors[0]):
        if i not in anchors:
            odds = _odds_of_second(halves, rows[i])
            if fresh:
                sides[i] = chain.rng.random() < odds / (1 + odds)
            log_probability += log((odds if sides[i] else 1) / (1 + odds))
            if not rehearsed:
                halves[sides[i]] = halves[sides[i]].joined_by(rows[i])
    return log_probability
