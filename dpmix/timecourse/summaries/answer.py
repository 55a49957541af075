"""The part of a result that involves judgement. It is saved, so that it never changes."""

from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.labels import largest_first
from dpmix.parallel import serial_blas
from dpmix.partitions import evenly_spaced, point_estimate
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.likelihood import Items
from dpmix.timecourse.summaries.gaps import CUT_CLOUD, SAME_CURVE
from dpmix.timecourse.summaries.matching import Links, match
from dpmix.timecourse.summaries.membership import affordable_draws, memberships
from dpmix.timecourse.summaries.merging import Landscape
from dpmix.timecourse.summaries.model_check import ModelCheck, check_model
from dpmix.timecourse.summaries.profiles import mean_curves
from dpmix.timecourse.summaries.tree import cut_tree, grow_tree

AFFORDABLE_SEARCH = 60_000_000  # draws x items x components, over all starts
FEWEST_DRAWS, MOST_STARTS = 100, 4


@dataclass(frozen=True, eq=False)
class Answer:
    """Over the used items."""

    components: Ints
    probabilities: Floats
    """(n, components)"""
    links: Links
    tree: Floats
    """How the components merge, as a SciPy linkage matrix."""
    n_clusters: int
    check: ModelCheck

    def groups(self, n_clusters: int) -> Ints:
        """The cluster of each component when the tree is cut to `n_clusters`, largest first."""
        groups = cut_tree(self.tree, n_clusters)
        return np.argsort(largest_first(groups[self.components]))[groups]


def summed(probabilities: Floats, groups: Ints) -> Floats:
    """The probabilities of groups of components."""
    if (groups == np.arange(len(groups))).all():
        return probabilities
    with serial_blas():
        sums = probabilities @ np.eye(groups.max() + 1)[groups]
    return np.minimum(sums, 1, out=sums)


def estimate_components(draws: Draws, loss: str, backend: str) -> Ints:
    affordable = AFFORDABLE_SEARCH * len(draws) // (draws.labels.shape[1] * len(draws.sizes))
    chosen = evenly_spaced(len(draws), max(affordable // MOST_STARTS, FEWEST_DRAWS))
    starts = int(np.clip(affordable // len(chosen), 1, MOST_STARTS))
    return point_estimate(draws.labels[chosen], loss, starts=starts, backend=backend)


def find_answer(items: Items, draws: Draws, loss: str, may_merge: bool, backend: str) -> Answer:
    components, chosen = estimate_components(draws, loss, backend), affordable_draws(draws)
    links, centred = match(draws, chosen, components, backend), items.features.centred
    curves = mean_curves(draws, links, centred)
    clusters = np.arange(len(curves))
    with serial_blas():
        landscape = Landscape(items.moments, centred, draws, components, curves)
        check = check_model(items.moments, draws, landscape.unlikeness.origin)
        if may_merge and not check.fits:
            clusters, fences = landscape.merge(
                SAME_CURVE if check.curves_fit else CUT_CLOUD, chosen
            )
            links = match(draws, chosen, components, backend, fences)
        distances = landscape.unlikeness(curves, curves)
        del landscape
    probabilities, _ = memberships(items, draws, links, len(curves), backend)

    kept = np.arange(len(curves))
    while True:
        if loss == "vi":  # Binder's estimate is wanted for its doubtful items, left on their own
            settled = _in_likeliest_cluster(components, probabilities, clusters[kept])
        else:
            settled = components
        heirs, order = _heirs(components, settled, clusters[kept])
        components, links, kept = heirs[settled], links.grouped(heirs), kept[order]
        probabilities = summed(probabilities, heirs)
        if len(order) == len(heirs):
            break
    tree = grow_tree(distances[np.ix_(kept, kept)], np.bincount(components), clusters[kept])
    return Answer(components, probabilities, links, tree, len(set(clusters[kept])), check)


def _in_likeliest_cluster(components: Ints, probabilities: Floats, clusters: Ints) -> Ints:
    """The components, once each item on a border has gone to its likeliest cluster."""
    likeliest = summed(probabilities, clusters).argmax(axis=1)
    astray, settled = np.flatnonzero(clusters[components] != likeliest), components.copy()
    settled[astray] = (probabilities[astray] * (clusters == likeliest[astray, None])).argmax(axis=1)
    return settled


def _heirs(before: Ints, after: Ints, clusters: Ints) -> tuple[Ints, Ints]:
    """Each component's new number, and the old numbers of those that remain, largest first.

    One that lost all its items counts for the largest in its cluster, or else follows its items.
    """
    sizes = np.bincount(after, minlength=len(clusters))
    order = largest_first(after)[: np.count_nonzero(sizes)]
    heirs = np.empty(len(clusters), dtype=int)
    heirs[order] = np.arange(len(order))
    for emptied in np.flatnonzero(sizes == 0):
        kin = order[clusters[order] == clusters[emptied]]
        heirs[emptied] = heirs[
            kin[0] if len(kin) else np.bincount(after[before == emptied]).argmax()
        ]
    return heirs, order
