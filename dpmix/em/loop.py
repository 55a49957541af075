"""The EM iteration, and when it stops."""

import math
from dataclasses import dataclass
from numbers import Real

from dpmix.arrays import Floats
from dpmix.em.family import Family
from dpmix.errors import InputError, check_count
from dpmix.parallel import stop_if_abandoned
from dpmix.shares import safe_log


@dataclass(frozen=True, eq=False)
class Rules:
    max_iter: int
    tol: float
    """The gain in the objective, per item, below which EM has converged. 0 never converges."""
    hard: bool = False
    fixed_log_weights: Floats | None = None

    def __post_init__(self) -> None:
        check_count("max_iter", self.max_iter, least=0)
        if not (isinstance(self.tol, Real) and 0 <= self.tol < math.inf):
            raise InputError(f"tol must be a number from 0 up, not {self.tol!r}")


@dataclass(frozen=True, eq=False)
class Fit:
    components: Floats
    log_weights: Floats
    sums: Floats
    """From the E-step on these very components."""
    loglik: float
    history: tuple[float, ...]
    """The objective (log likelihood plus log prior) at the start, and after each iteration."""
    converged: bool

    @property
    def objective(self) -> float:
        return self.history[-1]

    @property
    def sizes(self) -> Floats:
        return self.sums[:, 0]

    def __len__(self) -> int:
        return len(self.components)


def begin(family: Family, components: Floats, log_weights: Floats, rules: Rules) -> Fit:
    """Starting values with their E-step."""
    stop_if_abandoned()
    if rules.fixed_log_weights is not None:
        log_weights = rules.fixed_log_weights
    loglik, sums = family.expect(components, log_weights, rules.hard)
    objective = loglik + family.log_prior(components)
    return Fit(components, log_weights, sums, loglik, (objective,), converged=False)


def evidence(family: Family, fit: Fit) -> float:
    return fit.objective + family.log_occam(fit.components, fit.sums)


def step(family: Family, sums: Floats, components: Floats, rules: Rules) -> Fit:
    """An M-step, and the E-step after it."""
    log_weights = safe_log(sums[:, 0] / sums[:, 0].sum())
    return begin(family, family.maximise(sums, components), log_weights, rules)


def iterate(family: Family, fit: Fit, rules: Rules) -> Fit:
    """Go on until the objective settles, or the history holds `max_iter` iterations."""
    history, settled = list(fit.history), False
    while len(history) <= rules.max_iter and not settled:
        fit = step(family, fit.sums, fit.components, rules)
        settled = rules.tol > 0 and fit.objective - history[-1] <= rules.tol * family.n_items
        history.append(fit.objective)
    converged = settled and len(history) <= rules.max_iter
    return Fit(fit.components, fit.log_weights, fit.sums, fit.loglik, tuple(history), converged)
