"""Which figures a result gets, and what their captions say."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from dpmix.labels import adjusted_rand_index
from dpmix.report.plots import runs
from dpmix.report.plots.allocation import allocation
from dpmix.report.plots.curves import curves, items_drawn, known_classes
from dpmix.report.plots.logos import logos, telling_stretch
from dpmix.report.plots.matrices import heatmap, similarity
from dpmix.report.plots.panels import MOST_CLUSTERS
from dpmix.report.plots.points import PointAxis
from dpmix.report.plots.spreads import spreads
from dpmix.report.plots.tree import tree
from dpmix.sequences.result import SequenceResult
from dpmix.timecourse.result import TimeCourseResult

Result = TimeCourseResult | SequenceResult
TRUTH = "true_cluster"  # the column that `dpmix simulate` writes


@dataclass(frozen=True)
class Exhibit:
    name: str
    """Of its files."""
    section: str
    """Of the page: "clusters", "closer" or "run"."""
    title: str
    caption: str
    plot: Callable[[Figure], object]


def exhibits(result: Result) -> Iterator[Exhibit]:
    """In the order of the page. The first shows the clusters themselves.

    A fit gets the same figures at every resolution, so that redrawing leaves no stale file.
    """
    if isinstance(result, SequenceResult):
        yield _logos(result)
    else:
        yield _curves(result)
        if TRUTH in result.data.annotations:
            yield _truth(result, result.data.annotations[TRUTH])
        yield from _closer_looks(result)
    if getattr(result, "n_components", result.n_clusters) > 1:
        yield _overlap(result)
    yield from _runs(result)


def _largest_only(result: Result) -> str:
    return f" The {MOST_CLUSTERS} largest are shown." * (result.n_clusters > MOST_CLUSTERS)


def _logos(result: SequenceResult) -> Exhibit:
    caption = "The height of a letter is its probability, which is the same at every position."
    if not result.shared:
        caption = (
            "The height of a stack is the information at that position, and each letter takes its "
            "share of it."
        )
        if result.coverage.min() < 0.99:
            caption += " Where sequences have gaps, the stack is lower in proportion."
        (first, last), length = telling_stretch(result), result.tables.shape[1]
        if last - first + 1 < length:
            caption += f" Of {length:,} positions, {first:,} to {last:,} tell the most."
    caption += _largest_only(result)
    return Exhibit("logos", "clusters", "Sequence logos", caption, partial(logos, result))


def _curves(result: TimeCourseResult) -> Exhibit:
    most = items_drawn(min(result.n_clusters, MOST_CLUSTERS), result.data.values.shape[1])
    caption = "Each thin line is one item, averaged over its replicates"
    caption += f"; of a large cluster, {most} are drawn." if result.sizes.max() > most else "."
    caption += " The dark line is the cluster's mean"
    caption += "." if result.em else ", and the grey band its 95% credible interval."
    if result.n_clusters > 1:
        caption += " Panels may differ in their vertical scale." + _largest_only(result)
    return Exhibit("curves", "clusters", "Curves by cluster", caption, partial(curves, result))


def _truth(result: TimeCourseResult, classes: Sequence[str]) -> Exhibit:
    used = result.labels >= 0
    agreement = adjusted_rand_index(np.array(classes)[used], result.labels[used])
    caption = (
        f"The same items by the column {TRUTH}, with their average. Each panel has the colour of "
        "the cluster that holds most of its items. The adjusted Rand index of the two groupings "
        f"is {agreement:.2f}, where 1 is perfect."
    )
    plot = partial(known_classes, result, classes)
    return Exhibit("truth", "closer", "Curves by true cluster", caption, plot)


def _overlap(result: Result) -> Exhibit:
    unit, matrix = "cluster", None
    # One or two clusters fill no plane.
    if isinstance(result, TimeCourseResult) and result.merged and result.n_clusters < 3:
        unit, matrix = "component", result.component_probabilities
    caption = (
        "The first two principal components of the allocation matrix, which holds each item's "
        f"probability in each {unit}. Items that are sure of their {unit} fall on one spot, and "
        f"doubtful ones lie between spots. Small {unit}s gather in one place, whether or not they "
        "are alike. Dots are jittered, and thinned where they crowd."
    )
    plot = partial(allocation, result, matrix=matrix)
    return Exhibit("allocation", "closer", "Overlap between clusters", caption, plot)


def _closer_looks(result: TimeCourseResult) -> Iterator[Exhibit]:
    if PointAxis(result.data).is_crowded:
        yield Exhibit(
            "curves-even",
            "closer",
            "Curves with the times evenly spaced",
            "Some times lie too close to tell apart on a real time axis, so here each has the same "
            "room. Slopes are not comparable.",
            partial(curves, result, even=True),
        )
    yield Exhibit(
        "heatmap",
        "closer",
        "Heat map",
        "Every item's replicate means, by cluster. Small clusters are stretched so that they show, "
        "and in very large ones neighbouring rows are averaged. Values beyond the scale take its "
        "end colour, and mid-grey is missing.",
        partial(heatmap, result),
    )
    if result.n_components > 1:
        yield Exhibit(
            "tree",
            "closer",
            "Merge tree",
            f"The {result.n_components} components, joined by how alike their curves are. "
            "A merge is drawn no lower than those before it, and ties a little apart. "
            "The dashed line is the cut that gives the clusters of this report. For another number "
            "K, run “dpmix report DIR --clusters K”: nothing is fitted again.",
            partial(tree, result),
        )
    yield Exhibit(
        "spreads",
        "closer",
        "Spread within clusters",
        "How the members scatter around their cluster's mean: in their overall level (item), in "
        "the shape of their curve (time), and between replicates (residual). A kind that these "
        "data cannot show has no panel."
        + " Lines are 95% credible intervals." * (result.em is None)
        + _largest_only(result),
        partial(spreads, result),
    )
    if result.em is None:
        yield Exhibit(
            "similarity",
            "closer",
            "Posterior similarity",
            "How often two items fell in the same component, for all items or an even sample of a "
            "few hundred. A dark square is a firm component, and shading outside the squares is "
            "doubt." + " A cluster of several components shows several squares." * result.merged,
            partial(similarity, result),
        )


def _runs(result: Result) -> Iterator[Exhibit]:
    if result.em is None:
        assert isinstance(result, TimeCourseResult)
        yield Exhibit(
            "traces",
            "run",
            "Traces",
            "Each chain after warm-up, and the posterior of the number of components. In a good "
            "run the chains cover the same band, and none of them drifts.",
            partial(runs.traces, result),
        )
        return
    if table := result.em.choice:
        caption = "The score of each number that was tried. The dashed line is the one chosen."
        if table.criterion == "held_out":
            caption += (
                " It is the smallest that no larger number beats clearly. Bars are standard errors "
                "of the difference from it."
            )
        title = "Choice of the number of components"
        yield Exhibit("choice", "run", title, caption, partial(runs.choice, result))
    if result.em.n_iter:
        caption = "The objective at each iteration of the best start. It should level off."
        yield Exhibit("history", "run", "Progress of EM", caption, partial(runs.history, result))
