"""Advances one chain by a stretch of sweeps. A stretch is a pure function of the chain's state,
so threads, other processes and later runs all get the same draws."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.backends import kernel
from dpmix.kernel_types import TRACED, ChainState
from dpmix.timecourse.data import TimeCourses, as_values
from dpmix.timecourse.draws import Draw
from dpmix.timecourse.posterior import Posterior
from dpmix.timecourse.starts import SEARCHES, state_from_labels


class Stretch(NamedTuple):
    state: ChainState
    trace_parts: tuple[Floats, ...]
    draws: dict[int, Draw]
    """By the number of sweeps since warm-up."""

    def trace(self) -> Floats:
        """(sweeps after warm-up, TRACED)"""
        return np.concatenate([np.empty((0, len(TRACED))), *self.trace_parts])

    def followed_by(self, later: "Stretch", thin: int) -> "Stretch":
        draws = {sweep: draw for sweep, draw in self.draws.items() if sweep % thin == 0}
        return Stretch(later.state, self.trace_parts + later.trace_parts, draws | later.draws)


@dataclass(frozen=True, eq=False)
class Runner:
    posterior: Posterior
    backend: str
    workers: int = 1

    def begin(self, start: Ints | str, seed: np.random.SeedSequence) -> ChainState:
        """From the used items' labels, or from those that the named search finds."""
        target, alpha = self.posterior.target, self.posterior.prior.alpha
        if isinstance(start, str):
            placed = SEARCHES[start](target, alpha, self.backend, seed)
        else:
            placed = np.empty_like(start)
            placed[self.posterior.place] = start
        return state_from_labels(placed, alpha, np.random.SFC64(seed))

    def advance(self, end: int, thin: int, state: ChainState) -> Stretch:
        """Run up to sweep `end`, keeping every `thin`-th state after warm-up."""
        posterior, warmup = self.posterior, self.posterior.target.warmup
        sampler = kernel(self.backend, "sampler").Sampler(posterior.target, state, self.workers)
        first = min(max(state.sweep, warmup), end)
        trace, draws = np.empty((end - first, len(TRACED))), {}
        with sampler:
            sampler.advance(first - state.sweep)
            now = first
            while now < end:
                stop = min(end, now + thin - (now - warmup) % thin)
                sampler.advance(stop - now, trace[now - first : stop - first])
                now = stop
                if (now - warmup) % thin == 0:
                    draws[now - warmup] = posterior.draw(sampler)
        trace[:, TRACED.index("loglik")] += posterior.log_jacobian
        return Stretch(sampler.state(), (trace,), draws)

    def stepper(self, state: ChainState, data: TimeCourses) -> Any:
        posterior, prior = self.posterior, self.posterior.prior
        place = np.full(len(data.values), -1)
        place[data.used] = posterior.place
        sampler = kernel(self.backend, "sampler").Sampler(posterior.target, state)
        n_replicates = data.values.shape[2]
        return kernel(self.backend, "stepper").Stepper(
            sampler, place, prior.mean, prior.unit, posterior.log_jacobian, n_replicates, as_values
        )
