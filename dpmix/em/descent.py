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
SUMMIT_ITEMS = 150  # a component
OVERFIT = 4.0  # parameters an item
BATCHES = 6
PAIR_CELLS = 200_000  # of merged sums, in memory at once


def sample(
    family: Family, most: int, rng: np.random.Generator, among: Ints | None = None
) -> Family:
    """The family on at most `most` of its items, or of those listed."""
    items = np.arange(family.n_items) if among is None else among
    if len(items) > most:
        items = np.sort(rng.choice(items, most, replace=False))
    return family if len(items) == family.n_items else family.take(items)


def scattered_fit(family: Family, n_components: int, rng: np.random.Generator, rules: Rules) -> Fit:
    """Components around items that lie far apart, by greedy k-means++."""
    pool = sample(family, max(1000, SEED_POOL * n_components), rng)
    chosen = [rng.integers(pool.n_items)]
    nearest = pool.distances(np.array(chosen))[0]
    for draws in rng.random((n_components - 1, CANDIDATES)):
        reach = nearest.cumsum()
        candidates = reach.searchsorted(draws * reach[-1])
        if_chosen = np.minimum(pool.distances(candidates), nearest)
        best = if_chosen.sum(axis=1).argmin()
        chosen.append(candidates[best])
        nearest = if_chosen[best]
    equal = np.full(n_components, -np.log(n_components))
    return begin(family, pool.around(np.array(chosen)), equal, rules)


def summit(family: Family, n_components: int, rng: np.random.Generator, rules: Rules) -> Fit:
    """Where a descent begins: scattered components, once the items have found theirs."""
    some = sample(family, SUMMIT_ITEMS * n_components, rng)
    fit = scattered_fit(some, n_components, rng, rules)
    if 2 * BATCHES <= some.n_items < family.n_parameters * n_components / OVERFIT:
        fit = _cross_fitted(some, fit, rng, rules)
    if some is not family:
        fit = iterate(some, fit, rules)
        fit = begin(family, fit.components, fit.log_weights, rules)
    return iterate(family, fit, rules)


def descend(family: Family, fit: Fit, rungs: Iterable[int], rules: Rules) -> Iterator[Fit]:
    """A fit for each of a falling series of numbers of components, from `len(fit)` or below."""
    for n_components in rungs:
        while len(fit) > n_components:
            fit = iterate(family, _merge(family, fit, len(fit) - n_components, rules), rules)
        yield fit


def descend_to(family: Family, fit: Fit, n_components: int, rules: Rules) -> Fit:
    *_, fit = descend(family, fit, approach(len(fit), n_components), rules)
    return fit


def approach(top: int, bottom: int) -> list[int]:
    """From `top` down to `bottom`, in steps that shrink to 1 near the bottom."""
    return [bottom + surplus for surplus in ladder(top - bottom, 0, leap=3)]


def ladder(top: int, bottom: int, leap: int = 7) -> list[int]:
    """From `top` down to `bottom`, each step taking one component in `leap`, or one."""
    rungs = [top]
    while rungs[-1] > bottom:
        rungs.append(max(bottom, rungs[-1] - max(1, rungs[-1] // leap)))
    return rungs


def _cross_fitted(family: Family, fit: Fit, rng: np.random.Generator, rules: Rules) -> Fit:
    """Iterations in which each batch of items is scored by what the others make of the components.

    Where components have far more parameters than items, each item fits its first component best,
    having shaped it, and plain EM never moves it.
    """
    shuffled = np.array_split(rng.permutation(family.n_items), BATCHES)
    batches = [family.take(np.sort(items)) for items in shuffled]
    sums = np.array([batch.expect(fit.components, fit.log_weights, False)[1] for batch in batches])
    for _ in range(rules.max_iter):
        sizes = sums[:, :, 0].copy()
        for own, batch in zip(sums, batches, strict=True):
            own[:] = 0
            fit = step(batch, sums.sum(axis=0), fit.components, rules)
            own[:] = fit.sums
        if np.abs(sums[:, :, 0] - sizes).sum() < 0.5:  # not one item has moved
            break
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
    is_smaller = sizes[first] < sizes[second]
    pairs = np.where(is_smaller, [first, second], [second, first]).T
    guesses = {_cheapest(pairs, costs, n_merges) for costs in (losses, losses - savings)}
    trials = (_merged(family, fit, guess, rules) for guess in sorted(guesses))
    return max(trials, key=lambda trial: trial.objective)


def _cheapest(pairs: Ints, costs: Floats, n: int) -> tuple[tuple[int, int], ...]:
    """Up to `n` (smaller, larger) pairs. None makes a chain, which could bridge two clusters."""
    homes: dict[int, int] = {}
    for smaller, larger in map(np.ndarray.tolist, pairs[np.argsort(costs, kind="stable")]):
        if smaller not in homes and larger not in homes and smaller not in homes.values():
            homes[smaller] = larger
            if len(homes) == n:
                break
    return tuple(sorted(homes.items()))


def _merged(family: Family, fit: Fit, pairs: Iterable[tuple[int, int]], rules: Rules) -> Fit:
    sums, kept = fit.sums.copy(), np.ones(len(fit), dtype=bool)
    for smaller, larger in pairs:
        sums[larger] += sums[smaller]
        kept[smaller] = False
    return step(family, sums[kept], fit.components[kept], rules)
