"""Runs EM from several starts, and keeps the best fit in which every component counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.em.descent import descend_to, sample, scattered_fit, summit
from dpmix.em.family import Family
from dpmix.em.loop import Fit, Rules, begin, iterate, step
from dpmix.em.splitting import grown, trial_splits, with_splits
from dpmix.errors import check_count
from dpmix.limits import MOST_RESTARTS, check_limit
from dpmix.parallel import Threads, run_jobs, thread_count
from dpmix.shares import assign

Start = tuple[Floats, Floats]
"""Components and log weights."""
Starter = Callable[[int, np.random.Generator], Start]
"""Makes the start of the restart with the given number."""

RACE = 0.01  # all restarts run to this share of the brief tolerance, and only the best goes on
SPARES = 5  # more restarts, for when all the others leave a component idle
TRADES = 5
REPAIRS = 3
TWIN_DISTANCE = 0.01  # in log density, on every item looked at


@dataclass(frozen=True)
class Search:
    restarts: int
    seed: int
    threads: Threads
    brief: Rules
    """For the short runs between two merges."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "restarts", check_count("restarts", self.restarts))
        check_limit(self.restarts, MOST_RESTARTS, "restarts")
        thread_count(self.threads)


@dataclass(frozen=True, eq=False)
class Solution:
    fit: Fit
    shares: Floats
    """(K, N): each component's share of each item."""
    best: Ints
    """(N,): each item's likeliest component."""
    loglik: float
    """Of the components as points, where the fit's own may be a bound."""
    idle: Ints
    """The components that are no item's best, or that repeat an earlier one."""


def good_start(
    family: Family,
    n_components: int,
    most_items: int,
    rules: Rules,
    restart: int,
    rng: np.random.Generator,
) -> Start:
    """By a descent or, for variety among many restarts, by scattering alone."""
    family = sample(family, most_items, rng)
    if restart % 3 == 2 or n_components == 1:
        fit = scattered_fit(family, n_components, rng, rules)
    else:
        top = max(n_components, min(2 * n_components, family.n_items))
        fit = descend_to(family, summit(family, top, rng, rules), n_components, rules)
        for _ in range(TRADES):  # of a split that pays for the cheapest merge
            larger = grown(family, fit, rng, rules)
            traded = larger and descend_to(family, larger, n_components, rules)
            if not traded or traded.objective < fit.objective + 1:
                break
            fit = traded
    return fit.components, fit.log_weights


def best_solution(
    family: Family, starter: Starter, rules: Rules, search: Search, known: Sequence[Fit] = ()
) -> Solution:
    """`known` fits, as from the choice of K, serve as the first starts."""
    starts = [(fit.components, fit.log_weights) for fit in known]
    loose = replace(rules, tol=rules.tol and max(rules.tol, RACE * search.brief.tol))
    race = partial(_restart, family, starter, starts, loose)
    jobs = list(enumerate(np.random.SeedSequence([search.seed, 0]).spawn(search.restarts + SPARES)))
    first = None
    for heat in (jobs[:-SPARES], jobs[-SPARES:]):
        for fit in sorted(run_jobs(race, heat, search.threads), key=lambda fit: -fit.objective):
            solution = solve(family, iterate(family, fit, rules), rules)
            if not len(solution.idle):
                return solution
            if known:  # no one asked for this many
                return without_idle(family, solution, rules)
            first = first or solution
    assert first is not None
    return without_idle(family, _repaired(family, first, rules, search), rules)


def _restart(
    family: Family,
    starter: Starter,
    starts: list[Start],
    rules: Rules,
    job: tuple[int, np.random.SeedSequence],
) -> Fit:
    number, seed = job
    start = starts[number] if number < len(starts) else starter(number, np.random.default_rng(seed))
    components, log_weights = start
    if rules.fixed_log_weights is not None:  # the heaviest component takes the heaviest weight
        components = components[
            np.argsort(log_weights)[rules.fixed_log_weights.argsort().argsort()]
        ]
    return iterate(family, begin(family, components, log_weights, rules), rules)


def solve(family: Family, fit: Fit, rules: Rules) -> Solution:
    densities = family.log_densities(fit.components)
    shares, logliks = assign(densities, fit.log_weights, rules.hard)
    best = shares.argmax(axis=0)
    is_best = np.bincount(best, minlength=len(fit)) > 0
    some = densities[:, :: max(1, family.n_items // 200)]
    for k in np.flatnonzero(is_best):
        is_best[k] = not (np.abs(some[:k][is_best[:k]] - some[k]).max(axis=1) < TWIN_DISTANCE).any()
    return Solution(fit, shares, best, float(logliks.sum()), np.flatnonzero(~is_best))


def _repaired(family: Family, solution: Solution, rules: Rules, search: Search) -> Solution:
    """Replace the idle components by splitting others, a few times over."""
    rng, trial = np.random.default_rng([search.seed, 2]), solution
    for _ in range(REPAIRS):
        kept = np.delete(np.arange(len(trial.fit)), trial.idle)
        fit = step(family, trial.fit.sums[kept], trial.fit.components[kept], search.brief)
        splits = trial_splits(family, fit, rng, search.brief)[: len(trial.idle)]
        if len(splits) < len(trial.idle):
            break
        fit = with_splits(family, fit, splits, replace(search.brief, max_iter=0))
        fit = iterate(family, begin(family, fit.components, fit.log_weights, rules), rules)
        trial = solve(family, fit, rules)
        solution = min(solution, trial, key=lambda found: len(found.idle))
        if not len(solution.idle):
            break
    return solution


def without_idle(family: Family, solution: Solution, rules: Rules) -> Solution:
    """Drop the components that the data have no use for, and let the others settle."""
    while len(solution.idle):
        fit, kept = solution.fit, np.delete(np.arange(len(solution.fit)), solution.idle)
        if rules.fixed_log_weights is not None:
            fixed = rules.fixed_log_weights
            rescaled = np.logaddexp.reduce(fixed) - np.logaddexp.reduce(fixed[kept])
            rules = replace(rules, fixed_log_weights=fixed[kept] + rescaled * fixed.any())
        fit = step(family, fit.sums[kept], fit.components[kept], rules)
        solution = solve(family, iterate(family, fit, rules), rules)
    return solution
