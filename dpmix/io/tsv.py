"""Writes tables whose text stays text in a spreadsheet."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from dpmix.io.text import FilePath

ROWS_AT_ONCE = 8192
# A lone sign or a plain number is harmless. Leading apostrophes count, so that none is ambiguous.
FORMULA = re.compile(r"(?![-+]\d*(\.\d*)?\Z)'*\s*[-+=@]")
NEEDS_QUOTES = re.compile(r'[\t\n\r"]')
SUSPECT = re.compile(r'[\t\r"]|\n[-+=@\'\s]')


def as_cell(text: str) -> str:
    """An apostrophe goes before what a spreadsheet would run; quoting is that of CSV."""
    if FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def original_text(cell: str) -> str:
    """Undo the apostrophe of `as_cell`, in a cell that a CSV reader has unquoted."""
    return cell[1:] if cell[:1] == "'" and FORMULA.match(cell[1:]) else cell


def write_tsv(path: FilePath, columns: Mapping[str, Any], digits: int = 6) -> None:
    """Columns are lists of str, or arrays. NaN, and -1 among whole numbers, are written as NA."""
    n_rows = len(next(iter(columns.values())))
    with open(path, "w", encoding="utf-8", errors="replace", newline="") as file:
        file.write("\t".join(map(as_cell, columns)) + "\n")
        for start in range(0, n_rows, ROWS_AT_ONCE):
            chunk = [column[start : start + ROWS_AT_ONCE] for column in columns.values()]
            parts = []
            for kind, alike in groupby(chunk, _kind):
                if kind == "f":
                    parts.append(_float_cells(np.column_stack(list(alike)), digits))
                else:
                    parts += map(_whole_cells if kind in "iu" else _text_cells, alike)
            file.write("\n".join(map("\t".join, zip(*parts, strict=True))) + "\n")


def _kind(column: Any) -> str:
    return column.dtype.kind if isinstance(column, np.ndarray) else "U"


def _float_cells(block: np.ndarray, digits: int) -> list[str]:
    row = "\t".join([f"%.{digits}g"] * block.shape[1])
    text = "\n".join([row] * len(block)) % tuple(block.ravel().tolist())
    return text.replace("nan", "NA").split("\n")


def _whole_cells(column: np.ndarray) -> list[str]:
    return ["NA" if number == -1 else str(number) for number in column.tolist()]


def _text_cells(column: Sequence[Any]) -> list[str]:
    texts = list(map(str, column))
    joined = "\n" + "\n".join(filter(None, texts))
    is_plain = joined.count("\n") == len(texts) - texts.count("") and not SUSPECT.search(joined)
    return texts if is_plain else [text and as_cell(text) for text in texts]
