"""Runs EM from several starts, and keeps the best fit in which every component counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.em.descent import descend, ladder, sample, scattered_fit, summit
from dpmix.em.family import Family, assign
from dpmix.em.loop import Fit, Rules, begin, iterate, step
from dpmix.errors import check_count
from dpmix.parallel import Threads, run_jobs, thread_count

Start = tuple[Floats, Floats]
"""Components and log weights."""
Starter = Callable[[int, np.random.Generator], Start]
"""Makes the start of the restart with the given number."""

START_ITEMS = 400  # a component, in the sample on which a start is made
RACE = 100  # all restarts run to this many times the tolerance, and only the best goes on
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
        check_count("restarts", self.restarts)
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
    family: Family, n_components: int, rules: Rules, restart: int, rng: np.random.Generator
) -> Start:
    """By a descent or, for variety among many restarts, by scattering alone."""
    family = sample(family, START_ITEMS * max(n_components, 8), rng)
    if restart % 3 == 2 or n_components == 1:
        fit = scattered_fit(family, n_components, rng, rules)
    else:
        top = max(n_components, min(2 * n_components, family.n_items))
        rungs = [n_components + surplus for surplus in ladder(top - n_components, 0)]
        *_, fit = descend(family, summit(family, top, rng, rules), rungs, rules)
    return fit.components, fit.log_weights


def best_solution(
    family: Family, starter: Starter, rules: Rules, search: Search, known: Sequence[Fit] = ()
) -> Solution:
    """`known` fits, as from the choice of K, serve as the first starts."""
    seeds = np.random.SeedSequence([search.seed, 0]).spawn(search.restarts)
    starts = [(fit.components, fit.log_weights) for fit in known]
    race = partial(_restart, family, starter, starts, replace(rules, tol=RACE * rules.tol))
    fits = run_jobs(race, list(enumerate(seeds)), search.threads)
    first = None
    for fit in sorted(fits, key=lambda fit: -fit.objective):
        solution = solve(family, iterate(family, fit, rules), rules)
        if not len(solution.idle):
            return solution
        first = first or solution
    assert first is not None
    return without_idle(family, first if known else _repaired(family, first, rules), rules)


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


def _repaired(family: Family, solution: Solution, rules: Rules) -> Solution:
    """Give the idle components the items that fit worst, a few times over."""
    trial = solution
    for attempt in range(REPAIRS):
        fit, idle = trial.fit, trial.idle
        logliks = assign(family.log_densities(fit.components), fit.log_weights, rules.hard)[1]
        worst = np.resize(np.argsort(logliks, kind="stable"), (REPAIRS, len(idle)))[attempt]
        components, sizes = fit.components.copy(), fit.sizes + 1
        components[idle], sizes[idle] = family.around(worst), sizes.mean()
        fit = begin(family, components, np.log(sizes / sizes.sum()), rules)
        trial = solve(family, iterate(family, fit, rules), rules)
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
