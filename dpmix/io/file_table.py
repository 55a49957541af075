"""A file's columns, with numbers read in the way that the file spells them."""

import math
import re
from collections.abc import Sequence
from functools import cache, cached_property, partial

import numpy as np

from dpmix.arrays import Bools, Floats
from dpmix.errors import InputError
from dpmix.io.grid import Grid
from dpmix.io.outline import find_outline
from dpmix.io.table import MISSING, Table
from dpmix.limits import check_memory

ROWS_JUDGED, CELLS_JUDGED = 200, 2000
PLAIN = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
# By decimal mark: a number whose thousands are set apart.
GROUPED = {
    point: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{mark}' \xa0\u202f]\d{{3}})+(\{point}\d+)?")
    for point, mark in (".,", ",.")
}


def parse_number(cell: str, point: str) -> float:
    """NaN for any spelling of a missing value, and infinity for what is not a number."""
    if cell.lower() in MISSING:
        return math.nan
    cell = cell.replace("−", "-")
    if GROUPED[point].fullmatch(cell):
        cell = re.sub(rf"[^-\d\{point}]", "", cell)
    elif point == "," and "." in cell:
        return math.inf
    cell = cell.replace(point, ".")
    return float(cell) if PLAIN.fullmatch(cell) else math.inf


class FileTable(Table):
    def __init__(self, grid: Grid, decimal: str | None = None) -> None:
        outline = find_outline(grid)
        self._grid, self._rows, self._decimal = grid, outline.rows, decimal
        self.name, self.n_rows = grid.name, len(outline.rows)
        self.has_header = outline.names is not None
        self.names = outline.names or [f"column {n + 1}" for n in range(outline.width)]
        self.notes = grid.notes + outline.notes

    def place(self, row: int) -> str:
        return f"line {self._grid.line(self._rows[row])}"

    def texts(self, column: int) -> list[str]:
        return self._grid.texts(self._rows, column)

    def kinds(self) -> list[str]:
        return self._kinds

    def numbers(self, columns: Sequence[int]) -> Floats:
        check_memory(24 * self.n_rows * len(columns), f"reading {self.name}")
        point = self._decimal or self._decimal_mark(columns)
        values = self._grid.numbers(self._rows, columns, point)
        is_odd = np.isinf(values)
        if is_odd.any():
            cells = self._cells(self._rows, columns, is_odd)
            values[is_odd] = parsed = list(map(cache(partial(parse_number, point=point)), cells))
            if (is_bad := np.isinf(parsed)).any():
                row, place = np.argwhere(is_odd)[is_bad.argmax()]
                raise self.not_a_number(row, columns[place], cells[is_bad.argmax()])
        return values

    def _cells(self, rows: np.ndarray, columns: Sequence[int], chosen: Bools) -> list[str]:
        which, places = np.nonzero(chosen)
        return self._grid.texts(rows[which], np.asarray(columns)[places])

    @cached_property
    def _judged(self) -> np.ndarray:
        return self._rows[:: max(self.n_rows // ROWS_JUDGED, 1)]

    @cached_property
    def _kinds(self) -> list[str]:
        values = self._grid.numbers(self._judged, range(len(self.names)), ".")
        n_numbers, n_texts = np.isfinite(values).sum(axis=0), np.isinf(values).sum(axis=0)
        for column in np.flatnonzero(n_texts > n_numbers).tolist():
            cells = self._grid.texts(self._judged[np.isinf(values[:, column])][:20], column)
            found = np.array([min(abs(parse_number(c, point)) for point in ".,") for c in cells])
            n_numbers[column] += n_texts[column] * np.isfinite(found).mean()
            n_texts[column] *= np.isinf(found).mean()
        kinds = np.select([n_texts > n_numbers, n_numbers > 0], ["text", "number"], "blank")
        for column in np.flatnonzero(kinds == "blank").tolist():
            whole = self._grid.numbers(self._rows, [column], ".")
            kinds[column] = "number" if np.isfinite(whole).any() else "blank"
        return kinds.tolist()

    def _decimal_mark(self, columns: Sequence[int]) -> str:
        """From cells that can be read only one way. If there are none, 1,234 is refused."""
        rows = self._judged[:: max(len(self._judged) * len(columns) // CELLS_JUDGED, 1)]
        dotted, with_commas = (self._grid.numbers(rows, columns, point) for point in ".,")
        is_whole = np.isfinite(dotted) & np.isfinite(with_commas)
        is_semicolon = self._grid.separator == ";"
        if not np.isinf(dotted).any() and not is_semicolon:
            return "."
        cells = self._cells(rows, columns, np.isinf(dotted) | np.isinf(with_commas))
        votes, doubtful = {".": 0, ",": 0}, []
        for cell in cells:
            readings = {point: parse_number(cell, point) for point in votes}
            possible = [point for point, number in readings.items() if math.isfinite(number)]
            if len(possible) == 1:
                votes[possible[0]] += 1
            elif possible and readings["."] != readings[","]:
                doubtful.append(cell)
        if any(votes.values()) or not doubtful:
            return max(votes, key=votes.__getitem__)
        mark = "," if "," in doubtful[0] else "."
        if not (np.abs(dotted[is_whole]) >= 10).any():
            return mark  # among thousands there would be smaller whole numbers too
        if self._grid.separator == "," or (mark == "." and not is_semicolon):
            return "."
        raise InputError(
            f"{self.name}: {doubtful[0]!r} may have a decimal mark or a thousands separator. "
            "Say which mark is the decimal one, with --decimal . or --decimal ,"
        )
