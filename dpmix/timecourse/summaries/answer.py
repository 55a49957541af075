"""The part of a result that involves judgement. It is saved, so that it never changes."""

from dataclasses import dataclass

import numpy as np

from dpmix.arrays import Floats, Ints
from dpmix.labels import largest_first
from dpmix.parallel import serial_blas
from dpmix.timecourse.draws import Draws
from dpmix.timecourse.likelihood import Items
from dpmix.timecourse.summaries.components import (
    estimate_components,
    in_likeliest_cluster,
    renumber,
    summed,
)
from dpmix.timecourse.summaries.gaps import CUT_CLOUD, SAME_CURVE
from dpmix.timecourse.summaries.matching import Links, match
from dpmix.timecourse.summaries.membership import affordable_draws, memberships
from dpmix.timecourse.summaries.merging import Landscape
from dpmix.timecourse.summaries.model_check import ModelCheck, check_model
from dpmix.timecourse.summaries.profiles import mean_curves
from dpmix.timecourse.summaries.tree import cut_tree, grow_tree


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
    loss: str
    """The one that the components minimise."""

    def __post_init__(self) -> None:
        n_items, n_components = self.probabilities.shape
        merged = np.sort(self.tree[:, :2], axis=None)
        if not (
            self.components.shape == (n_items,)
            and 0 <= self.components.min() <= self.components.max() < n_components
            and np.bincount(self.components, minlength=n_components).all()
            and np.array_equal(merged, np.arange(2 * n_components - 2))
            and self.links.targets.max() < n_components
            and 1 <= self.n_clusters <= n_components
        ):
            raise ValueError("the components, their probabilities and their tree do not agree")

    def check_against(self, draws: Draws) -> None:
        n_draws, n_rows = len(draws.offsets) - 1, len(draws.sizes)
        if not (
            draws.labels.shape == (n_draws, len(self.components))
            and draws.chain.shape == draws.alpha.shape == (n_draws,)
            and draws.offsets[-1] == n_rows == len(draws.means) == len(draws.sds)
            and draws.offsets.dtype.kind + draws.labels.dtype.kind == "iu"
            and self.links.chosen.max() < n_draws
            and self.links.rows.max() < n_rows
        ):
            raise ValueError("the answer is not one for these draws")

    def groups(self, n_clusters: int) -> Ints:
        """The cluster of each component when the tree is cut to `n_clusters`, largest first."""
        groups = cut_tree(self.tree, n_clusters)
        return np.argsort(largest_first(groups[self.components]))[groups]


@serial_blas()
def find_answer(items: Items, draws: Draws, loss: str, may_merge: bool, backend: str) -> Answer:
    centred, chosen = items.features.centred, affordable_draws(draws)
    landscape = Landscape(items.moments, centred, draws)
    check = check_model(items.moments, draws, landscape.origin)
    # Components that only tile a cloud will be merged anyway, so lumping some does no harm.
    wanted = "vi" if loss == "auto" and not check.curves_fit else loss
    components, minimised = estimate_components(draws, wanted, backend)
    links = match(draws, chosen, components, backend)
    curves = mean_curves(draws, links, centred)
    unlikeness = landscape.unlikeness(components, curves)
    clusters: Ints = np.arange(len(curves))
    if may_merge and not check.fits:
        gap = SAME_CURVE if check.curves_fit else CUT_CLOUD
        clusters, fences = landscape.merge(components, curves, unlikeness, gap, chosen)
        links = match(draws, chosen, components, backend, fences)
    probabilities, _ = memberships(items, draws, links, len(curves), backend)

    kept = np.arange(len(curves))
    while True:
        settled = components  # a loss that was asked for by name gets its exact minimiser
        if loss == "auto":
            settled = in_likeliest_cluster(components, probabilities, clusters[kept])
        heirs, order = renumber(components, settled, clusters[kept])
        components, links, kept = heirs[settled], links.grouped(heirs), kept[order]
        probabilities = summed(probabilities, heirs)
        if len(order) == len(heirs):
            break
    distances = unlikeness(curves[kept], curves[kept])
    tree = grow_tree(distances, np.bincount(components), clusters[kept])
    return Answer(
        components, probabilities, links, tree, len(set(clusters[kept])), check, minimised
    )
