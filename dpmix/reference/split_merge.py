"""Split-merge moves with sequential allocation, and Θ integrated out."""

from math import lgamma, log

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.kernel_types import COUNT, CURVE, DOF, LEVEL, RESIDUAL, WITHIN
from dpmix.reference.chain import Chain, Component, softmax
from dpmix.reference.means import evidence, log_predictive
from dpmix.reference.noise_proposals import analyse, noise_weight, propose_noise

PARTNER_POWER = 0.5  # flattens the choice of partner
SCAN_COST = 0.01  # of looking at a label, in items dealt
MOST_LOG_ODDS = 30  # no side is ever certain, or a merge could not be undone


class Side:
    """One half of a split, as it grows. Its spread is estimated anew whenever its size doubles."""

    def __init__(self, chain: Chain, pooled: Floats, anchor: Floats) -> None:
        self.chain, self.pooled, self.sums = chain, pooled, np.zeros_like(anchor)
        self.add(anchor)

    def add(self, row: Floats) -> None:
        self.sums += row
        if int(self.sums[COUNT]).bit_count() == 1:
            squares, dof = analyse(self.chain, self.sums)
            weight = np.array([self.sums[DOF] / self.sums[COUNT] + 1, self.chain.features.n_times])
            total = np.maximum(squares[:2], 0) + weight * self.pooled[:2]
            self.within, self.shape = total / (dof[:2] + weight)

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


def deal(chain: Chain, members: Ints, anchors: list[int], sides: Ints, fresh: bool) -> float:
    """The log probability of dealing the members to `sides`, which are first drawn if `fresh`."""
    rows = chain.features.rows[members]
    squares, dof = analyse(chain, rows.sum(axis=0))
    pooled = np.maximum(squares, 0) / np.maximum(dof, 1) + chain.target.sd_priors[RESIDUAL].low ** 2
    halves = [Side(chain, pooled, rows[anchor]) for anchor in anchors]
    sides[anchors] = 0, 1
    log_probability = 0.0
    for i in np.roll(np.arange(len(members)), -anchors[0]):
        if i not in anchors:
            log_odds = halves[1].affinity(rows[i]) - halves[0].affinity(rows[i])
            odds = np.exp(np.clip(log_odds, -MOST_LOG_ODDS, MOST_LOG_ODDS))
            odds *= halves[1].sums[COUNT] / halves[0].sums[COUNT]
            if fresh:
                sides[i] = chain.rng.random() < odds / (1 + odds)
            log_probability += log((odds if sides[i] else 1) / (1 + odds))
            halves[sides[i]].add(rows[i])
    return log_probability


def _worth_trying(chain: Chain, size: int, affordable: float) -> bool:
    """Large moves are tried less often. The size is the same in both directions."""
    return chain.rng.random() * (size + SCAN_COST * len(chain.labels)) < affordable


def _proposed(chain: Chain, members: Ints) -> Component:
    return Component(propose_noise(chain, chain.sum_of(members)), np.zeros(chain.features.n_times))


def _group_score(chain: Chain, members: Ints, component: Component) -> float:
    """A component's factor in the posterior, over the density of proposing its λ."""
    log_weight = noise_weight(chain, chain.sum_of(members), component.log_sd)
    if log_weight == -np.inf:
        return log_weight
    return log_weight + lgamma(len(members)) + evidence(chain, members, component.variances)


def _partner_chances(chain: Chain, row: Floats, sums: Floats, variances: Floats) -> Floats:
    """By how well each component suits the average member of the one summed in `row`."""
    return softmax(PARTNER_POWER * log_predictive(chain, row / row[COUNT], sums, variances))


def log_choice_ratio(alpha: float, n_merged: int, first: int, second: int) -> float:
    """α, and the odds of choosing the merge and its anchors against choosing the split and its."""
    merge = 1 / (n_merged + 1) / (first * second)
    split = 1 / n_merged / ((first + second) * (first + second - 1))
    return log(alpha * merge / split)


def try_split(chain: Chain, affordable: float) -> None:
    n_components = len(chain.components)
    whole = chain.random_below(n_components)
    members = chain.members(whole)
    if len(members) < 2 or not _worth_trying(chain, len(members), affordable):
        return
    anchors = [chain.random_below(len(members)), chain.random_below(len(members) - 1)]
    anchors[1] += anchors[1] >= anchors[0]
    sides = np.zeros(len(members), dtype=int)
    log_ratio = -deal(chain, members, anchors, sides, fresh=True)
    first, second = members[sides == 0], members[sides == 1]
    parts = [_proposed(chain, first), _proposed(chain, second)]
    log_ratio += log_choice_ratio(chain.alpha, n_components, len(first), len(second))
    log_ratio += _group_score(chain, first, parts[0]) + _group_score(chain, second, parts[1])
    log_ratio -= _group_score(chain, members, chain.components[whole])
    needed = chain.log_uniform()
    if log_ratio > needed:  # the chance of being partners can only lower it
        sums, variances = chain.sums(), chain.variances()
        sums[whole], variances[whole] = chain.sum_of(second), parts[1].variances
        with np.errstate(divide="ignore"):
            log_ratio += np.log(
                _partner_chances(chain, chain.sum_of(first), sums, variances)[whole]
            )
    if chain.record("split", log_ratio > needed):
        chain.components[whole] = parts[0]
        chain.components.append(parts[1])
        chain.labels[second] = n_components


def try_merge(chain: Chain, affordable: float) -> None:
    n_components = len(chain.components)
    if n_components < 2:
        return
    a, sums = chain.random_below(n_components), chain.sums()
    others = sums * (np.arange(n_components) != a)[:, None]
    chances = _partner_chances(chain, sums[a], others, chain.variances())
    b = chain.pick(chances)
    first, second = chain.members(a), chain.members(b)
    members = np.union1d(first, second)
    if not _worth_trying(chain, len(members), affordable):
        return
    whole = _proposed(chain, members)
    log_ratio = _group_score(chain, members, whole) - log(chances[b])
    log_ratio -= log_choice_ratio(chain.alpha, n_components - 1, len(first), len(second))
    log_ratio -= _group_score(chain, first, chain.components[a])
    log_ratio -= _group_score(chain, second, chain.components[b])
    needed = chain.log_uniform()
    if log_ratio > needed:  # the chance of dealing them so can only lower it
        anchors = [
            int(members.searchsorted(part[chain.random_below(len(part))]))
            for part in (first, second)
        ]
        log_ratio += deal(
            chain, members, anchors, np.isin(members, second).astype(int), fresh=False
        )
    if chain.record("merge", log_ratio > needed):
        chain.components[a] = whole
        chain.labels[second] = a
        chain.drop_if_empty(b)
