"""Clusters as bands along an axis, each wide enough for its number."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from dpmix.arrays import Floats, Ints
from dpmix.report.palette import colour
from dpmix.report.plots.panels import inches
from dpmix.report.plots.style import LINE, spaced, text_width

STRIP = 0.09
MARGIN = 0.62
"""The room for the strip, the numbers and the axis label."""
LONGEST = 20.0


def axis_length(n_clusters: int, least: float) -> float:
    return min(max(least, 2 + n_clusters * LINE), LONGEST)


def band_edges(sizes: Ints, length: float) -> Floats:
    """From 0 to 1. Bands follow the sizes, but for the small ones, which get room for a label."""
    least = min(LINE / length, 1 / len(sizes))
    shares, is_small = sizes / sizes.sum(), np.zeros(len(sizes), dtype=bool)
    while (more := ~is_small & (shares < least * (1 - 1e-9))).any():
        is_small |= more
        rest = (1 - least * is_small.sum()) / max(sizes[~is_small].sum(), 1)
        shares = np.where(is_small, least, sizes * rest)
    return np.append(0, np.cumsum(shares))


def stretched(edges: Floats, counts: Ints, n_pixels: int) -> Ints:
    """For each pixel along the axis, which of the bands' rows it shows."""
    centres = (np.arange(n_pixels) + 0.5) / n_pixels
    return np.interp(centres, edges, np.append(0, np.cumsum(counts))).astype(int)


def label_bands(ax: Axes, clusters: Ints, edges: Floats, side: str = "y") -> None:
    """A strip of the clusters' colours beside the axes, with their numbers."""
    is_upright, (width, height) = side == "y", inches(ax)
    along, across = (height, width) if is_upright else (width, height)
    outer, inner = -(STRIP + 0.025) / across, -0.025 / across
    boxes = np.array(
        [
            [(outer, start), (inner, start), (inner, end), (outer, end)]
            for start, end in pairwise(edges)
        ]
    )
    strip = PolyCollection(
        list(boxes if is_upright else boxes[..., ::-1]),
        facecolors=[colour(cluster) for cluster in clusters],
        edgecolors="white",
        linewidths=0.4,
        clip_on=False,
        transform=ax.get_yaxis_transform() if is_upright else ax.get_xaxis_transform(),
    )
    ax.add_collection(strip, autolim=False)
    centres, names = (edges[:-1] + edges[1:]) / 2, [str(cluster) for cluster in clusters]
    stand = not is_upright and text_width(str(max(clusters))) + 0.03 > np.diff(edges).min() * along
    kept = spaced(centres * along, 0.85 * LINE)
    axis = ax.yaxis if is_upright else ax.xaxis
    axis.set_tick_params(length=0, pad=(STRIP + 0.06) * 72)
    axis.set_ticks(centres[kept], [names[band] for band in kept], rotation=90 * stand)
    axis.set_label_text("Cluster")
