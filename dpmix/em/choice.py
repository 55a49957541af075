"""Chooses the number of components, from descents that pass every number."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.em.descent import descend, ladder, sample, summit
from dpmix.em.family import Family, assign
from dpmix.em.loop import Fit, Rules, begin, iterate
from dpmix.em.restarts import Search
from dpmix.parallel import run_jobs

if TYPE_CHECKING:
    import pandas as pd

MOST_ITEMS = 20_000
FIRST_TOP = 20
HEADROOM = 1.6  # a descent finds K components reliably from this many times K
FOLDS = 10
HOPELESS = 100  # a descent ends this far below its best log evidence
PARAMETER_TOLL, ITEM_TOLL = 0.1, 0.01  # of held-out log likelihood; a component pays the lesser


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
        moved = {"log_likelihood": self.log_likelihood + shift, "bic": self.bic - 2 * shift}
        moved[self.criterion] = getattr(self, self.criterion) + shift
        return replace(self, **moved)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.columns())


@dataclass(frozen=True, eq=False)
class Rung:
    """One descent's fit at one number of components."""

    fit: Fit
    evidence: float
    held_out: Floats


def choose(family: Family, criterion: str, most: int, search: Search) -> tuple[Choice, list[Fit]]:
    """The choice among 1 to `most` components, and the fits of that size that led to it."""
    seed = np.random.SeedSequence([search.seed, 1])
    rng = np.random.default_rng(seed)
    family = sample(family, MOST_ITEMS, rng)
    folds = _folds(family.n_items, rng) if criterion == "held_out" else []
    tests = folds or [np.arange(0)] * search.restarts
    n_training = family.n_items - max(map(len, tests))
    limit, most = most, min(most, n_training)
    highest = min(n_training, most + max(most // 2, 4))

    paths: list[dict[int, Rung]] = [{} for _ in tests]
    rungs, stepped = ladder(min(FIRST_TOP, highest), 1), set[int]()
    while rungs:
        starts = [path[rungs[0]].fit if rungs[0] in path else None for path in paths]
        jobs = list(zip(tests, starts, seed.spawn(len(tests)), strict=True))
        walked = run_jobs(partial(_walk, family, rungs, most, search.brief), jobs, search.threads)
        for path, new in zip(paths, walked, strict=True):
            for size, rung in new.items():
                path[size] = max(path.get(size, rung), rung, key=lambda rung: rung.fit.objective)
        stepped.update(size for size in rungs if size + 1 in rungs)
        tried = sorted(set().union(*paths))
        sizes = [size for size in tried if size <= most]
        table = [[path[size] for path in paths if size in path] for size in sizes]
        place, scores = _by_held_out(table, family.n_parameters) if folds else _by_evidence(table)
        rungs = _next_ladder(tried, stepped, sizes[place], highest)

    fits = [max((rung.fit for rung in row), key=lambda fit: fit.objective) for row in table]
    if folds:
        fits = run_jobs(partial(_refit, family, search.brief), fits, search.threads)
    logliks, numbers = np.array([fit.loglik for fit in fits]), np.array(sizes)
    bic = (numbers * (family.n_parameters + 1) - 1) * np.log(family.n_items) - 2 * logliks
    decided_by = "held_out" if folds else "evidence"
    choice = Choice(
        decided_by,
        sizes[place],
        sizes[place] == limit,
        family.n_items,
        tried,
        logliks,
        bic,
        **scores,
    )
    return choice, [rung.fit for rung in table[place]]


def _folds(n_items: int, rng: np.random.Generator) -> list[Ints]:
    if n_items < 2:
        return []
    return list(map(np.sort, np.array_split(rng.permutation(n_items), min(FOLDS, n_items))))


def _walk(
    family: Family, rungs: list[int], rules: Rules, job: tuple[Ints, np.random.SeedSequence]
) -> list[Rung]:
    """One descent, which does not see the items of its fold."""
    fold, seed = job
    training, test = family, None
    if len(fold):
        training, test = family.take(np.delete(np.arange(family.n_items), fold)), family.take(fold)
    path = []
    for fit in descend(training, rungs, np.random.default_rng(seed), rules):
        held_out = np.empty(0)
        if test is not None:
            held_out = assign(test.log_densities(fit.components), fit.log_weights, hard=False)[1]
        evidence = fit.objective + training.log_occam(fit.components, fit.sums)
        path.append(Rung(fit, evidence, held_out))
    return path


def _refit(family: Family, rules: Rules, fit: Fit) -> Fit:
    return iterate(family, begin(family, fit.components, fit.log_weights, rules), rules)


def _by_evidence(table: list[list[Rung]]) -> tuple[int, dict[str, Floats]]:
    evidence = np.array([max(rung.evidence for rung in row) for row in table])
    return int(evidence.argmax()), {"evidence": evidence}


def _by_held_out(table: list[list[Rung]], n_parameters: int) -> tuple[int, dict[str, Floats]]:
    """The fewest components that no larger number beats clearly.

    A clear gain exceeds both its standard error and a toll on each added component. On real data,
    small components that merely smooth the large ones go on gaining a little for ever.
    """
    by_item = np.array([np.concatenate([rung.held_out for rung in row]) for row in table])
    totals = by_item.sum(axis=1)
    toll = min(PARAMETER_TOLL * (n_parameters + 1), ITEM_TOLL * by_item.shape[1])
    tolls = toll * np.array([len(row[0].fit) for row in table])
    for place in range(len(table)):
        errors = (by_item - by_item[place]).std(axis=1) * np.sqrt(by_item.shape[1])
        needed = np.maximum(errors, tolls - tolls[place])
        if (totals - totals[place] <= needed)[place:].all():
            break
    return place, {"held_out": totals, "held_out_error": errors}


def _next_ladder(tried: list[int], chosen: int, most: int, highest: int) -> list[int]:
    """A higher descent if the choice is near the top, a finer one if its neighbours are untried."""
    place = tried.index(chosen)
    if tried[-1] < min(highest, HEADROOM * chosen):
        return ladder(min(highest, max(3 * chosen, 2 * tried[-1])), (chosen + 1) // 2)
    around = range(tried[max(place - 1, 0)], min(tried[min(place + 1, len(tried) - 1)], most) + 1)
    if set(around) <= set(tried):
        return []
    return ladder(min(highest, HEADROOM * around[-1]), around[0], around)
