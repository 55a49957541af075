"""Finds the header and the body of a grid, among titles, comments and footers."""

from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from dpmix.arrays import Ints
from dpmix.errors import InputError
from dpmix.io import names as usual
from dpmix.io.grid import NUMBER, Grid
from dpmix.io.table import MISSING
from dpmix.io.times import UNITS

TIERS = usual.TIMES | usual.REPLICATES | usual.GROUPS | {u for u in UNITS if len(u) > 3}
MOST_TITLES = 200
CLUSTER_ROWS = ("AID", "EWEIGHT", "EORDER")  # Cluster 3.0 puts these under the header


@dataclass(frozen=True)
class Outline:
    names: list[str] | None
    """None where the first row is data already."""
    width: int
    rows: Ints
    notes: list[str]


def find_outline(grid: Grid) -> Outline:
    marked = grid.is_marked()
    plain = np.flatnonzero(~marked)
    if len(plain) == 0:
        raise InputError(f"{grid.name} holds only comments: give a table with a header and rows")
    top = _top_row(grid, plain)
    names, start = _header(grid, top, above_is_marked=top > 0 and bool(marked[top - 1]))
    if names is not None:
        names = _with_sample_titles(grid, names, top)
    rows, notes = _body(grid, np.arange(start, len(grid)), marked)
    if len(rows) == 0:
        raise InputError(f"{grid.name} has no rows below its header: give the whole table")
    if names is not None:
        names = _aligned(grid, names, rows)
    width = int(np.bincount(grid.widths[rows]).argmax()) if names is None else len(names)
    is_ragged = (grid.widths[rows] < width) | (grid.reaches[rows] > width)
    if is_ragged.any():
        row = int(rows[is_ragged.argmax()])
        found = grid.widths[row] if grid.widths[row] < width else grid.reaches[row]
        raise InputError(
            f"{grid.name}, line {grid.line(row)}: {found} cells where the table has {width} "
            "columns. Give the row one cell for each column, with NA for a missing value"
        )
    return Outline(names, width, rows, notes)


def _numbers(cells: list[str]) -> list[str]:
    return list(filter(NUMBER.fullmatch, cells))


