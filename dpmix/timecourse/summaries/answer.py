"""The part of a result that involves judgement. It is saved, so that it never changes."""

from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.labels import largest_first, renumbered
from dpmix.parallel import serial_blas
from dpmix.partitions import evenly_spaced, point_estimate
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.likelihood import Items
from dpmix.timecourse.summaries.matching import Links, match
from dpmix.timecourse.summaries.membership import memberships
from dpmix.timecourse.summaries.merging import merge_tree
from dpmix.timecourse.summaries.model_check import ModelCheck, check_model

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


def cut_tree(tree: Floats, n_clusters: int) -> Ints:
    n_leaves = len(tree) + 1
    roots = np.arange(2 * n_leaves - n_clusters)
    for step in reversed(range(n_leaves - n_clusters)):
        roots[tree[step, :2].astype(int)] = roots[n_leaves + step]
    return np.unique(roots[:n_leaves], return_inverse=True)[1]


def summed(probabilities: Floats, groups: Ints) -> Floats:
    """The probabilities of groups of components."""
    if (groups == np.arange(len(groups))).all():
        return probabilities
    with serial_blas():
        return np.minimum(probabilities @ np.eye(groups.max() + 1)[groups], 1)


def estimate_components(draws: Draws, loss: str, backend: str) -> Ints:
    affordable = AFFORDABLE_SEARCH * len(draws) // (draws.labels.shape[1] * len(draws.sizes))
    chosen = evenly_spaced(len(draws), max(affordable // MOST_STARTS, FEWEST_DRAWS))
    starts = int(np.clip(affordable // len(chosen), 1, MOST_STARTS))
    return point_estimate(draws.labels[chosen], loss, starts=starts, backend=backend)


def find_answer(items: Items, draws: Draws, loss: str, merge: bool, backend: str) -> Answer:
    components = estimate_components(draws, loss, backend)
    links = match(draws, components, backend)
    probabilities, _ = memberships(items, draws, links, backend)
    with serial_blas():
        check = check_model(items, draws)
        tree, n_clusters = merge_tree(items, draws, links, components, probabilities)
    if check.fits or not merge:
        n_clusters = len(tree) + 1
    return Answer(renumbered(components), probabilities, links, tree, n_clusters, check)
