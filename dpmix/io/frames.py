"""pandas and polars frames, and AnnData, as tables. None of those libraries is imported."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dpmix.arrays import Floats
from dpmix.errors import InputError
from dpmix.io.file_table import ROWS_JUDGED, parse_number
from dpmix.io.table import Table
from dpmix.limits import check_memory


class ColumnTable(Table):
    def __init__(self, name: str, columns: Sequence[tuple[str, np.ndarray]]) -> None:
        if not columns or len(columns[0][1]) == 0:
            raise InputError(f"{name} is empty")
        self.name, self.notes = name, []
        self.names = [label.strip() for label, _ in columns]
        self._columns = [column for _, column in columns]
        self.n_rows = len(self._columns[0])

    def place(self, row: int) -> str:
        return f"row {row}"

    def texts(self, column: int) -> list[str]:
        return list(map(_text, self._columns[column].tolist()))

    def kinds(self) -> list[str]:
        kinds = []
        for column in self._columns:
            if column.dtype.kind in "iufc":
                kinds.append("blank" if np.isnan(column).all() else "number")
                continue
            found = _floats(column[:: max(self.n_rows // ROWS_JUDGED, 1)])
            n_numbers, n_texts = np.isfinite(found).sum(), np.isinf(found).sum()
            kinds.append("text" if n_texts > n_numbers else "number" if n_numbers else "blank")
        return kinds

    def numbers(self, columns: Sequence[int]) -> Floats:
        values = np.array([_floats(self._columns[column]) for column in columns]).T
        if np.isinf(values).any():
            row, place = np.argwhere(np.isinf(values))[0]
            raise self.not_a_number(row, columns[place], str(self._columns[columns[place]][row]))
        return values


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return "" if cell is None else str(cell).strip()


def _floats(column: np.ndarray) -> Floats:
    if column.dtype.kind in "iuf":
        return column.astype(float, copy=False)
    return np.array([parse_number(_text(cell), ".") for cell in column.tolist()])


def frame_table(frame: Any, name: str = "the frame") -> Table:
    if hasattr(frame, "get_columns"):
        return ColumnTable(name, [(c.name, c.to_numpy()) for c in frame.get_columns()])
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise InputError(
            f"a table is a path, a pandas or polars frame, or AnnData, not {type(frame).__name__}; "
            "give an array to `fit` itself"
        )
    levels = frame.columns.names
    columns = [(_label(label, levels), column.to_numpy()) for label, column in frame.items()]
    return ColumnTable(name, _index_columns(frame) + columns)


def anndata_tables(data: Any) -> tuple[Table, Table]:
    """The variables by the observations, and `obs` as a sample sheet."""
    if data.X is None:
        raise InputError("the AnnData has no X: put the layer to cluster there")
    check_memory(32 * data.n_obs * data.n_vars, "reading the AnnData")
    matrix = data.X.toarray() if hasattr(data.X, "toarray") else np.asarray(data.X)
    remarks = [(str(name), column.to_numpy()) for name, column in data.var.items()]
    columns = [
        ("id", data.var_names.to_numpy()),
        *((name, column) for name, column in remarks if column.dtype.kind == "O"),
        *zip(map(str, data.obs_names), matrix, strict=True),
    ]
    return ColumnTable("the AnnData", columns), frame_table(data.obs, "the AnnData's obs")


def _index_columns(frame: Any) -> list[tuple[str, np.ndarray]]:
    levels = map(frame.index.get_level_values, range(frame.index.nlevels))
    return [(_text(level.name), level.to_numpy()) for level in levels]


def _label(label: Any, levels: Sequence[Any]) -> str:
    """Under a MultiIndex, a number takes the name of its level: "time0 replicate1"."""
    if not isinstance(label, tuple) or len(label) != len(levels):
        return _text(label)
    parts = zip(map(_text, levels), map(_text, label), strict=True)
    return " ".join(level + part if part[:1].isdigit() else part for level, part in parts)
