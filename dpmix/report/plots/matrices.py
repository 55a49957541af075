"""Heat maps with the items in the order of their clusters: of the data, and of similarity."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap

from dpmix.arrays import Floats, Ints
from dpmix.errors import InputError, check_count
from dpmix.partitions import evenly_spaced
from dpmix.report.items import item_curves, mean_where_seen, members_of
from dpmix.report.plots import bands
from dpmix.report.plots.panels import LABEL, WIDTH, Grid, Target, expect, inches
from dpmix.report.plots.points import PointAxis, value_title
from dpmix.report.plots.style import number_axis, number_margin, padded, styled
from dpmix.report.plots.tree import leaf_order
from dpmix.timecourse.result import TimeCourseResult

ROWS_AN_INCH = 150
COLUMNS = 600
KEY = 0.3  # the room for the colour bar, without its labels
MISSING = "#b4b4b4"


@styled
def heatmap(result: TimeCourseResult, ax: Target = None, *, even: bool | None = None) -> Axes:
    """The items' replicate means, by cluster. Where rows outnumber pixels, they are averaged.

    Columns follow real time, unless `even` is set or one of them would be too thin to see.
    """
    data, members = expect(result, TimeCourseResult).data, _ordered_members(result)
    points = PointAxis(data, bool(even))
    if even is None and points.is_crowded:
        points = PointAxis(data, even=True)
    length, sizes = bands.axis_length(len(members), 3.8), result.sizes
    edges, n_rows = bands.band_edges(sizes, length), int(length * ROWS_AN_INCH)
    counts = np.clip((np.diff(edges) * n_rows).astype(int), 1, sizes)
    curves = item_curves(data, slice(None))
    rows = np.concatenate(
        [
            mean_where_seen(curves[own], np.arange(count) * len(own) // count)
            for own, count in zip(members, counts, strict=True)
        ]
    )
    low, high = padded(np.nanquantile(rows, [0.02, 0.98]), 0)
    if is_signed := low < 0 < high:
        low, high = -max(-low, high), max(-low, high)
    shades = colormaps["RdBu_r" if is_signed else "viridis"].with_extremes(bad=MISSING)

    right = KEY + number_margin((low, high)) + LABEL
    width = WIDTH if len(points.x) > 3 else 4.0
    inner = width - bands.MARGIN - right
    top, bottom = 0.1 + points.group_room(inner), points.tick_room(inner) + LABEL
    grid = Grid(length, width, left=bands.MARGIN, right=right, top=top, bottom=bottom)
    panel = grid.panel(ax)
    cells = shades((rows - low) / (high - low), bytes=True)
    pixels = cells.take(bands.stretched(edges, counts, n_rows), 0).take(
        _column_of_pixels(points), 1
    )
    panel.imshow(pixels, extent=(*points.limits, 1, 0), aspect="auto", interpolation="none")
    panel.hlines(edges[1:-1], *points.limits, color="white", linewidth=0.8)
    points.label(panel, divider="white")
    panel.set_xlabel(points.title)
    bands.label_bands(panel, np.arange(len(members)), edges)
    _finish(panel, shades, (low, high), value_title(data))
    return panel


@styled
def similarity(result: TimeCourseResult, ax: Target = None, *, items: int = 400) -> Axes:
    """The posterior probability that two items share a component, for about `items` of them."""
    if expect(result, TimeCourseResult).em is not None:
        raise InputError("an EM fit has no draws to compare: use `fit`, not `fit_em`")
    members = _ordered_members(result)
    length = min(bands.axis_length(len(members), 3.8), WIDTH - 1.5)
    edges = bands.band_edges(result.sizes, length)
    counts = np.clip((np.diff(edges) * check_count("items", items)).astype(int), 1, result.sizes)
    if result.sizes.sum() <= items:
        counts = result.sizes
    chosen = [own[evenly_spaced(len(own), n)] for own, n in zip(members, counts, strict=True)]
    shades, right = colormaps["bone_r"], KEY + number_margin((0, 1)) + LABEL
    grid = Grid(length, bands.MARGIN + length + right, 1, bands.MARGIN, right, bottom=bands.MARGIN)
    panel, rows = grid.panel(ax), bands.stretched(edges, counts, COLUMNS)
    pixels = shades(result.similarity(np.concatenate(chosen)), bytes=True)
    pixels = pixels.take(rows, 0).take(rows, 1)
    panel.imshow(pixels, extent=(0, 1, 1, 0), aspect="auto", interpolation="none")
    for side in "xy":
        bands.label_bands(panel, np.arange(len(members)), edges, side)
    _finish(panel, shades, (0, 1), "Probability of sharing a component")
    return panel


def _ordered_members(result: TimeCourseResult) -> list[Ints]:
    """Each cluster's rows, with like components side by side and the surest items first."""
    rank = np.argsort(leaf_order(result.tree))[result.components]
    certainty = result.component_probabilities[np.arange(len(rank)), result.components]
    order = np.lexsort((-certainty, rank))
    return [order[own] for own in members_of(result.labels[order], result.n_clusters)]


def _column_of_pixels(points: PointAxis) -> Ints:
    """The nearest point of the group that each pixel lies in."""
    order = np.concatenate(points.members)
    edges: Floats = (points.x[order][1:] + points.x[order][:-1]) / 2
    last_of_group = np.cumsum([len(own) for own in points.members[:-1]], dtype=int) - 1
    edges[last_of_group] = [end for _, end in points.bounds[:-1]]
    n_pixels = COLUMNS if points.is_real else len(order) * -(-COLUMNS // len(order))
    centres = points.limits[0] + points.length * (np.arange(n_pixels) + 0.5) / n_pixels
    return order[np.searchsorted(edges, centres)]


def _finish(ax: Axes, shades: Colormap, limits: tuple[float, float], title: str) -> None:
    """Add a colour bar: an image, since matplotlib's own is 256 patches."""
    width, height = inches(ax)
    share = min(2.2 / height, 1)
    key = ax.inset_axes((1 + 0.15 / width, 1 - share, 0.12 / width, share))
    ramp = shades(np.linspace(1, 0, 128)[:, None], bytes=True)
    key.imshow(ramp, extent=(0, 1, *limits), aspect="auto", interpolation="none")
    key.set_xticks([])
    key.yaxis.tick_right()
    key.yaxis.set_label_position("right")
    key.set_ylabel(title)
    number_axis(key.yaxis, 6)
    for framed in (ax, key):
        framed.spines[:].set(visible=True, linewidth=0.4)
