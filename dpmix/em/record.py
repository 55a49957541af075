"""What a result keeps of the EM run behind it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats
from dpmix.clustering import counted
from dpmix.em.choice import Choice
from dpmix.em.loop import Fit

CRITERIA = {"held_out": "held-out likelihood", "evidence": "approximate marginal likelihood"}


@dataclass(frozen=True, eq=False)
class Record:
    log_likelihood: float
    history: Floats
    """The objective, which is the log likelihood plus the log prior, at the winning start and
    after each of its iterations."""
    converged: bool
    restarts: int
    """0 where the answer needed no iteration."""
    seed: int | None
    backend: str
    choice: Choice | None = None
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        fit: Fit,
        asked: int | None,
        restarts: int,
        seed: int | None,
        backend: str,
        choice: Choice | None = None,
    ) -> "Record":
        notes = []
        if asked and len(fit) < asked:
            notes.append(
                f"The data fill only {len(fit)} of the {asked} components asked for: the rest "
                "came out empty, or the same as another, from every start."
            )
        if choice and choice.capped:
            notes.append("That is the most that was tried: a higher limit may find more.")
        history = np.array(fit.history)
        return cls(fit.loglik, history, fit.converged, restarts, seed, backend, choice, notes)

    @property
    def n_iter(self) -> int:
        return len(self.history) - 1

    def describe(self) -> list[str]:
        steps = counted(self.n_iter, "iteration")
        ending = f"converged in {steps}" if self.converged else f"stopped unconverged at {steps}"
        origin = f"best of {counted(self.restarts, 'start')}, seed {self.seed}"
        run = f"EM {ending} ({origin})" if self.restarts else "Estimated from the given labels"
        lines = [f"{run}; log likelihood {self.log_likelihood:,.2f}."]
        if choice := self.choice:
            lines.append(
                f"{counted(choice.chosen, 'component')} chosen by {CRITERIA[choice.criterion]}, "
                f"from 1 to {choice.n_components[-1]}."
            )
        return [*lines, *self.notes]
