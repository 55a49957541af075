"""A file as rows of cells, whatever its container and separator."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from dpmix._kernels import cells
from dpmix.arrays import Bools, Floats, Ints
from dpmix.errors import InputError
from dpmix.io.text import FilePath, decode, read_bytes
from dpmix.io.workbook import is_workbook, worksheet_text
from dpmix.limits import MOST_COLUMNS, check_limit, check_memory

COMMENT_MARKS = "#!"
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
TELLING_LINE = re.compile(rf'^(?!"?[{COMMENT_MARKS}])(?=.*\w)(.{{1,1000}})', re.MULTILINE)


class Grid:
    """Rows may differ in width. Blank rows are dropped; comment and title rows are not."""

    def __init__(self, text: str, name: str, separator: str = "", notes: Sequence[str] = ()):
        self.name, self.notes = name, list(notes)
        self.separator = separator or find_separator(text)
        self._data = text.encode(errors="replace")
        if len(self._data) > 2**27:
            n_bytes = 100 * self._data.count(b"\n") + 3 * len(self._data)
            check_memory(n_bytes, f"reading {name}", "use a smaller file")
        self._ends, rows = cells.split(self._data, ord(self.separator))
        kept = np.flatnonzero(rows[:-1, 3])
        if len(kept) == 0:
            raise InputError(f"{name} is empty: check that it was saved or copied in full")
        self._firsts, self._starts, self.reaches, self.filled = rows[kept].T
        """For each row, the cells up to its last that is not blank, and how many are not blank."""
        self.widths = self.reaches if self.separator == " " else np.diff(rows[:, 0])[kept]
        check_limit(int(self.widths.max()), MOST_COLUMNS, f"columns in {name}")

    def __len__(self) -> int:
        return len(self._firsts)

    def line(self, row: int) -> int:
        """The row's line in the file, from 1."""
        return 1 + self._data.count(b"\n", 0, self._starts[row])

    def row(self, row: int) -> list[str]:
        return self._texts(self._firsts[row] + np.arange(self.widths[row]))

    def texts(self, rows: Ints, columns: Ints | int) -> list[str]:
        """One cell of each row; "" where the row is too short."""
        is_there = columns < self.widths[rows]
        return self._texts(np.where(is_there, self._firsts[rows] + columns, -1))

    def numbers(self, rows: Ints, columns: Sequence[int], point: str) -> Floats:
        """NaN for a blank cell or NA, and infinity for any other that is not a plain number."""
        wanted = np.array(columns, dtype=np.int64)
        firsts, widths = self._firsts[rows], self.widths[rows]
        return cells.numbers(self._data, self._ends, firsts, widths, wanted, ord(point))

    def is_marked(self) -> Bools:
        """Which rows start as a comment does."""
        data = np.frombuffer(self._data, np.uint8)
        quoted = data[self._starts] == ord('"')
        first = data[np.minimum(self._starts + quoted, len(data) - 1)]
        return np.isin(first, list(COMMENT_MARKS.encode()))

    def _texts(self, numbers: Ints) -> list[str]:
        data, starts, ends = self._data, self._ends[numbers] + 1, self._ends[numbers + 1].clip(0)
        spans = zip(starts.tolist(), ends.tolist(), strict=True)
        found = [data[start:end].decode().strip() for start, end in spans]
        return [_unquoted(cell) if cell[:1] == '"' else cell for cell in found]


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[-1] != '"':
        return cell
    inner = cell[1:-1]
    # R's write.table escapes a quote with a backslash; all others double it.
    return (inner.replace('\\"', '"') if '\\"' in inner else inner.replace('""', '"')).strip()


def find_separator(text: str) -> str:
    """A tab if most lines have one; else whichever mark gives the most numbers and even rows."""
    lines = [match[1] for match in islice(TELLING_LINE.finditer(text), 40)]
    scores: dict[str, tuple[int, int]] = {}
    for mark in "\t,;| ":
        rows = [next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in lines]
        rows = [row for row in rows if len(row) > 1]
        if 2 * len(rows) < max(len(lines), 1):
            continue
        if mark == "\t":
            return mark
        n_numbers = sum(bool(NUMBER.fullmatch(cell.strip())) for row in rows for cell in row)
        if mark != " " or not scores or 2 * n_numbers > sum(map(len, rows)):
            scores[mark] = n_numbers, max(Counter(map(len, rows)).values())
    return max(scores, key=scores.__getitem__, default="\t")


def read_grid(path: FilePath, worksheet: str | None = None) -> Grid:
    """Read delimited text or a workbook, gzipped or not."""
    raw, name = read_bytes(path), str(path)
    if is_workbook(raw):
        text, notes = worksheet_text(raw, name, worksheet)
        return Grid(text, name, "\t", notes)
    return Grid(decode(raw, name), name)
