"""A panel for each cluster: its items' curves, and their mean."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from dpmix.arrays import Floats, Ints
from dpmix.errors import check_count
from dpmix.labels import largest_first
from dpmix.partitions import evenly_spaced
from dpmix.report.items import item_curves, mean_where_seen, members_of
from dpmix.report.palette import FAINT, INK, MUTED, colour
from dpmix.report.plots.panels import (
    LABEL,
    MOST_CLUSTERS,
    WIDTH,
    Grid,
    Target,
    chosen_clusters,
    column_count,
    expect,
)
from dpmix.report.plots.points import PointAxis, value_title
from dpmix.report.plots.style import fitted, number_axis, number_margin, padded, styled, widest
from dpmix.timecourse.data import TimeCourses
from dpmix.timecourse.result import TimeCourseResult
from dpmix.timecourse.simulation import Simulation

MOST_ITEMS = 100  # in a panel
MOST_CORNERS = 60_000  # in a figure
LAYERS = 6  # one line is far quicker than many, but only separate lines darken where they cross
ALIKE = 1.6  # panels share one scale if that shrinks none by more
TALL = 0.3  # labels that need more inches stand only at the edge of the grid


class Panel(NamedTuple):
    title: str
    colour: str
    rows: Ints
    mean: Floats
    band: Floats | None = None
    """(2, J): lower and upper."""


@styled
def curves(
    result: TimeCourseResult,
    ax: Target = None,
    *,
    clusters: ArrayLike | None = None,
    level: float = 0.95,
    items: int | None = None,
    even: bool = False,
) -> list[Axes]:
    """Each cluster's item curves (replicate means), with its mean curve and credible band.

    `items` is the most curves to draw in a panel. `even` spaces the times evenly, which helps
    where they double from one to the next. `ax` needs one axes for each of `clusters`.
    """
    profiles = expect(result, TimeCourseResult).profiles(level)
    members, panels = members_of(result.labels, result.n_clusters), []
    for k in chosen_clusters(clusters, result.n_clusters):
        band = None
        if profiles.lower is not None and profiles.upper is not None:
            band = np.array([profiles.lower[k], profiles.upper[k]])
        panels.append(Panel(f"Cluster {k}", colour(k), members[k], profiles.means[k], band))
    return _draw(ax, result.data, panels, items, even)


@styled
def simulation(truth: Simulation, ax: Target = None, *, items: int | None = None) -> list[Axes]:
    """What `dpmix.simulate` drew, by true cluster, with the true mean curves."""
    members = members_of(expect(truth, Simulation).labels, len(truth.means))
    panels = [
        Panel(f"True cluster {k}", colour(k), members[k], truth.means[k])
        for k in chosen_clusters(None, len(members))
    ]
    return _draw(ax, truth.data, panels, items)


@styled
def known_classes(result: TimeCourseResult, classes: Sequence[str], ax: Target) -> list[Axes]:
    """The items by a known class, each in the colour of the cluster that holds most of it."""
    used = np.flatnonzero(result.labels >= 0)
    names, numbers = np.unique(np.array(classes, dtype=object)[used], return_inverse=True)
    members, panels = members_of(numbers, len(names)), []
    for k in largest_first(numbers)[:MOST_CLUSTERS]:
        rows = used[members[k]]
        mean = mean_where_seen(item_curves(result.data, rows), np.zeros(1, dtype=int))[0]
        shade = colour(int(np.bincount(result.labels[rows]).argmax()))
        panels.append(Panel(f"True cluster {fitted(names[k], 0.8)}", shade, rows, mean))
    return _draw(ax, result.data, panels)


def items_drawn(n_panels: int, n_points: int) -> int:
    return int(np.clip(MOST_CORNERS // (n_panels * n_points), 10, MOST_ITEMS))


def _draw(
    target: Target,
    data: TimeCourses,
    shown: Sequence[Panel],
    most_items: int | None = None,
    even: bool = False,
) -> list[Axes]:
    points = PointAxis(data, even)
    if most_items is None:
        most_items = items_drawn(len(shown), len(points.x))
    check_count("items", most_items)
    drawn = [item_curves(data, one.rows[evenly_spaced(len(one.rows), most_items)]) for one in shown]
    # Every panel spans the usual range at least, so that a flat cluster looks flat.
    usual = np.nanquantile(np.concatenate(drawn), [0.02, 0.98])
    limits = [
        padded(np.concatenate([usual, own, one.mean if one.band is None else one.band], axis=None))
        for one, own in zip(shown, drawn, strict=True)
    ]
    if np.ptp(limits) < ALIKE * np.ptp(limits, axis=1).min():
        limits = [padded(np.array(limits), 0)] * len(shown)
    grid = _grid(shown, points, number_margin(*limits))
    above, below = points.group_room(grid.panel_width), points.tick_room(grid.panel_width)
    axes, is_ours = grid.panels(target, len(shown)), Grid.lays_out(target)
    for number, (ax, panel) in enumerate(zip(axes, shown, strict=True)):
        is_lowest = not is_ours or number + grid.columns >= len(shown)
        names_groups = not is_ours or number < grid.columns or above < TALL
        ax.set_ylim(limits[number])
        number_axis(ax.yaxis, 5 if grid.height > 1 else 4)
        points.label(ax, ticks=is_lowest or below < TALL, groups=names_groups)
        _draw_panel(ax, points, panel, drawn[number])
        pad = 4 + 72 * above * names_groups
        ax.set_title(panel.title, fontweight="bold", pad=pad)
        ax.set_title(f"n = {len(panel.rows):,}", loc="right", color=MUTED, fontsize=7, pad=pad)
        if is_lowest:
            ax.set_xlabel(points.title)
        if not is_ours or number % grid.columns == 0:
            ax.set_ylabel(value_title(data))
    return axes


def _grid(shown: Sequence[Panel], points: PointAxis, numbers: float) -> Grid:
    count, titles = len(shown), widest(f"{one.title}  n = {len(one.rows):,}" for one in shown)
    fitting = int((WIDTH - LABEL) / (max(points.wanted_width, 1.05 * titles, 1.0) + numbers + 0.06))
    grid = Grid(
        height=0,
        width=WIDTH if count > 1 else float(np.clip(points.wanted_width + 1, 4.8, WIDTH)),
        columns=column_count(count, min(fitting, 5)),
        left=LABEL + numbers,
        across=numbers + 0.06,
    )
    above, below = points.group_room(grid.panel_width), points.tick_room(grid.panel_width)
    return replace(
        grid,
        height=float(np.clip(0.68 * grid.panel_width, 0.8, 2.4 if count == 1 else 1.5)),
        top=0.22 + above,
        bottom=below + LABEL,
        down=0.28 + sum(room for room in (above, below) if room < TALL),
    )


def _draw_panel(ax: Axes, points: PointAxis, panel: Panel, items: Floats) -> None:
    (low, high), mean, band = ax.get_ylim(), panel.mean, panel.band
    if low < 0 < high:
        ax.add_line(Line2D(points.limits, (0, 0), color=FAINT, linewidth=0.6, zorder=0.5))
    layers = [points.strokes(items[first::LAYERS]) for first in range(min(LAYERS, len(items)))]
    alpha = float(np.clip(2.2 / len(items) ** 0.4, 0.35, 0.9))
    lines = LineCollection(layers, colors=panel.colour, linewidths=0.55, alpha=alpha, zorder=1)
    ax.add_collection(lines, autolim=False)
    if band is not None:
        outlines = []
        for own in points.members:
            x, (lower, upper) = points.x[own], band[:, own]
            if len(own) == 1:
                x, lower, upper = x + np.array([-0.6, 0.6]) * points.margin, *band[:, [own[0]] * 2]
            outlines.append(np.column_stack([np.append(x, x[::-1]), np.append(lower, upper[::-1])]))
        area = PolyCollection(outlines, facecolors=INK, alpha=0.28, linewidths=0, zorder=2)
        ax.add_collection(area, autolim=False)
    x, y = points.strokes(mean[None]).T
    is_dotted = len(mean) <= 40 and min(map(len, points.members)) > 1
    ax.add_line(Line2D(x, y, color=INK, linewidth=1.2, marker="o" * is_dotted, ms=2.2, mew=0))
