"""Rows and named columns of CSV, TSV and xlsx files. Every cell stays text."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import openpyxl

from chatdemo.corpus.formats.document import Document
from chatdemo.errors import FileError
from chatdemo.text.normalise import gist, normalise

_NAMES = {
    "message": "message post query question prompt input context source src user instruction utterance "
    "text q 消息 信息 问题 问 提问 问句 输入 上文 上句 用户 帖子 用户消息 文本 句子",
    "reply": "reply response answer output target tgt assistant bot reference completion candidate a "
    "回复 回答 答案 答 答句 输出 下文 下句 助手 机器人 参考 参考回复 参考答案 候选 候选回复 回应 回覆",
    "message_emotion": "messageemotion postemotion 消息情绪 消息情感",
    "reply_emotion": "replyemotion responseemotion emotion 回复情绪 回复情感 情绪 情感",
}
_COLUMN = {name: column for column, names in _NAMES.items() for name in names.split()}
_COLUMN |= {"messages": "message", "questions": "message", "replies": "reply", "candidates": "reply"}
_TITLE_ROWS = 10  # how far down a header may stand
_SAMPLE = 200
_MAX_COLUMNS, _MAX_SHEET_ROWS = 256, 1_048_576


class Row(NamedTuple):
    line: int
    cells: list[str]
    fault: str = ""  # why the cells cannot be trusted


class Table(NamedTuple):
    columns: dict[str, int]  # where the header puts each known column; empty without a header
    rows: Iterator[Row]  # below the header, without empty ones
    title: Sequence[Row] = ()  # above the header

    def cell(self, row: Row, column: str) -> str:
        place = self.columns.get(column)
        return row.cells[place] if place is not None and place < len(row.cells) else ""


def column_of(name: str) -> str | None:
    return _COLUMN.get(gist(normalise(name))) if len(name) < 30 else None


def read_tables(document: Document, workbook: bool | None = None) -> list[Table]:
    """A text file's one table. Of a workbook, the sheets with a header, or else all of them."""
    if document.suffix == ".xls":
        raise document.error("is in Excel's old format. Save it as .xlsx or CSV.")
    if document.suffix in (".xlsx", ".xlsm") if workbook is None else workbook:
        tables = [_with_header(document, rows) for rows in _sheets(document)]
        return [table for table in tables if table.columns] or tables
    lines = [line for _, line in document.lines()]
    return [_with_header(document, _split(lines, _delimiter(document, lines)))]


def has_header(document: Document) -> bool:
    """Whether a text file starts with a header of two or more known columns."""
    lines = [line for _, line in islice(document.lines(), _SAMPLE)]
    return _header_delimiter(lines) is not None


def _header_delimiter(lines: Sequence[str], least: int = 2) -> str | None:
    for delimiter in "\t,;，":
        for row in islice(_split(lines[:_SAMPLE], delimiter), _TITLE_ROWS):
            if len(row.cells) > 1 and len(set(map(column_of, row.cells)) - {None}) >= least:
                return delimiter
    return None


def _delimiter(document: Document, lines: Sequence[str]) -> str:
    """The header's; else, in a .csv, the one that splits most rows alike; else a tab."""
    is_csv = document.suffix == ".csv"
    if found := _header_delimiter(lines) or (is_csv and _header_delimiter(lines, least=1)):
        return found

    def regularity(delimiter: str) -> int:
        widths = Counter(len(row.cells) for row in _split(lines[:_SAMPLE], delimiter) if len(row.cells) > 1)
        return max(widths.values(), default=0)

    if not is_csv:
        return "\t"
    best = max("\t,;", key=regularity)
    return best if 2 * regularity(best) > sum(map(bool, lines[:_SAMPLE])) else ","


def _split(lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    """A broken quotation spoils its own line and no other. Between tabs, a stray quote is just text."""
    start = 1 if lines and re.fullmatch("sep=.", lines[0].strip()) else 0  # Excel's hint
    while start < len(lines):
        first = start
        rest = (lines[i] + "\n" for i in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                yield from _row(start + 1, cells)
                start = first + reader.line_num
        except csv.Error:
            fault = "" if delimiter == "\t" else "a quotation mark is not closed, or text follows it"
            yield from _row(start + 1, lines[start].split(delimiter), fault)
            start += 1


def _row(line: int, cells: Iterable[str], fault: str = "") -> Iterator[Row]:
    """The row without padding or empty cells at its end, unless nothing is left."""
    kept = [cell.strip() for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    if kept:
        yield Row(line, kept, fault)


def _with_header(document: Document, rows: Iterator[Row]) -> Table:
    top = list(islice(rows, _TITLE_ROWS))
    for i, row in enumerate(top):
        named = [(column, place) for place, cell in enumerate(row.cells) if (column := column_of(cell))]
        # Below the first row, only a title may stand above a header: 问题 can also be somebody's message.
        below_title = all(len(list(filter(None, above.cells))) < max(len(row.cells), 2) for above in top[:i])
        alone = len(row.cells) == 1 and i > 0 and (document.suffix == ".txt" or i > 2)
        unsure = len(row.cells) == len(named) + 1 == 2 and len(row.cells[named[0][1]]) == 1
        if named and (len(named) > 1 or (below_title and not alone and not unsure)):
            columns = dict(named)
            if len(columns) < len(named):
                twice = Counter(column for column, _ in named).most_common(1)[0][0]
                raise document.error(f"two columns could be the {twice}. Rename or remove one.", row.line)
            body = (below for below in chain(top[i + 1 :], rows) if below.cells != row.cells)
            return Table(columns, (_within(below, len(row.cells)) for below in body), top[:i])
    return Table({}, chain(top, rows))


def _within(row: Row, width: int) -> Row:
    if len(row.cells) <= width or row.fault:
        return row
    return row._replace(fault="the row has more cells than the header; quote text that holds the separator")


def _sheets(document: Document) -> Iterator[Iterator[Row]]:
    content = io.BytesIO(document.read_bytes())
    try:
        document.check_unpacked(sum(part.file_size for part in zipfile.ZipFile(content).infolist()))
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
    except FileError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML parsers raise
        raise document.error("is cut off, locked with a password or not an xlsx workbook.") from error
    return (_sheet_rows(document, sheet) for sheet in book.worksheets if sheet.sheet_state == "visible")


def _sheet_rows(document: Document, sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # many programs write wrong ones
    try:
        for line, cells in enumerate(islice(sheet.iter_rows(), _MAX_SHEET_ROWS), 1):
            yield from _row(line, map(_shown, cells[:_MAX_COLUMNS]))
    except Exception as error:
        raise document.error(f"its sheet {sheet.title} is damaged.") from error


def _shown(cell: Any) -> str:
    """As a spreadsheet shows it."""
    match cell.value:
        case None:
            return ""
        case bool(truth):
            return str(truth).upper()
        case int(number) | float(number):
            padding = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
            return f"{number:.15g}".zfill(padding)
        case str(text):
            return text.replace("_x000D_", "")  # how Excel writes the CR of a line break
        case moment:
            return str(moment).removesuffix(" 00:00:00")
