"""Rows and named columns of CSV, TSV and xlsx files. Every cell stays text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from chatdemo.corpus.formats.columns import find_columns
from chatdemo.corpus.formats.document import Document
from chatdemo.corpus.formats.workbooks import sheets

SAMPLE = 200  # rows from which a table's shape is judged
_TITLE_ROWS = 10  # how far down a header may stand
_NEVER_SAID = re.compile(r"[A-Za-z]{4,}|消息|候选(回复)?")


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


def read_rows(document: Document, kind: str | None = None) -> dict[str, Iterator[Row]]:
    """By sheet. `kind` is csv, tsv or xlsx; by default the suffix."""
    if document.suffix == ".xls":
        raise document.error("is in Excel's old format. Save it as .xlsx or CSV.")
    if (kind := kind or document.suffix[1:]) in ("xlsx", "xlsm"):
        return {
            name: _from_first_column(row for line, cells in rows for row in _row(line, cells))
            for name, rows in sheets(document).items()
        }
    lines = [line for _, line in document.lines()]
    return {"": _split(lines, _delimiter(lines, kind == "csv"), multiline=kind in ("csv", "tsv"))}


def read_tables(document: Document, kind: str | None = None) -> list[Table]:
    """Where some sheets have a header, the rows of the others are marked as faulty. A lone row is a note."""
    tables = {
        name: _with_header(document, rows, in_sheet=bool(name))
        for name, rows in read_rows(document, kind).items()
    }
    if not any(table.columns for table in tables.values()):
        return list(tables.values())
    return [table if table.columns else _left_out(name, table) for name, table in tables.items()]


def _left_out(name: str, table: Table) -> Table:
    top = list(islice(table.rows, 2))
    fault = f"the sheet {name} is left out: unlike another, it has no header"
    return Table({"message": 0, "reply": 1}, iter([Row(top[0].line, [], fault)] if len(top) > 1 else []))


def has_header(document: Document) -> bool:
    """Whether a text file starts with a header of two or more known columns."""
    return _header_delimiter([line for _, line in islice(document.lines(), SAMPLE)], least=2) is not None


def _header_delimiter(lines: Sequence[str], least: int) -> str | None:
    for delimiter in "\t,;，":
        for row in islice(_split(lines[:SAMPLE], delimiter), 1 if delimiter == "，" else _TITLE_ROWS):
            if len(row.cells) > 1 and len(find_columns(row.cells)) >= least:
                return delimiter
    return None


def _delimiter(lines: Sequence[str], is_csv: bool) -> str:
    """The header's; else, in a CSV, the one that splits most rows alike; else a tab."""
    if found := _header_delimiter(lines, least=2):
        return found
    if not is_csv:
        return "\t"

    def regularity(delimiter: str) -> int:
        widths = Counter(len(row.cells) for row in _split(lines[:SAMPLE], delimiter) if len(row.cells) > 1)
        return max(widths.values(), default=0)

    best = max("\t,;", key=regularity)
    return best if 2 * regularity(best) > sum(bool(line.strip(",;\t ")) for line in lines[:SAMPLE]) else ","


def _split(lines: Sequence[str], delimiter: str, multiline: bool = True) -> Iterator[Row]:
    """A quotation that never closes spoils its own line alone. Between tabs, a stray quote is just text."""
    start = 1 if lines and re.fullmatch("sep=.", lines[0].strip()) else 0  # Excel's hint
    while start < len(lines):
        first = start
        rest = (lines[i] + "\n" for i in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                if first + reader.line_num > start + 1 and (not multiline or "\t" in "".join(cells)):
                    raise csv.Error("two stray quotes have swallowed the rows between them")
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


def _from_first_column(rows: Iterator[Row]) -> Iterator[Row]:
    """Without the empty columns at a sheet's left."""
    top = list(islice(rows, SAMPLE))
    margin = min((next(i for i, cell in enumerate(row.cells) if cell) for row in top), default=0)
    return (row._replace(cells=row.cells[margin:] or [""]) for row in chain(top, rows))


def _with_header(document: Document, rows: Iterator[Row], in_sheet: bool) -> Table:
    top = list(islice(rows, _TITLE_ROWS))
    for i, row in enumerate(top):
        if _is_header(row, top[:i], document):
            places = find_columns(row.cells)
            if twice := [column for column, found in places.items() if len(found) > 1]:
                raise document.error(f"two columns could be the {twice[0]}. Rename or remove one.", row.line)
            body: Iterator[Row] = (
                below
                for below in chain(top[i + 1 :], rows)
                if below.cells != row.cells or len(row.cells) == 1
            )
            if not in_sheet:
                body = (_within(below, len(row.cells)) for below in body)
            return Table({column: found[0] for column, found in places.items()}, body, top[:i])
    return Table({}, chain(top, rows))


def _is_header(row: Row, above: Sequence[Row], document: Document) -> bool:
    """问题 and 回复 are also things that people say, so a single name needs more to count."""
    places = find_columns(row.cells)
    under_title = all(len(list(filter(None, other.cells))) < max(len(row.cells), 2) for other in above)
    if len(places) != 1:
        return len(places) > 1 and (under_title or len(above) < 4)
    name = row.cells[next(iter(places.values()))[0]]
    if len(row.cells) == 1:
        return not above or (under_title and document.suffix != ".txt" and bool(_NEVER_SAID.fullmatch(name)))
    return under_title and len(name) > 1


def _within(row: Row, width: int) -> Row:
    if len(row.cells) <= width or row.fault:
        return row
    return row._replace(fault="the row has more cells than the header; quote text that holds the separator")
