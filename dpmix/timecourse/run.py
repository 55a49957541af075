"""An MCMC run, finished or not: what it drew, and all that it needs to go on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats
from dpmix.kernel_types import MOVES, ChainState
from dpmix.timecourse.data import TimeCourses
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.priors import Prior


@dataclass(frozen=True)
class Settings:
    seed: int
    sampler: str
    backend: str
    chains: int
    warmup: int
    sweeps: int | None
    """Of each chain, warm-up included; None to go on until the diagnostics are good."""
    max_sweeps: int | None
    """The limit on that; None for one that follows the size of the problem."""


@dataclass(frozen=True, eq=False)
class Run:
    data: TimeCourses
    prior: Prior
    settings: Settings
    states: tuple[ChainState, ...]
    trace: Mapping[str, Floats]
    """(chain, draw) arrays, with a draw for every sweep after warm-up."""
    draws: Draws
    """Every `thin`-th sweep after warm-up; none if the run was stopped before that."""
    thin: int
    stop: str
    """Why it ended: "converged", "limit", "requested" or "interrupted"."""

    @property
    def sweeps(self) -> int:
        """Done by each chain, warm-up included."""
        return self.states[0].sweep

    @property
    def acceptance(self) -> dict[str, float]:
        """The share accepted of each kind of move that was tried after warm-up."""
        moves = np.sum([state.moves for state in self.states], axis=0)
        return {
            name: float(accepted / proposed)
            for name, (proposed, accepted) in zip(MOVES, moves, strict=True)
            if proposed
        }