def _top_row(grid: Grid, plain: Ints) -> int:
    """The first row that spans the table, and is not a title above a fuller row of names."""
    wide = plain[grid.filled[plain] > 1]
    if len(wide) == 0:
        return int(plain[0])
    reach = np.sort(grid.reaches[wide])[len(wide) // 2]
    for row, below in zip(wide[:MOST_TITLES].tolist(), wide[1:].tolist(), strict=False):
        if _numbers(grid.row(below)[1:]) and 2 * grid.filled[row] > reach:
            spans = grid.reaches[row] >= reach - 1 or not _is_header(grid, below)
        else:
            spans = grid.reaches[row] >= reach - 1 and 2 * grid.filled[row] > reach
            is_lesser = grid.filled[row] < grid.filled[below] or grid.reaches[row] > reach
            spans &= not (is_lesser and _is_names(grid, below))
        if spans:
            return row
    return int(wide[0])


def _is_names(grid: Grid, row: int) -> bool:
    """Whether a row has words where the next ones have numbers."""
    cells = grid.row(row)
    below = [grid.row(other) for other in range(row + 1, min(row + 4, len(grid)))]
    over = [
        cell
        for column, cell in enumerate(cells[1:], start=1)
        if cell.lower() not in MISSING and any(_numbers(b[column : column + 1]) for b in below)
    ]
    return 2 * len(_numbers(over)) < len(over)


def _is_header(grid: Grid, row: int) -> bool:
    cells = grid.row(row)
    numbers = [float(cell.replace(",", ".")) for cell in _numbers(cells[1:])]
    if not numbers or not cells[0] or _is_names(grid, row):
        return True
    has_digits = usual.shape(cells[0]) != cells[0]
    if not has_digits and usual.mentions(cells[0], usual.IDS | usual.LABELS | TIERS):
        return True
    if row + 1 < len(grid) and grid.widths[row] + 1 == grid.widths[row + 1]:
        return True
    repeats = set(Counter(numbers).values())
    is_orderly = numbers == sorted(numbers) or (len(repeats) == 1 and min(repeats) > 1)
    return is_orderly and len(set(numbers)) > 2 and not has_digits


def _header(grid: Grid, top: int, above_is_marked: bool) -> tuple[list[str] | None, int]:
    """The names, joined from several rows if they stand so, and the first row below them."""
    if not _is_header(grid, top):
        if not above_is_marked or grid.reaches[top - 1] < grid.reaches[top]:
            return None, top
        first, *others = grid.row(top - 1)
        first = first.lstrip("#! ")
        return [first] * bool(first or grid.separator != " ") + others, top
    tiers, start = [grid.row(top)], top + 1
    below = grid.texts(np.arange(start, min(start + len(CLUSTER_ROWS), len(grid))), 0)
    if "EWEIGHT" in (own := list(takewhile(CLUSTER_ROWS.__contains__, below))):
        return tiers[0], start + len(own)
    while start < len(grid) - 1 and len(tiers) < 4 and _is_tier(grid, start):
        tiers.append(grid.row(start))
        start += 1
    own = list(filter(None, tiers[0][1:]))
    if top and len(set(own)) < len(own) and _is_merged_tier(grid, top - 1):
        tiers.insert(0, grid.row(top - 1))
    if len(tiers) == 1:
        return tiers[0], start
    if grid.filled[start] == 1 and usual.mentions(grid.row(start)[0], usual.IDS):
        start += 1  # pandas gives the name of its index a row of its own
    width = int(grid.reaches[top:start].max())
    columns = zip(*(_spread(tier, width) for tier in tiers), strict=True)
    return ["id", *(" ".join(filter(None, parts)) for parts in list(columns)[1:])], start


def _with_sample_titles(grid: Grid, names: list[str], top: int) -> list[str]:
    """A GEO series matrix heads its columns with accessions, and lists their titles above."""
    for row, key in enumerate(grid.texts(np.arange(top), 0)):
        if key == "!Sample_title" and len(titles := grid.row(row)) == len(names):
            return [names[0], *map(" ".join, zip(names[1:], titles[1:], strict=True))]
    return names


def _is_tier(grid: Grid, row: int) -> bool:
    """A further row of the header: "replicate 1 2 1 2", or words above numbers."""
    cells = grid.row(row)
    if len(cells) < 4:
        return False
    if cells[0].lower() in TIERS and grid.row(row + 1)[0].lower() != cells[0].lower():
        return len(set(cells[1:])) < len(cells) - 1 and len(grid) > len(cells) / 4
    return len(_numbers(grid.row(row + 1))) > 2 and not _numbers(cells) and _is_names(grid, row)


def _is_merged_tier(grid: Grid, row: int) -> bool:
    cells = grid.row(row)
    return len(cells) == grid.widths[row + 1] and sum(map(bool, cells[1:])) > 1 and "" in cells[1:]


def _spread(tier: list[str], width: int) -> list[str]:
    """A merged cell names the columns to its right; a bare number takes its row's label."""
    label = tier[0] if tier[0].lower() in TIERS else ""
    cells = [label + cell if NUMBER.fullmatch(cell) else cell for cell in tier[1:]]
    spread = [""]
    for cell in [*cells, *[""] * width][: width - 1]:
        spread.append(cell or spread[-1])
    return spread


def _body(grid: Grid, rows: Ints, marked: np.ndarray) -> tuple[Ints, list[str]]:
    plain = rows[~marked[rows]]
    if len(plain) == 0:
        return plain, []
    width, is_data = np.bincount(grid.widths[plain]).argmax(), ~marked
    for row in rows[marked[rows] & (grid.widths[rows] == width) & (grid.filled[rows] > 1)]:
        first, *others = grid.row(row)  # an ID such as #NAME? starts no comment
        is_data[row] = len(first) > 1 and first[1] != " " and bool(_numbers(others))
    rows = rows[is_data[rows]]
    if len(rows) > 1 and not (top := grid.row(rows[0]))[0] and not _numbers(top):
        rows = rows[1:] if _numbers(grid.row(rows[1])) else rows  # units under the header
    end = len(rows)
    if " " not in grid.row(rows[0])[0]:
        while end > 1 and _is_footer(grid, rows[end - 1], int(grid.reaches[rows[0]])):
            end -= 1
    if end == len(rows):
        return rows, []
    return rows[:end], [f"Took the text from line {grid.line(rows[end])} on as a footer."]


def _is_footer(grid: Grid, row: int, reach: int) -> bool:
    cells = grid.row(row)
    return " " in cells[0] and grid.reaches[row] < reach and not _numbers(cells)


def _aligned(grid: Grid, names: list[str], rows: Ints) -> list[str]:
    """One name a column: trailing separators add none, and R gives its row names none."""
    n_named = max((place for place, name in enumerate(names, start=1) if name), default=0)
    reaches, widths = grid.reaches[rows], grid.widths[rows]
    is_longer = reaches == n_named + 1
    all_wider = (widths > len(names)).mean() > 0.5 and is_longer.sum() > 1
    if not names[0] or not (all_wider or is_longer.mean() > 0.5):
        return names[: max(n_named, int(reaches.max()))]
    first = grid.row(rows[is_longer.argmax()])
    if len(names) > n_named and not _numbers(first[n_named:]):
        return names[: n_named + 1]  # remarks beside the table
    if usual.mentions(names[0], usual.IDS) and _numbers(first[:2]) == first[1:2]:
        raise InputError(
            f"{grid.name}: the header names {n_named} columns, but line {grid.line(rows[0])} and "
            f"others have {n_named + 1}. Add the missing name"
        )
    return ["", *names[:n_named]]
