"""Writing tables that Excel opens properly, and in which text stays text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.styles import Font

from chatdemo.errors import InputError
from chatdemo.files import write_atomically

Sheet = Sequence[Sequence[str | float]]  # the header, then the rows

_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_MAX_WIDTH = 50
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"{path} must end in .xlsx or .csv.")
    if path.exists():
        raise InputError(f"{path} exists. Move it away, or choose another --out.")


def save_sheets(path: Path, sheets: Mapping[str, Sheet]) -> None:
    """A CSV file holds the first sheet alone."""
    if path.suffix.lower() == ".csv":
        # Excel needs the BOM to read UTF-8.
        write_atomically(path, csv_text(next(iter(sheets.values()))).encode("utf-8-sig"))
    else:
        write_atomically(path, xlsx_bytes(sheets))


def csv_text(sheet: Sheet) -> str:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [
            f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
            for cell in row
        ]
        for row in sheet
    )
    return text.getvalue()


def xlsx_bytes(sheets: Mapping[str, Sheet]) -> bytes:
    book = Workbook()
    book.remove(book.worksheets[0])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for y, row in enumerate(rows, 1):
            for x, value in enumerate(row, 1):
                cell = sheet.cell(y, x, _NOT_IN_XML.sub("", value) if isinstance(value, str) else value)
                if isinstance(value, str):
                    cell.data_type, cell.quotePrefix = "s", True
        for heading, column in zip(sheet[1], zip(*rows, strict=True), strict=True):
            heading.font = Font(bold=True)
            longest = max(
                len(str(value).encode("gb18030")) for value in column
            )  # a Chinese character is two wide
            sheet.column_dimensions[heading.column_letter].width = min(longest + 2, _MAX_WIDTH)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
