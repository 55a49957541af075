"""Chooses the number of components, from descents that pass every number."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.em.descent import approach, descend, ladder, sample, summit
from dpmix.em.family import Family
from dpmix.em.loop import Fit, Rules, begin, evidence, iterate
from dpmix.em.restarts import Search
from dpmix.em.splitting import grown
from dpmix.parallel import run_jobs
from dpmix.shares import assign

if TYPE_CHECKING:
    import pandas as pd

MOST_ITEMS = 20_000
FIRST_TOP = 20
HEADROOM = 1.6  # a descent finds K components reliably from this many times K
CROWDED = 5  # with so few items a component, scattering misses no cluster
FOLDS = 10
HOPELESS = 100  # a descent ends this far below its best log evidence
PARAMETER_TOLL, ITEM_TOLL = 0.15, 0.015  # of held-out log likelihood; a component pays the lesser


@dataclass(frozen=True, eq=False)
class Choice:
    """The table behind a choice of K. Each array has an entry for each number tried."""

    criterion: str
    """The column that decided: "held_out" or "evidence"."""
    chosen: int
    capped: bool
    """Whether the limit on K was chosen."""
    n_items: int
    """How many items the scores are totals over: all, or a random sample of a large input."""
    n_components: Ints
    log_likelihood: Floats
    bic: Floats
    """Lower is better."""
    held_out: Floats | None = None
    """The log likelihood of each item under a fit that did not see it."""
    held_out_error: Floats | None = None
    """The standard error of the difference from the chosen number's `held_out`."""
    evidence: Floats | None = None
    """The approximate log probability of the data, with the parameters integrated out."""

    def columns(self) -> dict[str, np.ndarray]:
        names = "n_components", "log_likelihood", "bic", "held_out", "held_out_error", "evidence"
        found = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        return found | {"chosen": self.n_components == self.chosen}

    def shifted(self, shift: float) -> "Choice":
        """With `shift` added to every log probability, as a change of units does."""
        moved: dict[str, Any] = {
            "log_likelihood": self.log_likelihood + shift,
            "bic": self.bic - 2 * shift,
        }
        moved[self.criterion] = getattr(self, self.criterion) + shift
        return replace(self, **moved)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.columns())


def by_evidence(family: Family, most: int, search: Search) -> tuple[Choice, list[Fit]]:
    """The choice among 1 to `most` components, and the fits of that size that led to it."""
    seed = np.random.SeedSequence([search.seed, 1])
    family = sample(family, MOST_ITEMS, np.random.default_rng(seed))
    roam = partial(_roam, family, most, search.brief)
    paths = run_jobs(roam, seed.spawn(search.restarts), search.threads)
    score = partial(evidence, family)
    sizes = sorted(size for size in set().union(*paths) if size <= most)
    fits = [max((path[size] for path in paths if size in path), key=score) for size in sizes]
    scores = np.array([score(fit) for fit in fits])
    chosen = sizes[scores.argmax()]
    choice = _tabulated(family, "evidence", chosen, most, fits)
    return replace(choice, evidence=scores), [path[chosen] for path in paths if chosen in path]


def by_held_out(family: Family, most: int, search: Search) -> tuple[Choice, list[Fit]]:
    """The same by cross-validation: each fold has a descent that does not see its items."""
    seed = np.random.SeedSequence([search.seed, 1])
    rng = np.random.default_rng(seed)
    family = sample(family, MOST_ITEMS, rng)
    if family.n_items < 2:
        return by_evidence(family, most, search)
    folds = np.array_split(rng.permutation(family.n_items), min(FOLDS, family.n_items))
    plan = Plan(most, family.n_items - len(folds[0]))
    paths: list[dict[int, Rung]] = [{} for _ in folds]
    rungs = plan.first()
    while rungs:
        starts = [path[rungs[0]].fit if rungs[0] in path else None for path in paths]
        jobs = list(zip(map(np.sort, folds), starts, seed.spawn(len(folds)), strict=True))
        walked = run_jobs(partial(_validate, family, rungs, search.brief), jobs, search.threads)
        for path, new in zip(paths, walked, strict=True):
            for size, rung in zip(rungs, new, strict=True):
                path[size] = max(path.get(size, rung), rung, key=lambda rung: rung.fit.objective)
        sizes = [size for size in sorted(paths[0]) if size <= most]
        by_item = np.array([np.concatenate([path[n].held_out for path in paths]) for n in sizes])
        chosen, errors = _fewest_unbeaten(sizes, by_item, family.n_parameters)
        rungs = plan.after(rungs, sorted(paths[0]), chosen)

    starts = [paths[0][size].fit for size in sizes]
    fits = run_jobs(partial(_refit, family, search.brief), starts, search.threads)
    choice = _tabulated(family, "held_out", chosen, most, fits)
    choice = replace(choice, held_out=by_item.sum(axis=1), held_out_error=errors)
    return choice, [path[chosen].fit for path in paths]


