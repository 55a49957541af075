"""The state of one chain, and the small draws and bookkeeping that every move shares."""

from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.kernel_types import MOVES, ChainState, Target
from dpmix.reference.scoring import Scorer


@dataclass
class Component:
    log_sd: Floats
    mean: Floats
    """Θ in the basis."""

    @property
    def variances(self) -> Floats:
        """λφ, λτ and λε."""
        return np.exp(2 * self.log_sd)


class Chain:
    def __init__(self, target: Target, state: ChainState) -> None:
        self.target, self.features = target, target.features
        self.items = Scorer(target.features)
        self.sketches = Scorer(target.sketches) if target.sketches else None
        self.rng = np.random.Generator(np.random.SFC64(0))
        self.rng.bit_generator.state = state.generator
        self.labels = np.array(state.labels, dtype=np.int32)
        self.components = list(map(Component, state.log_sds.copy(), state.means.copy()))
        self.alpha, self.loglik = state.alpha, np.nan
        self.sweep, self.cursor = state.sweep, state.cursor
        self.typical_components = state.typical_components
        self.log_steps, self.moves = state.log_steps.copy(), state.moves.copy()

    @property
    def has_gaps(self) -> bool:
        return self.features.n_complete < len(self.labels)

    def members(self, k: int) -> Ints:
        return np.flatnonzero(self.labels == k)

    def sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=len(self.components))

    def sum_of(self, items: Ints) -> Floats:
        return self.features.rows[items].sum(axis=0)

    def sums(self) -> Floats:
        """Each component's summed feature row."""
        return (self.labels == np.arange(len(self.components))[:, None]) @ self.features.rows

    def variances(self) -> Floats:
        return np.exp(2 * np.array([component.log_sd for component in self.components]))

    def density(self, items: Ints, component: Component) -> Floats:
        return self.items.density(items, component.mean, component.variances)

    def drop_if_empty(self, k: int) -> None:
        """The last component takes its number."""
        if k not in self.labels:
            self.components[k] = self.components[-1]
            self.components.pop()
            self.labels[self.labels == len(self.components)] = k

    def random_below(self, n: int) -> int:
        return int(self.rng.random() * n)

    def log_uniform(self) -> float:
        return -self.rng.standard_exponential()

    def pick(self, probabilities: Floats) -> int:
        cumulative = np.cumsum(probabilities)
        return int(np.searchsorted(cumulative, self.rng.random() * cumulative[-1], side="right"))

    def record(self, move: str, accepted: bool) -> bool:
        self.moves[MOVES.index(move)] += (1, accepted)
        return accepted


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(axis=0))
    return weights / weights.sum(axis=0)
