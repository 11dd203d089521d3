"""Dialogues that stand in rows."""

from itertools import chain, groupby, islice

from chatdemo.corpus.formats.document import Document
from chatdemo.corpus.formats.samples import Dropped, Found, Sample, emotion_id
from chatdemo.corpus.formats.tables import SAMPLE, Row, Table, read_rows, read_tables

_ROLES = ("user", "assistant", "system", "human", "gpt", "bot")


def pairs(document: Document, kind: str) -> Found:
    """A message and its reply in each row, and perhaps their emotions, or a label of 0 for a wrong reply."""
    for table in read_tables(document, kind):
        if table.columns and (
            missing := [name for name in ("message", "reply") if name not in table.columns]
        ):
            raise document.error(
                f"the header has no {missing[0]} column. Name two columns message and reply."
            )
        yield from (Dropped(row.line, "a title above the header", by_rule=True) for row in table.title)
        yield from _pairs(document, table if table.columns else _two_columns(document, table))


def _two_columns(document: Document, table: Table) -> Table:
    top = list(islice(table.rows, SAMPLE))
    wide = [row for row in top if len(row.cells) > 2]
    if 10 * len(wide) > len(top):
        raise document.error(
            f"has {len(wide[0].cells)} columns and no header. Name two columns message and reply, "
            "or give --format turns if every cell is a turn.",
            wide[0].line,
        )
    if _names_or_numbers(top):
        raise document.error(
            "its first column holds numbers or speakers, not messages. Name two columns message and reply.",
            top[0].line,
        )
    fault = "the row has more than two cells; quote text that holds the separator"
    rows = (row._replace(fault=fault) if len(row.cells) > 2 else row for row in chain(top, table.rows))
    return Table({"message": 0, "reply": 1}, rows)


def _names_or_numbers(rows: list[Row]) -> bool:
    firsts = [row.cells[0].lower() for row in rows[1:]]
    taking_turns = len(list(groupby(firsts))) > 3 * len(set(firsts)) > 0 and len(set(firsts)) <= 4
    return taking_turns or (len(firsts) > 1 and all(cell.isdigit() or cell in _ROLES for cell in firsts))


def _pairs(document: Document, table: Table) -> Found:
    for row in table.rows:
        turns = table.cell(row, "message"), table.cell(row, "reply")
        if row.fault or not all(turns):
            yield Dropped(row.line, row.fault or f"the {'reply' if turns[0] else 'message'} is empty")
        else:
            labels = table.cell(row, "message_emotion"), table.cell(row, "reply_emotion")
            emotions = tuple(emotion_id(document, row.line, label) for label in labels)
            yield Sample(row.line, turns, emotions, label=table.cell(row, "label"))


def turns(document: Document) -> Found:
    """A dialogue in each row, a turn in each cell."""
    for rows in read_rows(document).values():
        for row in rows:
            yield (
                Dropped(row.line, row.fault)
                if row.fault
                else Sample(row.line, tuple(filter(None, row.cells)))
            )


def labelled_responses(document: Document) -> Found:
    """Douban and Ubuntu: `label TAB turns TAB response`."""
    for number, line in document.lines():
        if line.strip():
            label, *texts = (cell.strip() for cell in line.strip().split("\t"))
            if label not in ("0", "1"):
                raise document.error(f"the label must be 0 or 1, not {label[:20]!r}.", number)
            yield Sample(number, tuple(filter(None, texts)), fits=label == "1")