class Plan:
    """Which numbers of components to try next."""

    def __init__(self, most: int, n_items: int) -> None:
        self.highest = min(n_items, most + max(most // 2, 4))
        self.n_items = n_items
        self.stepped: set[int] = set()  # the numbers that a single merge has led to

    def first(self, top: int = FIRST_TOP) -> list[int]:
        return ladder(min(top, self.highest), 1)

    def after(self, rungs: list[int], tried: list[int], chosen: int) -> list[int]:
        """A higher descent if the choice is near the top; single steps if it was leapt to."""
        self.stepped.update(size for size in rungs if size + 1 in rungs)
        if tried[-1] < min(self.highest, HEADROOM * chosen):
            is_crowded = self.n_items < CROWDED * 3 * chosen
            top = min(self.highest, 2 * tried[-1] if is_crowded else 3 * chosen)
            return ladder(top, (chosen + 1) // 2)
        place = tried.index(chosen)
        above, below = tried[min(place + 1, len(tried) - 1)], tried[max(place - 1, 0)]
        is_done = self.stepped.issuperset(range(below, above))
        return [] if is_done else list(range(above, below - 1, -1))


def _roam(family: Family, most: int, rules: Rules, seed: np.random.SeedSequence) -> dict[int, Fit]:
    """The best fit met at each size, by descents and then by splits, until neither gains."""
    rng, plan = np.random.default_rng(seed), Plan(most, family.n_items)
    fits: dict[int, Fit] = {}
    scores: dict[int, float] = {}

    def walk(start: Fit, rungs: list[int]) -> int:
        allowed = []
        for size, fit in zip(rungs, descend(family, start, rungs, rules), strict=True):
            if (score := evidence(family, fit)) > scores.get(size, -np.inf):
                fits[size], scores[size] = fit, score
            allowed += [score] * (size <= most)
            if allowed and max(allowed[-2:]) < max(allowed) - HOPELESS:
                break
        return max(sorted(size for size in scores if size <= most), key=scores.__getitem__)

    crowding = family.n_items // CROWDED + 1  # on few items, one such descent is all it takes
    rungs = plan.first(crowding if FIRST_TOP < crowding <= 2 * FIRST_TOP else FIRST_TOP)
    while rungs:
        best = walk(fits.get(rungs[0]) or summit(family, rungs[0], rng, rules), rungs)
        rungs = plan.after(rungs, sorted(fits), best)
    may_hide = family.n_items >= CROWDED * max(fits)
    while may_hide and best < most and (larger := grown(family, fits[best], rng, rules)):
        before, best = scores[best], walk(larger, approach(len(larger), best))
        if scores[best] < before + 1:
            break
    return fits


@dataclass(frozen=True, eq=False)
class Rung:
    fit: Fit
    held_out: Floats
    """The log likelihood of each item of the fold."""


def _validate(
    family: Family,
    rungs: list[int],
    rules: Rules,
    job: tuple[Ints, Fit | None, np.random.SeedSequence],
) -> list[Rung]:
    fold, start, seed = job
    training, test = family.take(np.delete(np.arange(family.n_items), fold)), family.take(fold)
    start = start or summit(training, rungs[0], np.random.default_rng(seed), rules)
    return [
        Rung(fit, assign(test.log_densities(fit.components), fit.log_weights, hard=False)[1])
        for fit in descend(training, start, rungs, rules)
    ]


def _refit(family: Family, rules: Rules, fit: Fit) -> Fit:
    return iterate(family, begin(family, fit.components, fit.log_weights, rules), rules)


def _fewest_unbeaten(sizes: list[int], by_item: Floats, n_parameters: int) -> tuple[int, Floats]:
    """The fewest components that no larger number beats clearly, and each gain's standard error.

    A clear gain exceeds both its standard error and a toll on each added component. On real data,
    small components that merely smooth the large ones go on gaining a little for ever.
    """
    totals, n_items = by_item.sum(axis=1), by_item.shape[1]
    tolls = min(PARAMETER_TOLL * (n_parameters + 1), ITEM_TOLL * n_items) * np.array(sizes)
    for place in range(len(sizes)):
        errors = (by_item - by_item[place]).std(axis=1) * np.sqrt(n_items)
        if (totals - totals[place] <= np.maximum(errors, tolls - tolls[place]))[place:].all():
            break
    return sizes[place], errors


def _tabulated(family: Family, criterion: str, chosen: int, most: int, fits: list[Fit]) -> Choice:
    sizes, logliks = np.array([len(fit) for fit in fits]), np.array([fit.loglik for fit in fits])
    bic = (sizes * (family.n_parameters + 1) - 1) * np.log(family.n_items) - 2 * logliks
    return Choice(criterion, chosen, chosen == most, family.n_items, sizes, logliks, bic)
