"""Decides which components make one cluster: those alike in shape, with no gap between them."""

from functools import reduce

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.partitions import evenly_spaced
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.features import Moments
from dpmix.timecourse.summaries.gaps import join_without_gaps
from dpmix.timecourse.summaries.matching import Fences, spans
from dpmix.timecourse.summaries.profiles import drawn_curves
from dpmix.timecourse.summaries.shapes import ShapeGroups, Unlikeness, resting_curve

MOST_SAMPLED_ITEMS = 1500
MOST_SCATTER_ITEMS = 6000
MOST_DRAWS = 200


class Landscape:
    """The responses of a sample of the items: each one's component's curve, averaged over draws.

    Components tile a continuum of responses anew in every run, but these curves stay put.
    """

    def __init__(self, moments: Moments, centred: bool, draws: Draws) -> None:
        self.moments, self.centred, self.draws = moments, centred, draws
        self.drawn = drawn_curves(draws, centred)
        n_items = len(moments.counts)
        self.shuffled = np.random.default_rng(0).permutation(n_items)
        self.sample = self.shuffled[:MOST_SAMPLED_ITEMS]
        chosen = evenly_spaced(len(draws), MOST_DRAWS)
        rows = draws.labels[np.ix_(chosen, self.sample)] + draws.offsets[chosen, None]
        self.item_curves = reduce(np.add, (self.drawn[own] for own in rows)) / len(rows)
        self.origin = resting_curve(self.item_curves)

    def unlikeness(self, components: Ints, curves: Floats) -> Unlikeness:
        """With the median squared distance of an item from its component's curve as scatter."""
        residuals = self._residuals(self.shuffled[:MOST_SCATTER_ITEMS], components, curves)
        scatter = np.median(np.einsum("ij,ij->i", residuals, residuals))
        return Unlikeness(self.origin, max(float(scatter), np.finfo(float).tiny))

    def merge(
        self, components: Ints, curves: Floats, unlikeness: Unlikeness, gap: float, chosen: Ints
    ) -> tuple[Ints, Fences]:
        """The cluster of each component; and the shape group of each, and of each component of
        the `chosen` draws, which goes by its own curve."""
        unsampled = np.setdiff1d(np.arange(len(curves)), components[self.sample])
        shapes = ShapeGroups(np.vstack([self.item_curves, curves[unsampled]]), unlikeness)
        groups = shapes.pulls(curves).argmax(axis=1)
        clusters, occupied = np.empty_like(groups), np.unique(groups)
        for group in occupied:
            own = np.flatnonzero(groups == group)
            items = np.flatnonzero(groups[components] == group)
            residuals = self._residuals(items, components, curves)
            numbers = np.searchsorted(own, components[items])
            clusters[own] = own[join_without_gaps(curves[own], residuals, numbers, gap)]
        rows, row_groups = spans(self.draws.offsets, chosen)[0], np.full(len(self.drawn), -1)
        row_groups[rows] = occupied[shapes.pulls(self.drawn[rows])[:, occupied].argmax(axis=1)]
        return np.unique(clusters, return_inverse=True)[1], Fences(row_groups, groups)

    def _residuals(self, items: Ints, components: Ints, curves: Floats) -> Floats:
        """0 at an unseen time, and larger at the others to make up for it."""
        residuals = self.moments.deviations(items, curves[components[items]], self.centred)
        return residuals / np.sqrt((self.moments.counts[items] > 0).mean(axis=1, keepdims=True))
