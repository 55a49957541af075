"""How the components merge into clusters."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from dpmix.arrays import Floats, Ints
from dpmix.report.palette import INK, MUTED, colour
from dpmix.report.plots import bands
from dpmix.report.plots.panels import Grid, Target, expect, inches
from dpmix.report.plots.style import number_axis, spaced, styled, text_width
from dpmix.timecourse.result import TimeCourseResult

LEAST_STEP, MOST_PARTED = 0.008, 15


@styled
def tree(result: TimeCourseResult, ax: Target = None) -> Axes:
    """The merge tree, with a leaf for each component. The upper axis says how many clusters a
    cut there gives, and a dashed line marks the present one."""
    links, n_leaves = expect(result, TimeCourseResult).tree, result.n_components
    order = leaf_order(links)
    in_order = result.component_clusters[order]
    starts = np.flatnonzero(np.diff(in_order, prepend=-1))
    counts = np.diff(starts, append=n_leaves)
    length = bands.axis_length(result.n_clusters, float(np.clip(0.035 * n_leaves, 1, 5)))
    panel = Grid(length, left=bands.MARGIN, right=0.25, top=0.42).panel(ax)
    edges = bands.band_edges(counts, length)

    places = np.empty(2 * n_leaves - 1)
    places[order] = np.interp(np.arange(n_leaves) + 0.5, np.append(starts, n_leaves), edges)
    heights = np.append(np.zeros(n_leaves), _parted(links[:, 2], result.n_clusters))
    clusters, segments, shades = result.component_clusters.tolist(), [], []
    for node, pair in enumerate(links[:, :2].astype(int).tolist(), start=n_leaves):
        places[node] = places[pair].mean()
        clusters.append(clusters[pair[0]] if clusters[pair[0]] == clusters[pair[1]] else -1)
        for child in pair:
            y, x = places[child], heights[node]
            segments.append([(heights[child], y), (x, y), (x, places[node])])
            shades.append(colour(clusters[node]) if clusters[node] >= 0 else MUTED)
    panel.add_collection(LineCollection(segments, colors=shades, linewidths=1), autolim=False)
    end = 1.06 * heights[-1] or 1.0
    panel.set(xlim=(0, end), ylim=(1, 0), xlabel="Distance between mean curves")
    panel.spines["left"].set_visible(False)
    number_axis(panel.xaxis, 8)
    bands.label_bands(panel, in_order[starts], edges)
    _mark_cuts(panel, np.append(heights[n_leaves - 1 :], end), result.n_clusters)
    return panel


def leaf_order(links: Floats) -> Ints:
    """The leaves of a linkage matrix, from one side to the other."""
    leaves = [[leaf] for leaf in range(len(links) + 1)]
    for first, second in links[:, :2].astype(int).tolist():
        leaves.append(leaves[first] + leaves[second])
    return np.array(leaves[-1])


def _parted(heights: Floats, n_clusters: int) -> Floats:
    """The merges' heights, with a visible step at the cut and between the last few."""
    parted, least = heights.copy(), LEAST_STEP * (heights.max(initial=0) or 1.0)
    for merge in range(len(parted)):
        n_before = len(parted) + 1 - merge
        step = least * (2 if n_before == n_clusters else n_before <= MOST_PARTED)
        parted[merge] = max(parted[merge], (parted[merge - 1] if merge else 0) + step)
    return parted


def _mark_cuts(ax: Axes, steps: Floats, n_clusters: int) -> None:
    """`steps` rise from 0 to the end of the axis, through the height of each merge."""
    cuts = ((steps[:-1] + steps[1:]) / 2)[::-1]  # for 1 cluster, 2, ...
    present, scale = cuts[n_clusters - 1], inches(ax)[0] / steps[-1]
    ax.axvline(present, color=INK, linewidth=0.8, linestyle=(0, (4, 3)))
    need = text_width(str(len(cuts))) + 0.1
    clear = np.flatnonzero(np.abs(cuts - present) * scale >= need)
    kept = [n_clusters - 1, *clear[spaced(-cuts[clear] * scale, need)]]
    upper = ax.secondary_xaxis("top")
    upper.set_xticks(cuts[kept], [str(cut + 1) for cut in kept])
    upper.get_xticklabels()[0].set_fontweight("bold")
    upper.set_xlabel("Number of clusters if cut here")
