"""Ties the components of every draw to those of one point estimate."""

from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.partitions import overlaps
from dpmix.timecourse.draws import Draws

OVERLAPS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Links:
    """Row `rows[i]` of the stacked draws hands `shares[i]` of itself to component `targets[i]`.

    They are sorted by row. A row's shares add up to 1, and every draw reaches every target.
    """

    rows: Ints
    targets: Ints
    shares: Floats

    @property
    def n_targets(self) -> int:
        return int(self.targets.max()) + 1

    def grouped(self, groups: Ints) -> "Links":
        """The links to groups of components."""
        return Links(self.rows, groups[self.targets], self.shares)


def match(draws: Draws, components: Ints, backend: str) -> Links:
    """A drawn component and an estimated one are linked if either is the other's largest overlap.

    So the pieces of a split all count for the whole, and a merger is shared by its parts, but the
    few items that stray between two components do not blur them into each other.
    """
    step = max(1, OVERLAPS_AT_ONCE // (int(components.max() + 1) * np.diff(draws.offsets).max()))
    parts = []
    for first in range(0, len(draws), step):
        counts = overlaps(draws.labels[first : first + step], components, backend)
        starts = draws.offsets[first : first + step + 1] - draws.offsets[first]
        largest = np.maximum.reduceat(counts, starts[:-1])
        is_linked = counts == np.repeat(largest, np.diff(starts), axis=0)
        is_linked[np.arange(len(counts)), counts.argmax(axis=1)] = True
        rows, targets = np.nonzero(is_linked)
        shared = counts[rows, targets]
        parts.append(
            (rows + draws.offsets[first], targets, shared / np.bincount(rows, shared)[rows])
        )
    return Links(*map(np.concatenate, zip(*parts, strict=True)))
