"""An xlsx workbook's cells, as the text that a spreadsheet shows."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

import openpyxl

from chatdemo.corpus.formats.document import MAX_UPLOAD_LINES, Document
from chatdemo.errors import FileError

_MAX_COLUMNS, _MAX_ROWS = 64, 1_048_576


def sheets(document: Document) -> dict[str, Iterator[tuple[int, list[str]]]]:
    """Each visible sheet's numbered rows."""
    content = io.BytesIO(document.read_bytes())
    try:
        document.check_unpacked(sum(part.file_size for part in zipfile.ZipFile(content).infolist()))
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
    except FileError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise document.error("is cut off, locked with a password or not an xlsx workbook.") from error
    return {
        sheet.title: _rows(document, sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"
    }


def _rows(document: Document, sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # many programs write wrong ones
    rows = sheet.iter_rows(max_col=_MAX_COLUMNS)
    try:
        for line, cells in zip(
            range(1, 1 + (MAX_UPLOAD_LINES if document.upload else _MAX_ROWS)), rows, strict=False
        ):
            if any(cell.value is not None for cell in cells):
                yield line, [_shown(cell) for cell in cells]
    except Exception as error:
        raise document.error(f"its sheet {sheet.title} is damaged.") from error


def _shown(cell: Any) -> str:
    """An error such as #N/A is an empty cell, and a date is in ISO form."""
    match None if cell.data_type == "e" else cell.value:
        case None:
            return ""
        case bool(truth):
            return str(truth).upper()
        case int(number) | float(number) if cell.number_format.endswith("%"):
            return f"{100 * number:.12g}%"
        case int(number) | float(number):
            padding = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
            return f"{number:.15g}".zfill(padding)
        case str(text):
            return text.replace("_x000D_", "")  # how Excel writes the CR of a line break
        case moment:
            return str(moment).removesuffix(" 00:00:00")
