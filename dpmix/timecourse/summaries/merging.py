"""Decides which components make one cluster: those alike in shape, with no gap between them."""

from typing import NamedTuple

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
MOST_DRAWS = 200


class Merger(NamedTuple):
    clusters: Ints
    """Of each component."""
    fences: Fences


class Landscape:
    """The curves of the components and of a sample of items, with the items' scatter around them.

    An item's curve here is that of its component, averaged over the draws. Unlike the components
    themselves, which tile a continuum anew in every run, it does not depend on the seed.
    """

    def __init__(
        self, moments: Moments, centred: bool, draws: Draws, components: Ints, curves: Floats
    ) -> None:
        self.draws, self.components, self.curves = draws, components, curves
        self.drawn = drawn_curves(draws, centred)
        self.sample = np.random.default_rng(0).permutation(len(components))[:MOST_SAMPLED_ITEMS]
        chosen = evenly_spaced(len(draws), MOST_DRAWS)
        rows = draws.labels[np.ix_(chosen, self.sample)] + draws.offsets[chosen, None]
        self.item_curves = sum(self.drawn.take(own, axis=0) for own in rows) / np.float64(len(rows))
        self.residuals = moments.deviations(slice(None), curves[components], centred)
        self.residuals /= np.sqrt((moments.counts > 0).mean(axis=1, keepdims=True))
        scatter = np.median(np.einsum("ij,ij->i", self.residuals, self.residuals))
        self.unlikeness = Unlikeness(resting_curve(self.item_curves), max(scatter, 1e-300))

    def merge(self, gap: float, chosen: Ints) -> Merger:
        """Also sorts the components of the `chosen` draws by shape, each by its own curve."""
        unsampled = np.setdiff1d(np.arange(len(self.curves)), self.components[self.sample])
        shapes = ShapeGroups(np.vstack([self.item_curves, self.curves[unsampled]]), self.unlikeness)
        groups = shapes.pulls(self.curves).argmax(axis=1)
        clusters, occupied = np.empty_like(groups), np.unique(groups)
        for group in occupied:
            own, items = np.flatnonzero(groups == group), groups[self.components] == group
            numbers = np.searchsorted(own, self.components[items])
            clusters[own] = own[
                join_without_gaps(self.curves[own], self.residuals[items], numbers, gap)
            ]
        rows, row_groups = spans(self.draws.offsets, chosen)[0], np.full(len(self.drawn), -1)
        row_groups[rows] = occupied[shapes.pulls(self.drawn[rows])[:, occupied].argmax(axis=1)]
        return Merger(np.unique(clusters, return_inverse=True)[1], Fences(row_groups, groups))
