"""The everyday set: model-written messages, replies and dialogues, packaged beside this file."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from chatdemo.corpus.pool_file import PoolEntry
from chatdemo.corpus.readers import Dialogue, lines
from chatdemo.corpus.splits import SPLITS
from chatdemo.emotions import EMOTIONS, OTHER
from chatdemo.errors import TrainingError
from chatdemo.text.normalise import gist, normalise

FOLDER = Path(__file__).parent
_COLUMNS = ["situation", "mood", "message_1", "message_2", "message_3", *EMOTIONS]


@dataclass(frozen=True)
class Row:
    situation: str
    mood: int  # the emotion of the message
    messages: tuple[str, ...]  # wordings of one message
    replies: tuple[str, ...]  # by emotion id


@dataclass(frozen=True)
class EverydaySet:
    """Both are keyed by split."""

    rows: dict[str, list[Row]]
    dialogues: dict[str, list[Dialogue]]


def read_rows(path: Path) -> Iterator[Row]:
    records = (line.split("\t") for line in lines(path))
    if next(records, None) != _COLUMNS:
        raise TrainingError(f"{path}: the header must be {' '.join(_COLUMNS)}, separated by tabs.")
    for record in records:
        texts = tuple(map(normalise, record[2:]))
        if len(record) != len(_COLUMNS) or record[1] not in EMOTIONS or not all(texts):
            raise TrainingError(
                f"{path}: the row {' '.join(record[:3])!r} needs {len(_COLUMNS)} filled fields "
                f"and a mood out of {', '.join(EMOTIONS)}."
            )
        yield Row(record[0], EMOTIONS.index(record[1]), texts[:3], texts[3:])


def read_dialogues(path: Path) -> Iterator[Dialogue]:
    """A line is a situation, then the turns: the visitor's first, the bot's second, and so on."""
    return (tuple(map(normalise, line.split("\t")[1:])) for line in lines(path))


def split_of(text: str) -> str:
    """Decided by the text alone, so that adding rows moves no other row.

    The shortest stock phrases (你好, 谢谢) always train: a demo that never saw them would be broken.
    """
    key = gist(text)
    return {0: "valid", 1: "test"}.get(zlib.crc32(key.encode()) % 40, "train") if len(key) > 5 else "train"


def load_everyday(folder: Path = FOLDER) -> EverydaySet:
    """The set by split. A held-out message that also stands in the training split is left out."""
    rows: dict[str, list[Row]] = {split: [] for split in SPLITS}
    dialogues: dict[str, list[Dialogue]] = {split: [] for split in SPLITS}
    for path in sorted(folder.glob("rows/*.tsv")):
        for row in read_rows(path):
            rows[split_of(row.messages[0])].append(row)
    for path in sorted(folder.glob("dialogues/*.tsv")):
        for dialogue in read_dialogues(path):
            dialogues[split_of(dialogue[0])].append(dialogue)

    trained = {gist(message) for row in rows["train"] for message in row.messages}
    trained |= {gist(turn) for dialogue in dialogues["train"] for turn in dialogue}
    for split in SPLITS[1:]:
        unseen = (
            replace(row, messages=tuple(text for text in row.messages if gist(text) not in trained))
            for row in rows[split]
        )
        rows[split] = [row for row in unseen if row.messages]
        dialogues[split] = [turns for turns in dialogues[split] if gist(turns[0]) not in trained]
    return EverydaySet(rows, dialogues)


def pool_entries(rows: Iterable[Row], dialogues: Iterable[Dialogue]) -> Iterator[PoolEntry]:
    """Each row's neutral reply and the one that shares its message's mood, and every bot turn."""
    for row in rows:
        yield PoolEntry(row.messages, list(dict.fromkeys([row.replies[OTHER], row.replies[row.mood]])))
    for turns in dialogues:
        for i in range(1, len(turns), 2):
            yield PoolEntry([turns[i - 1]], [turns[i]], " ".join(turns[: i - 1]))
