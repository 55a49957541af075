"""Finds the sequences in a table, which may have one column, a header and a title, or none."""

import re
from collections import Counter
from statistics import median

import numpy as np

from dpmix.arrays import Ints
from dpmix.errors import InputError
from dpmix.io.grid import NUMBER, Grid
from dpmix.io.names import TALLIES
from dpmix.sequences.alphabets import recognise
from dpmix.sequences.data import Sequences

TOP_ROWS = 30  # a header stands within so many rows that are no comments
SAMPLE_ROWS = 200
SEQUENCE_NAME = re.compile(
    r"((dna|rna|protein|peptide|aa|nt|aligned)[ _.-]?)?(sequence|seq)s?|peptides?|epitopes?",
    re.IGNORECASE,
)
ID_NAME = re.compile(
    r"((sequence|seq|peptide)[ _.-]?)?(id|name|identifier|accession)", re.IGNORECASE
)
LETTERS = re.compile(r"[-.~*?]*[A-Za-z][-A-Za-z.~*?]*")
ABSENT = {"NA", "N/A", "#N/A", "NaN", "nan"}


def from_table(grid: Grid, column: str | None) -> Sequences:
    marked = grid.is_marked()
    rows: Ints = np.flatnonzero(~marked)
    if not len(rows):
        return Sequences([])
    width = int(median(grid.widths[rows[-SAMPLE_ROWS:]].tolist()) + 0.5)
    top, place = _named_header(grid, rows[:TOP_ROWS][-1], column, width)
    if place is None:
        place = _by_content(grid, rows[len(rows) // 2 :][-SAMPLE_ROWS:], width)
        top = _unnamed_header(grid, rows, place)
    header = [] if top < 0 else _header(grid, top, width)
    if place or width > 1:  # an ID may start as a comment does
        for row in np.flatnonzero(marked & (grid.widths == width) & (grid.separator != " ")):
            marked[row] = not (top >= 0 and LETTERS.fullmatch(grid.row(int(row))[place]))
    rows = np.flatnonzero(~marked & (np.arange(len(grid)) > top))
    width = max(width, len(header))
    if len(ragged := rows[grid.reaches[rows] > width]):
        raise InputError(
            f"{grid.name}, line {grid.line(ragged[0])}: {grid.reaches[ragged[0]]} cells, where "
            f"other rows have {width}. Remove a stray separator, or put the cell in quotes"
        )

    rows, notes = _without_margins(grid, rows, place)
    texts = grid.texts(rows, place)
    if not ABSENT.isdisjoint(texts) and median(map(len, texts)) > 3:
        texts = ["" if text in ABSENT else text for text in texts]
    others = {j: grid.texts(rows, j) for j in range(width) if j != place}
    others = {j: cells for j, cells in others.items() if any(cells)}
    titles = dict(enumerate(header))
    named = [j for j in others if ID_NAME.fullmatch(titles.get(j, ""))]
    distinct = (j for j, cells in others.items() if j == 0 or _could_be_ids(cells))
    id_column = named[0] if named else next(distinct, place)
    names = others.pop(id_column, None) or [str(number + 1) for number in range(len(rows))]
    annotations: dict[str, list[str]] = {}
    for j, cells in others.items():
        title = titles.get(j, "")
        annotations[title if title and title not in annotations else f"column_{j + 1}"] = cells
    if top >= 0:
        notes.append(f"They stand below {titles.get(place, '')!r}, from line {grid.line(top) + 1}.")
    return Sequences(texts, names, annotations, notes)


def _without_margins(grid: Grid, rows: Ints, place: int) -> tuple[Ints, list[str]]:
    """Less a row of units under the header, and a total or a remark under the table."""
    if len(rows) < 3 or grid.reaches[rows[1]] < 2:
        return rows, []
    first, last = ([*grid.row(row), *[""] * place] for row in rows[[0, -1]])
    is_units = not first[0] and not LETTERS.fullmatch(first[place]) and grid.row(rows[1])[0] != ""
    is_remark = grid.widths[rows[-1]] == 1 and not re.fullmatch(r"[\w.|:-]+", last[0])
    is_total = TALLIES.fullmatch(last[0]) and (place == 0 or not LETTERS.fullmatch(last[place]))
    is_margin = np.zeros(len(rows), dtype=bool)
    is_margin[[0, -1]] = is_units and not any(map(NUMBER.fullmatch, first)), is_remark or is_total
    notes = [f"Line {grid.line(row)} holds no sequence." for row in rows[is_margin]]
    return rows[~is_margin], notes


def _could_be_ids(cells: list[str]) -> bool:
    return not NUMBER.fullmatch(cells[0]) and len(set(cells)) == len(cells)


def _header(grid: Grid, row: int, width: int) -> list[str]:
    cells = grid.row(row)
    cells[0] = cells[0].lstrip("# ")
    return [""] * (len(cells) == width - 1) + cells  # R gives its row names no heading


def _named_header(grid: Grid, last: int, column: str | None, width: int) -> tuple[int, int | None]:
    """The lowest of the top rows that names a column of sequences, and that column."""
    for row in range(last, -1, -1):
        if grid.widths[row] < width - 1 or grid.reaches[row] > 2 * width + 1:
            continue
        cells = _header(grid, row, width)
        places = [
            j
            for j, cell in enumerate(cells)
            if (cell.lower() == column.lower() if column else SEQUENCE_NAME.fullmatch(cell))
        ]
        if len(places) > 1:
            raise _ambiguous(grid, [repr(cells[j]) for j in places])
        if places and (column or not _names_again(grid, row, places[0])):
            return row, places[0]
    if column and column.isdecimal() and 0 < int(column) <= width:
        rows = np.flatnonzero(~grid.is_marked())
        return _unnamed_header(grid, rows, int(column) - 1), int(column) - 1
    if column:
        raise InputError(f"{grid.name} has no column {column!r}: give its heading or its number")
    return -1, None


def _names_again(grid: Grid, row: int, place: int) -> bool:
    """Whether a cell such as "peptide" is one of many in a column of kinds, and so no heading."""
    near = np.arange(max(0, row - TOP_ROWS), min(len(grid), row + TOP_ROWS))
    cells = grid.texts(near, place)
    return cells.count(cells[row - near[0]]) > 2


def _by_content(grid: Grid, rows: Ints, width: int) -> int:
    """The one column of letters, or the one whose cells are by far the longest."""
    columns = {j: list(filter(None, grid.texts(rows, j))) for j in range(width)}
    columns = {j: cells for j, cells in columns.items() if cells}
    if len(columns) == 1:
        return next(iter(columns))
    lengths = {
        j: median(map(len, cells))
        for j, cells in columns.items()
        if sum(bool(LETTERS.fullmatch(cell)) for cell in cells) >= 0.8 * len(cells)
    }
    if not lengths:
        raise InputError(f"{grid.name} has no column of letters: name the sequences' with --column")
    varied = {j: length for j, length in lengths.items() if len(set(columns[j])) > 1} or lengths
    longest = [j for j, length in varied.items() if 2 * length > max(varied.values())]
    if len(longest) > 1:
        raise _ambiguous(grid, [f"{j + 1} ({columns[j][0]:.20})" for j in longest])
    return longest[0]


def _unnamed_header(grid: Grid, rows: Ints, place: int) -> int:
    """The last of the leading rows that cannot be sequences like those below; -1 if none.

    A sequence with one mistake is not taken for a title: it is kept, and reported later.
    """
    body = list(filter(None, grid.texts(rows[len(rows) // 2 :][-SAMPLE_ROWS:], place)))
    letters, lengths = "".join(body), set(map(len, body))
    alphabet, top = recognise(Counter(letters)), -1
    body_has_digits = all(_has_digits(grid, row) for row in rows[-TOP_ROWS:][1:].tolist())
    leading = rows[: min(TOP_ROWS, len(rows) // 2)]
    for row, cell in zip(leading.tolist(), grid.texts(leading, place), strict=True):
        n_foreign = sum(alphabet.meaning(character) is None for character in cell)
        is_prose = n_foreign > 0 or (letters.isupper() and not cell.isupper())
        is_titled = grid.filled[row] > 1 and not _has_digits(grid, row) and body_has_digits
        is_word = n_foreign > 1 and not cell.isupper()
        if not (
            is_word
            or ((is_prose or (is_titled and len(lengths) == 1)) and len(cell) not in lengths)
        ):
            break
        top = row
        if grid.filled[row] > 1 and grid.reaches[row] == grid.reaches[rows[-1]]:
            break  # the header itself, where all before were titles
    return top


def _has_digits(grid: Grid, row: int) -> bool:
    return any(map(str.isdigit, "".join(grid.row(row))))


def _ambiguous(grid: Grid, columns: list[str]) -> InputError:
    return InputError(
        f"{grid.name}: the sequences could be in column {' or '.join(columns)}. "
        "Choose with --column"
    )
