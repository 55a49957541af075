"""A spreadsheet's cells as tab-separated text, so that one parser reads every container."""

import csv
import io
import re
import zipfile
import zlib
from datetime import timedelta
from typing import Any

from dpmix.errors import InputError
from dpmix.io.text import check_size

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls
DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*>')
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
MOST_BLANK_CELLS = 20_000_000


def is_workbook(raw: bytes) -> bool:
    return raw.startswith(SIGNATURES)


def worksheet_text(raw: bytes, name: str, worksheet: str | None) -> tuple[str, list[str]]:
    """The named worksheet, or else the first of the largest; and a note if there was a choice."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_extent(raw, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        titles = book.sheet_names
        if worksheet is not None and worksheet not in titles:
            raise InputError(f"{name} has no worksheet {worksheet!r}: choose among {titles}")
        sheets = [
            book.get_sheet_by_name(title, load_merged_cells=False)
            for title in ([worksheet] if worksheet else titles)
        ]
        sheets = [sheet for sheet in sheets if sheet.height]
        if not sheets:
            raise InputError(f"{name} is empty: check that it was saved in full")
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        rows = sheet.to_python()
    except InputError:
        raise
    except (CalamineError, *ZIP_ERRORS) as error:
        raise InputError(
            f"{name} is not a readable workbook ({error}): unpack it, or save it as .xlsx or CSV"
        ) from None
    text = io.StringIO()
    text.write("\n" * (sheet.start or (0, 0))[0])  # so that lines are the worksheet's rows
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        map(_as_typed, row) for row in rows
    )
    note = f"{name} has {len(sheets)} worksheets: read {sheet.name!r} (--worksheet picks another)."
    return text.getvalue(), [note] * (len(sheets) > 1)


def _as_typed(cell: Any) -> Any:
    if type(cell) is float:
        return int(cell) if cell.is_integer() else cell
    return f"{cell.total_seconds() / 3600:.12g}h" if type(cell) is timedelta else cell


def _check_extent(raw: bytes, name: str) -> None:
    """Calamine allocates the whole rectangle around a worksheet's cells, and aborts if it fails."""
    if not raw.startswith(SIGNATURES[0]):
        return
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), name)
        for path in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(path) as part:
                stated = DIMENSION.findall(start := part.read(4096))
                if stated and _area(stated) < MOST_BLANK_CELLS:
                    continue
                cells = FILLED_CELL.findall(start + part.read())  # formatting may inflate that
            if cells and _area(cells) > MOST_BLANK_CELLS + 10 * len(cells):
                raise InputError(
                    f"{name} has a nearly empty worksheet that spans {_area(cells):,} cells: "
                    "delete the stray cells far from the table (Ctrl-End finds them)"
                )


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    """From A1 to the furthest of these cells, each a column's letters and a row."""
    letters = max({column for column, _ in cells}, key=lambda column: (len(column), column))
    width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
    return width * max(int(row) for _, row in cells)
