"""Split-merge moves with Θ integrated out."""

from math import lgamma, log

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.kernel_types import COUNT
from dpmix.reference.chain import Chain, Component, softmax
from dpmix.reference.dealing import deal
from dpmix.reference.means import evidence, log_predictive
from dpmix.reference.noise_proposals import noise_weight, propose_noise

PARTNER_POWER = 0.5  # flattens the choice of partner
SCAN_COST = 0.01  # of looking at a label, in items dealt
LEAST_REHEARSED = 24  # members


def _worth_trying(chain: Chain, size: int, affordable: float, rehearsed: bool) -> bool:
    """Large moves are tried less often, unless rehearsed. Both directions have the same size."""
    if rehearsed:
        return size >= LEAST_REHEARSED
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


def try_split(chain: Chain, affordable: float, rehearsed: bool) -> None:
    n_components = len(chain.components)
    whole = chain.random_below(n_components)
    members = chain.members(whole)
    if len(members) < 2 or not _worth_trying(chain, len(members), affordable, rehearsed):
        return
    anchors = [chain.random_below(len(members)), chain.random_below(len(members) - 1)]
    anchors[1] += anchors[1] >= anchors[0]
    sides = np.zeros(len(members), dtype=int)
    log_ratio = -deal(chain, members, anchors, sides, rehearsed, fresh=True)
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


def try_merge(chain: Chain, affordable: float, rehearsed: bool) -> None:
    n_components = len(chain.components)
    if n_components < 2:
        return
    a, sums = chain.random_below(n_components), chain.sums()
    others = sums * (np.arange(n_components) != a)[:, None]
    chances = _partner_chances(chain, sums[a], others, chain.variances())
    b = chain.pick(chances)
    first, second = chain.members(a), chain.members(b)
    members = np.union1d(first, second)
    if not _worth_trying(chain, len(members), affordable, rehearsed):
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
            chain, members, anchors, np.isin(members, second).astype(int), rehearsed, fresh=False
        )
    if chain.record("merge", log_ratio > needed):
        chain.components[a] = whole
        chain.labels[second] = a
        chain.drop_if_empty(b)
