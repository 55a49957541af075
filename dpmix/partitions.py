"""Summaries of sampled partitions, given as a (draws, items) array of labels."""

import numpy as np
from numpy.typing import ArrayLike

from dpmix.arrays import Floats, Ints
from dpmix.backends import kernel
from dpmix.errors import InputError, check_choice, check_count
from dpmix.labels import renumbered

LOSSES = ("vi", "binder")
SPARE_CLUSTERS = 4  # the estimate may have this many more than any draw
MOST_ROUNDS, MOST_PASSES = 50, 20  # of merging, and of single moves between two of those
MOST_ITEMS_TO_FINISH, FEW_MOVES = 3000, 0.002  # among more, a pass that moves so few is the last
MOST_SIMILARITY_ITEMS = 20_000  # 3 GiB


def point_estimate(
    draws: ArrayLike, loss: str = "vi", *, starts: int = 4, backend: str = "compiled"
) -> Ints:
    """The partition with the least expected variation of information, or Binder's loss.

    Items are moved and clusters merged until neither helps, from each of `starts` evenly spaced
    draws. The loss is exact, not a bound from the similarity matrix.
    """
    search = _Search(_checked(draws), check_choice("loss", loss, LOSSES), backend)
    chosen = evenly_spaced(len(search.draws), check_count("starts", starts))
    found = [search.descend(search.draws[draw]) for draw in chosen]
    found.append(search.all_together())
    return renumbered(min(found, key=lambda outcome: outcome[0])[1])


def expected_loss(draws: ArrayLike, labels: ArrayLike, loss: str = "vi") -> float:
    """The mean variation of information in bits, or the share of pairs that are in dispute."""
    sampled, estimate = _checked(draws), _checked(np.asarray(labels)[None])[0]
    n_draws, n_items = sampled.shape
    if len(estimate) != n_items:
        raise InputError(f"the draws are of {n_items} items, but there are {len(estimate)} labels")
    counts = overlaps(sampled, estimate)
    values = _size_function(check_choice("loss", loss, LOSSES), n_items)
    total = values[counts.sum(axis=1)].sum() - 2 * values[counts].sum()
    total = total / n_draws + values[np.bincount(estimate)].sum()
    return float(total / (n_items if loss == "vi" else max(values[-1], 1)))


def similarity_matrix(draws: ArrayLike) -> Floats:
    """(n, n): the share of draws in which each two items are together."""
    sampled = _checked(draws)
    n_draws, n_items = sampled.shape
    if n_items > MOST_SIMILARITY_ITEMS:
        raise InputError(
            f"a similarity matrix may have {MOST_SIMILARITY_ITEMS:,} items, not {n_items:,}: "
            "choose some of them"
        )
    by_item, shares = np.ascontiguousarray(sampled.T), np.empty((n_items, n_items))
    counter = np.min_scalar_type(n_draws)
    for item, own in enumerate(by_item):
        together = (by_item[item:] == own).view(np.uint8).sum(axis=1, dtype=counter)
        shares[item, item:] = shares[item:, item] = together / n_draws
    return shares


def overlaps(draws: Ints, labels: Ints, backend: str = "compiled") -> Ints:
    """How many items each cluster of each draw (the rows) shares with each one of `labels`."""
    return kernel(backend, "partitions").count_overlaps(
        draws, _offsets(draws), labels.astype(np.int32), int(labels.max()) + 1
    )


def evenly_spaced(n_draws: int, most: int) -> Ints:
    """At most `most` of the draws, so that each chain of a pool has its share."""
    count = min(n_draws, most)
    return (2 * np.arange(count) + 1) * n_draws // (2 * count)


def _checked(draws: ArrayLike) -> Ints:
    """Labels in the narrowest unsigned type, numbered afresh if they are not small already."""
    labels = np.asarray(draws)
    if labels.ndim != 2 or labels.size == 0 or labels.dtype.kind not in "iu":
        raise InputError("draws must be a (draws, items) array of whole numbers")
    if labels.dtype != np.uint8:
        labels = np.array([_compact(drawn) for drawn in labels])
    return np.ascontiguousarray(labels)


def _compact(labels: Ints) -> Ints:
    if labels.min() < 0 or labels.max() > len(labels):
        labels = np.unique(labels, return_inverse=True)[1]
    numbers = np.cumsum(np.bincount(labels.astype(np.intp)) > 0) - 1
    return numbers.astype(np.min_scalar_type(numbers[-1]))[labels]


def _offsets(draws: Ints) -> Ints:
    return np.append(0, np.cumsum(draws.max(axis=1).astype(np.int64) + 1))


def _size_function(loss: str, n_items: int) -> Floats:
    """Both losses are Σ f(a's sizes) + Σ f(b's sizes) − 2 Σ f(overlaps). This is f(0..n)."""
    sizes = np.arange(n_items + 1.0)
    return sizes * (np.log2(np.maximum(sizes, 1)) if loss == "vi" else (sizes - 1) / 2)


class _Search:
    def __init__(self, draws: Ints, loss: str, backend: str) -> None:
        self.draws, self.offsets = draws, _offsets(draws)
        self.kernel = kernel(backend, "partitions")
        self.n_clusters = int(draws.max()) + 1 + SPARE_CLUSTERS
        # In fixed point, as finely as lets a sum over the draws fit 32 bits.
        steps = np.diff(_size_function(loss, draws.shape[1] + 1))
        scale = 2 ** np.floor(np.log2(2**31 / len(draws) / steps.max()))
        self.steps = np.round(steps * scale).astype(np.uint32)
        self.values = np.append(0, np.cumsum(self.steps[:-1], dtype=np.int64))

    def descend(self, start: Ints) -> tuple[int, Ints]:
        labels = start.astype(np.int32)
        few = int(FEW_MOVES * len(labels)) * (len(labels) > MOST_ITEMS_TO_FINISH)
        for _ in range(MOST_ROUNDS):
            settled, counts = self.kernel.move_items(
                self.draws, self.offsets, labels, self.n_clusters, self.steps, MOST_PASSES, few
            )
            terms = self._terms(settled, counts)
            labels = _merged(np.triu(terms, 1))[settled]
            if (labels == settled).all():
                break
        return int(terms.trace()), settled

    def all_together(self) -> tuple[int, Ints]:
        labels = np.zeros(self.draws.shape[1], dtype=np.int32)
        counts = self.kernel.count_overlaps(self.draws, self.offsets, labels, 1)
        return int(self._terms(labels, counts).trace()), labels

    def _terms(self, labels: Ints, counts: Ints) -> Ints:
        """On the diagonal, each cluster's part of the loss, summed over the draws and less a
        constant. Above it, what merging two clusters would add."""
        sizes = np.bincount(labels, minlength=counts.shape[1]).astype(np.int32)
        own, shared = (self.kernel.joint_gains(x, self.values) for x in (sizes[None], counts))
        return len(self.draws) * own - 2 * shared


def _merged(changes: Ints) -> Ints:
    """New numbers for the clusters, which merge disjoint pairs, the best first."""
    numbers = np.arange(len(changes), dtype=np.int32)
    while changes.min() < 0:
        pair = list(divmod(int(changes.argmin()), len(changes)))
        numbers[pair] = pair[0]
        changes[pair], changes[:, pair] = 0, 0
    return numbers
