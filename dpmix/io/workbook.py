"""A spreadsheet's cells as tab-separated text, so that one parser reads every container."""

import csv
import io

from dpmix.errors import InputError

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls


def is_workbook(raw: bytes) -> bool:
    return raw.startswith(SIGNATURES)


def worksheet_text(raw: bytes, name: str, worksheet: str | None) -> tuple[str, list[str]]:
    """The named worksheet, or else the first of the largest; and a note if there was a choice."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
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
    except CalamineError as error:
        raise InputError(
            f"{name} is not a readable workbook ({error}): unpack it, or save it as .xlsx or CSV"
        ) from None
    text = io.StringIO()
    text.write("\n" * (sheet.start or (0, 0))[0])  # so that lines are the worksheet's rows
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        [int(cell) if type(cell) is float and cell.is_integer() else cell for cell in row]
        for row in rows
    )
    note = f"{name} has {len(sheets)} worksheets: read {sheet.name!r} (--worksheet picks another)."
    return text.getvalue(), [note] * (len(sheets) > 1)
