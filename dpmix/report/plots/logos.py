"""Sequence logos."""

from functools import cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from numpy.typing import ArrayLike

from dpmix.arrays import Floats
from dpmix.errors import InputError, check_choice
from dpmix.report.palette import MUTED, colour
from dpmix.report.plots.panels import (
    LABEL,
    WIDTH,
    Grid,
    Target,
    chosen_clusters,
    column_count,
    expect,
    inches,
)
from dpmix.report.plots.style import number_axis, style, styled
from dpmix.sequences.result import SequenceResult

MOST_POSITIONS = 80
MOST_LETTERS = 4000  # in a figure; the lowest are left out
LOWEST = 0.006  # of a panel's height: half a point
GREEN, BLUE, AMBER, RED, PINK, BLACK = (
    "#009e73",
    "#0072b2",
    "#e69f00",
    "#d55e00",
    "#cc79a7",
    "#222222",
)
BASES = {"A": GREEN, "C": BLUE, "G": AMBER, "TU": RED}
RESIDUES = {"GSTYC": GREEN, "KRH": BLUE, "DE": RED, "NQ": PINK, "AVLIPWFM": BLACK}


@styled
def logos(
    result: SequenceResult,
    ax: Target = None,
    *,
    clusters: ArrayLike | None = None,
    positions: tuple[int, int] | None = None,
    unit: str | None = None,
) -> list[Axes]:
    """A logo for each family, in "bits" or as "probability" (the default for one shared table).

    `positions` is the first and the last to show, counted from 1. Of long sequences, the default
    is the most telling stretch. Bits are scaled by the share of sequences that have a letter.
    """
    shown = chosen_clusters(clusters, len(expect(result, SequenceResult).tables))
    first, last = positions or telling_stretch(result)
    if not 1 <= first <= last <= result.tables.shape[1]:
        raise InputError(f"positions must be (first, last), from 1 to {result.tables.shape[1]}")
    unit = unit or ("probability" if result.shared else "bits")
    heights = result.tables
    if check_choice("unit", unit, ("bits", "probability")) == "bits":
        heights = heights * (result.information * result.coverage)[:, :, None]
    heights = heights[shown, first - 1 : last]
    ceiling = max(np.ceil(2 * heights.sum(axis=2).max() - 1e-9) / 2, 1.0)
    lowest = LOWEST * ceiling
    if heights.size > MOST_LETTERS:
        lowest = max(lowest, np.sort(heights, axis=None)[-MOST_LETTERS])

    wanted = max((0.15 if len(shown) <= 8 else 0.07) * (last - first + 1), 1.2)
    columns = column_count(len(shown), int(WIDTH / (wanted + 0.4)))
    width = min(WIDTH, 0.4 + columns * (0.35 + 1.8 * wanted))
    height = 1.3 if len(shown) <= 4 * columns else 0.7
    grid = Grid(height, width, columns, left=LABEL + 0.3, top=0.25, across=0.38, down=0.46)
    axes, is_ours, sizes = grid.panels(ax, len(shown)), Grid.lays_out(ax), result.sizes
    for number, (panel, k) in enumerate(zip(axes, shown, strict=True)):
        panel.set(xlim=(first - 0.55, last + 0.55), ylim=(0, ceiling))
        panel.add_collection(_letters(result, heights[number], first, lowest), autolim=False)
        number_axis(panel.yaxis, 4 if height > 1 else 3)
        room = inches(panel)[0] / (0.08 + 0.07 * len(str(last)))
        number_axis(panel.xaxis, max(min(int(room), 12 if len(shown) <= 16 else 5), 1), whole=True)
        if result.shared:
            panel.set_xticks([])
        panel.set_title(f"Cluster {k}", fontweight="bold", x=0.13 / inches(panel)[0])
        panel.set_title(f"n = {sizes[k]:,}", loc="right", color=MUTED, fontsize=7)
        swatch = [0.05 / inches(panel)[0]], [1 + 0.095 / inches(panel)[1]]
        panel.plot(*swatch, "s", ms=6, mew=0, c=colour(k), transform=panel.transAxes, clip_on=False)
        if not is_ours or number + columns >= len(shown):
            panel.set_xlabel("Any position" if result.shared else "Position")
        if not is_ours or number % columns == 0:
            panel.set_ylabel(unit.capitalize())
    return axes


def telling_stretch(result: SequenceResult) -> tuple[int, int]:
    """The first and last of the `MOST_POSITIONS` in a row that hold the most information."""
    bits = result.weights @ (result.information * result.coverage)
    length = min(len(bits), MOST_POSITIONS)
    start = int(np.convolve(bits, np.ones(length), "valid").argmax())
    return start + 1, start + length


def _letters(result: SequenceResult, heights: Floats, first: int, lowest: float) -> PathCollection:
    """One path for each letter of the alphabet, with all its copies. The tallest stand on top."""
    order = np.argsort(heights, axis=1, kind="stable")
    tops = np.take_along_axis(heights, order, axis=1).cumsum(axis=1)
    bottoms = np.take_along_axis(tops, np.argsort(order, axis=1), axis=1) - heights
    paths, shades = [], []
    for index in np.flatnonzero((heights > lowest).any(axis=0)).tolist():
        glyph, at = _glyph(result.letters[index]), np.flatnonzero(heights[:, index] > lowest)
        x, y = np.asarray(glyph.vertices).T
        xs, ys = x + (first + at)[:, None], y * heights[at, index, None] + bottoms[at, index, None]
        paths.append(
            Path(np.column_stack([xs.ravel(), ys.ravel()]), np.tile(np.array(glyph.codes), len(at)))
        )
        shades.append(_letter_colour(result, index))
    return PathCollection(paths, facecolors=shades, linewidths=0)


def _letter_colour(result: SequenceResult, index: int) -> str:
    if result.alphabet.name == "custom":
        return (BLUE, AMBER, GREEN, RED, PINK, BLACK)[index % 6]
    kinds = RESIDUES if result.alphabet.name == "protein" else BASES
    return next((shade for kind, shade in kinds.items() if result.letters[index] in kind), MUTED)


@cache
def _glyph(letter: str) -> Path:
    """A letter's outline, centred on x = 0 and reaching from y = 0 to 1."""
    font = FontProperties(family=["DejaVu Sans", *style()["font.family"][1:]], weight="bold")
    outline = TextPath((0, 0), letter, size=1, prop=font)
    if len(outline.vertices) == 0:
        outline = TextPath((0, 0), "?", size=1, prop=font)
    corners = np.asarray(outline.vertices)
    drawn = corners[np.asarray(outline.codes) != Path.CLOSEPOLY]
    low, size = drawn.min(axis=0), np.ptp(drawn, axis=0)
    # A narrow letter such as I would otherwise be stretched into a block.
    scale = [0.92 / max(size[0], 0.55), 0.98 / size[1]]
    return Path((corners - low - [size[0] / 2, 0]) * scale, outline.codes)
