"""Good starts: scatter too many components over the items, then merge them one by one.

Plain EM cannot move a component from a crowded place to a neglected one. Merging from above
never needs to, and passes a fit for every smaller number of components on its way.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.em.family import Family
from dpmix.em.loop import Fit, Rules, begin, iterate, step

CANDIDATES = 8  # for each seed
SEED_POOL = 40  # items a seed to draw them from
OVERFIT = 0.5  # parameters an item
BATCHES = 6
PAIR_CELLS = 200_000  # of merged sums, in memory at once


def sample(family: Family, most: int, rng: np.random.Generator) -> Family:
    """The family on at most `most` of its items."""
    if family.n_items <= most:
        return family
    return family.take(np.sort(rng.choice(family.n_items, most, replace=False)))


def scatter(family: Family, n_components: int, rng: np.random.Generator) -> Floats:
    """Components around items that lie far apart, by greedy k-means++."""
    pool = sample(family, max(1000, SEED_POOL * n_components), rng)
    chosen = [rng.integers(pool.n_items)]
    nearest = pool.distances(np.array(chosen))[0]
    for draws in rng.random((n_components - 1, CANDIDATES)):
        reach = np.cumsum(nearest)
        candidates = np.searchsorted(reach, draws * reach[-1])
        if_chosen = np.minimum(pool.distances(candidates), nearest)
        best = if_chosen.sum(axis=1).argmin()
        chosen.append(candidates[best])
        nearest = if_chosen[best]
    return pool.around(np.array(chosen))


def scattered_fit(family: Family, n_components: int, rng: np.random.Generator, rules: Rules) -> Fit:
    equal = np.full(n_components, -np.log(n_components))
    return begin(family, scatter(family, n_components, rng), equal, rules)


def descend(
    family: Family, rungs: Iterable[int], rng: np.random.Generator, rules: Rules
) -> Iterator[Fit]:
    """A fit for each of a falling series of numbers of components."""
    fit = None
    for n_components in rungs:
        if fit is None:
            fit = _settle(family, scattered_fit(family, n_components, rng, rules), rng, rules)
        else:
            fit = _merge(family, fit, len(fit) - n_components, rules)
        fit = iterate(family, fit, rules)
        yield fit


def ladder(top: int, bottom: int, dense: range = range(0)) -> list[int]:
    """From `top` down to `bottom`: one at a time within `dense` and among the small numbers."""
    rungs, n_components = {top, bottom, *(n for n in dense if bottom <= n <= top)}, top
    while n_components > bottom:
        stride = 2 ** max(0, (n_components - 1).bit_length() - 5)  # 1 up to 32, 2 up to 64, ...
        n_components = (n_components - 1) // stride * stride
        rungs.add(max(n_components, bottom))
    return sorted(rungs, reverse=True)


def _settle(family: Family, fit: Fit, rng: np.random.Generator, rules: Rules) -> Fit:
    """The first iterations, in which items find their components.

    Where components have more parameters than items, each item fits its first component best,
    having shaped it, and never leaves. Then each batch is scored by what the others make of them.
    """
    if family.n_parameters * len(fit) < OVERFIT * family.n_items or family.n_items < 2 * BATCHES:
        return iterate(family, fit, rules)
    shuffled = np.array_split(rng.permutation(family.n_items), BATCHES)
    batches, components = [family.take(np.sort(items)) for items in shuffled], fit.components
    sums = np.array([batch.expect(components, fit.log_weights, False)[1] for batch in batches])
    for turn in range(rules.max_iter * BATCHES):
        sums[turn % BATCHES] = 0
        fit = step(batches[turn % BATCHES], sums.sum(axis=0), fit.components, rules)
        sums[turn % BATCHES] = fit.sums
    return step(family, sums.sum(axis=0), fit.components, rules)


def _merge(family: Family, fit: Fit, n_merges: int, rules: Rules) -> Fit:
    """The better of two guesses at the cheapest merges.

    Merging loses fit. It also saves the cost of telling the two apart, all of it if they share
    no items and none if they share all. The guesses take these two extremes.
    """
    first, second = np.nonzero(np.arange(len(fit))[:, None] < np.arange(len(fit)))
    own, at_once = family.merit(fit.sums), max(1, PAIR_CELLS // fit.sums.shape[1])
    losses = own[first] + own[second]
    for part in (slice(start, start + at_once) for start in range(0, len(first), at_once)):
        losses[part] -= family.merit(fit.sums[first[part]] + fit.sums[second[part]])
    sizes = fit.sizes + 1e-300
    together, naming = sizes[first] + sizes[second], sizes * np.log(sizes)
    savings = together * np.log(together) - naming[first] - naming[second]
    guesses = {_disjoint(first, second, cost, n_merges) for cost in (losses, losses - savings)}
    trials = (_merged(family, fit, pairs, rules) for pairs in sorted(guesses))
    return max(trials, key=lambda trial: trial.objective)


def _disjoint(first: Ints, second: Ints, costs: Floats, n: int) -> tuple[tuple[int, int], ...]:
    """The `n` cheapest pairs that share no component."""
    pairs: list[tuple[int, int]] = []
    taken: set[int] = set()
    for index in np.argsort(costs, kind="stable"):
        pair = int(first[index]), int(second[index])
        if taken.isdisjoint(pair):
            pairs.append(pair)
            taken.update(pair)
            if len(pairs) == n:
                break
    return tuple(sorted(pairs))


def _merged(family: Family, fit: Fit, pairs: Iterable[tuple[int, int]], rules: Rules) -> Fit:
    sums, kept = fit.sums.copy(), np.ones(len(fit), dtype=bool)
    for pair in pairs:
        smaller, larger = sorted(pair, key=lambda k: sums[k, 0])
        sums[larger] += sums[smaller]
        kept[smaller] = False
    return step(family, sums[kept], fit.components[kept], rules)
