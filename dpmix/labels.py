"""Numbering and comparing labels."""

import numpy as np
from numpy.typing import ArrayLike

from dpmix.arrays import Bools, Floats, Ints
from dpmix.errors import InputError

LEFT_OUT = -1
LABEL_TYPES = (str, int, float, np.integer, np.floating, np.bool_)


def largest_first(labels: Ints, n_clusters: int | None = None) -> Ints:
    """The clusters from largest to smallest; of two equals, the one met first leads.

    With `order` the answer, `parameters[order]` and `np.argsort(order)[labels]` are renumbered.
    """
    sizes = np.bincount(labels, minlength=n_clusters or 0)
    first = np.full(len(sizes), len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    return np.lexsort((first, -sizes))


def renumbered(labels: Ints) -> Ints:
    """The same partition, numbered from 0 without a gap, largest first."""
    return np.argsort(largest_first(labels))[labels]


def numbered(name: str, given: object, used: Bools) -> tuple[np.ndarray, Ints]:
    """The distinct labels that a user gave the used rows, and each row's place among them."""
    labels = np.asarray(given, dtype=object)
    if labels.shape != used.shape:
        raise InputError(f"{name} needs one label for each of the {len(used):,} items")
    is_masked = np.broadcast_to(isinstance(given, np.ma.MaskedArray) and given.mask, used.shape)
    for row in np.flatnonzero(used).tolist():
        label = labels[row]
        if is_masked[row] or not isinstance(label, LABEL_TYPES) or label != label:
            raise InputError(f"{name} has no number or name for the item at index {row}")
    return np.unique(labels[used].tolist(), return_inverse=True)


def for_all_rows(values: np.ndarray, used: Bools) -> np.ndarray:
    """Spread the used rows' values over all rows: the others get -1, or NaN among floats."""
    if used.all():
        return values
    is_float = values.dtype.kind == "f"
    spread = np.full((len(used), *values.shape[1:]), np.nan if is_float else LEFT_OUT)
    spread[used] = values
    return spread


def adjusted_rand_index(first: ArrayLike, second: ArrayLike) -> float:
    """Hubert and Arabie's agreement of two partitions: 1 if equal, about 0 if unrelated.

    Labels may be numbers or names. -1 is a label like any other, so drop left-out rows first.
    """
    a, b = np.asarray(first), np.asarray(second)
    if a.ndim != 1 or a.shape != b.shape:
        raise InputError(
            f"two equally long lists of labels are needed, not {a.shape} and {b.shape}"
        )
    a, b = (
        np.unique(x.astype(str) if x.dtype == object else x, return_inverse=True)[1] for x in (a, b)
    )
    in_first, in_second, in_both = (_pairs(x) for x in (a, b, a * len(a) + b))
    in_all = len(a) * (len(a) - 1) // 2
    if in_first == in_second == in_both:
        return 1.0
    chance = 2 * in_first * in_second
    return (2 * in_both * in_all - chance) / ((in_first + in_second) * in_all - chance)


def _pairs(labels: Ints) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2


def runners_up(labels: Ints, probabilities: Floats) -> Ints:
    """Each item's likeliest cluster other than its own; -1 where no other is possible."""
    second = np.full(len(labels), LEFT_OUT)
    step = max(1, 1_000_000 // probabilities.shape[1])
    for start in range(0, len(labels), step):
        part = slice(start, start + step)
        others = np.nan_to_num(probabilities[part])
        others[np.arange(len(others)), labels[part]] = 0
        second[part] = np.where(others.any(axis=1), others.argmax(axis=1), LEFT_OUT)
    return second
