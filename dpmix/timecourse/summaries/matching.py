"""Ties the components of the draws to those of one point estimate."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.partitions import overlaps
from dpmix.timecourse.draws import Draws

OVERLAPS_AT_ONCE = 250_000


@dataclass(frozen=True, eq=False)
class Links:
    """Row `rows[i]` of the stacked draws hands `shares[i]` of itself to component `targets[i]`.

    They cover the `chosen` draws, and are sorted by row. A row's shares add up to 1.
    """

    chosen: Ints
    rows: Ints
    targets: Ints
    shares: Floats

    def __post_init__(self) -> None:
        numbers = (self.chosen, self.rows, self.targets)
        if any(x.ndim != 1 or x.dtype.kind != "i" or x.min() < 0 for x in numbers) or not (
            self.rows.shape == self.targets.shape == self.shares.shape
        ):
            raise ValueError("the links do not agree")

    def grouped(self, groups: Ints) -> "Links":
        """The links to groups of components."""
        return replace(self, targets=groups[self.targets])


class Fences(NamedTuple):
    """A number for each row and each component. Only equals may be linked."""

    rows: Ints
    components: Ints


def spans(offsets: Ints, chosen: Ints) -> tuple[Ints, Ints]:
    """The rows of the chosen draws, and the offsets of those draws among them."""
    lengths = offsets[chosen + 1] - offsets[chosen]
    starts = np.append(0, np.cumsum(lengths))
    return np.arange(starts[-1]) + np.repeat(offsets[chosen] - starts[:-1], lengths), starts


def match(
    draws: Draws, chosen: Ints, components: Ints, backend: str, fences: Fences | None = None
) -> Links:
    """A drawn component and an estimated one are linked if either is the other's largest overlap.

    So the pieces of a split all count for the whole, and a merger is shared by its parts, but the
    few items that stray between two components do not blur them into each other. Without
    `fences`, every draw reaches every component.
    """
    step = max(1, OVERLAPS_AT_ONCE // (int(components.max() + 1) * np.diff(draws.offsets).max()))
    parts = []
    for first in range(0, len(chosen), step):
        batch = chosen[first : first + step]
        counts = overlaps(draws.labels[batch], components, backend)
        stacked, starts = spans(draws.offsets, batch)
        largest = np.maximum.reduceat(counts, starts[:-1])
        is_linked = counts == np.repeat(largest, np.diff(starts), axis=0)
        if fences is not None:
            is_fenced = fences.rows[stacked, None] != fences.components
            counts[is_fenced], is_linked[is_fenced] = -1, False
        is_linked[np.arange(len(counts)), counts.argmax(axis=1)] = True
        rows, targets = np.nonzero(is_linked)
        shared = np.maximum(counts[rows, targets], 1)
        parts.append((stacked[rows], targets, shared / np.bincount(rows, shared)[rows]))
    return Links(chosen, *map(np.concatenate, zip(*parts, strict=True)))
