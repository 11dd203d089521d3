"""Readers for the published corpora: a path in, raw dialogues or labelled sentences out."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

Dialogue = tuple[str, ...]


def lines(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]


def json_lines(path: Path) -> Iterator[Dialogue]:
    return (tuple(json.loads(line)) for line in lines(path))


def json_lists(path: Path) -> Iterator[Dialogue]:
    return map(tuple, json.loads(path.read_bytes()))


def tab_separated(path: Path) -> Iterator[Dialogue]:
    return (tuple(re.split(r"\t+", line)) for line in lines(path))


def blank_line_separated(path: Path) -> Iterator[Dialogue]:
    blocks = re.split(r"\n\s*\n", path.read_text(encoding="utf-8-sig").strip())
    return (tuple(block.split("\n")) for block in blocks)


def restoration(path: Path) -> Iterator[Dialogue]:
    return (columns[:6] for columns in tab_separated(path))


def rewriter(path: Path) -> Iterator[Dialogue]:
    return (columns[:3] for columns in tab_separated(path))


def daily_dialog(path: Path) -> Iterator[Dialogue]:
    return (tuple(columns[0].split("__eou__")) for columns in tab_separated(path))


def c3(path: Path) -> Iterator[Dialogue]:
    for turns, _questions, _id in json.loads(path.read_bytes()):
        yield tuple(re.sub(r"^\w{1,4}[：:]", "", turn) for turn in turns)


def labelled_candidates(path: Path) -> Iterator[tuple[int, Dialogue]]:
    """Douban's `label TAB turns TAB response`: the label, and the turns ending in the response."""
    return ((int(columns[0]), columns[1:]) for columns in tab_separated(path))


def labelled_topics(path: Path) -> Iterator[tuple[int, Dialogue]]:
    """XDailyDialog's `turns TAB topic`: the topic's number, and the turns."""
    for columns in tab_separated(path):
        yield int(columns[1]), tuple(filter(str.strip, columns[0].split("__eou__")))


def labelled_sentences(path: Path) -> Iterator[tuple[str, int]]:
    return ((text, int(label)) for text, label in json.loads(path.read_bytes()))


DIALOGUE_READERS: dict[str, Callable[[Path], Iterator[Dialogue]]] = {
    reader.__name__: reader
    for reader in (
        json_lines,
        json_lists,
        tab_separated,
        blank_line_separated,
        restoration,
        rewriter,
        daily_dialog,
        c3,
    )
}
