"""Finds the components that hold more than one cluster, as rare clusters often share one."""

from dataclasses import dataclass, replace

import numpy as np

from dpmix.arrays import Floats
from dpmix.em.descent import descend, sample, scattered_fit
from dpmix.em.family import Family
from dpmix.em.loop import Fit, Rules, begin, evidence, iterate

MOST_MEMBERS = 500  # of a component, to try a split on
TRIAL_ITERATIONS = 4  # a split that is worth having shows at once


@dataclass(frozen=True, eq=False)
class Split:
    component: int
    gain: float
    """In log evidence, on the component's own items."""
    halves: Floats
    log_shares: Floats


def trial_splits(family: Family, fit: Fit, rng: np.random.Generator, rules: Rules) -> list[Split]:
    """A split of each component that has two items, the most rewarding first."""
    labels = (family.log_densities(fit.components) + fit.log_weights[:, None]).argmax(axis=0)
    splits, rules = [], replace(rules, max_iter=TRIAL_ITERATIONS)
    for k in np.flatnonzero(np.bincount(labels) > 1).tolist():
        members = np.flatnonzero(labels == k)
        own = sample(family, MOST_MEMBERS, rng, among=members)
        start = iterate(own, scattered_fit(own, min(3, own.n_items), rng, rules), rules)
        two, one = descend(own, start, (2, 1), rules)
        gain = evidence(own, two) - evidence(own, one)
        splits.append(Split(k, gain, two.components, two.log_weights))
    return sorted(splits, key=lambda split: -split.gain)


def with_splits(family: Family, fit: Fit, splits: list[Split], rules: Rules) -> Fit:
    whole = np.delete(np.arange(len(fit)), [split.component for split in splits])
    components = np.vstack([fit.components[whole], *(split.halves for split in splits)])
    halves = [fit.log_weights[split.component] + split.log_shares for split in splits]
    log_weights = np.concatenate([fit.log_weights[whole], *halves])
    return iterate(family, begin(family, components, log_weights, rules), rules)


def grown(family: Family, fit: Fit, rng: np.random.Generator, rules: Rules) -> Fit | None:
    """The fit with every split that pays, or None if none does."""
    paying = [split for split in trial_splits(family, fit, rng, rules) if split.gain > 0]
    return with_splits(family, fit, paying, rules) if paying else None
