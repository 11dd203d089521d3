"""Dialogues with a turn on each line."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from pathlib import Path

from chatdemo.corpus.formats.document import Document
from chatdemo.corpus.formats.samples import Dropped, Found, Sample

_SIDES = (
    ("post", "response"),
    ("posts", "responses"),
    ("src", "tgt"),
    ("source", "target"),
    ("question", "answer"),
    ("questions", "answers"),
)


def without_role(line: str) -> str:
    return re.sub(r"^\s*[问答QA]\s*[：:]", "", line)


def blocks(document: Document) -> Found:
    """A blank line ends a dialogue."""
    for filled, block in groupby(document.lines(), lambda line: bool(line[1].strip())):
        if filled:
            numbers, texts = zip(*block, strict=True)
            yield Sample(numbers[0], tuple(map(without_role, texts)))


def conv(document: Document) -> Found:
    """`E` starts a dialogue, and `M text` is a turn."""
    start, turns = 1, list[str]()
    for number, line in document.lines():
        match line.split(maxsplit=1):
            case ["E"]:
                if turns:
                    yield Sample(start, tuple(turns))
                start, turns = number, []
            case ["M", *text]:
                turns.append(_without_slashes("".join(text)))
            case [_, *_]:
                raise document.error(f"a line must be E, or start with M, not {line[:20]!r}.", number)
    if turns:
        yield Sample(start, tuple(turns))


def _without_slashes(text: str) -> str:
    """One edition of Xiaohuangji puts a slash between every two characters."""
    return text[::2] if len(text) % 2 and set(text[1::2]) == {"/"} and not text.isascii() else text


def parallel_files(path: Path) -> tuple[Path, Path] | None:
    """The posts and the responses, if `path` is one of two files whose names differ in such a word."""
    for sides in _SIDES:
        for word in sides:
            pattern = re.compile(rf"(?<![a-z]){word}(?![a-z])")
            if pattern.search(path.name):
                posts, responses = (path.with_name(pattern.sub(side, path.name)) for side in sides)
                if (posts.is_file() and responses.is_file()) or path.suffix in (".post", ".response"):
                    return posts, responses
    return None


def parallel(document: Document) -> Found:
    if not (paths := parallel_files(document.path)):
        raise document.error("has no counterpart. Name the two files NAME.post and NAME.response.")
    posts, responses = map(Document, paths)
    sizes = [
        max((number for number, line in side.lines() if line.strip()), default=0)
        for side in (posts, responses)
    ]
    if sizes[0] != sizes[1]:
        raise posts.error(
            f"has {sizes[0]:,} lines, and {responses.name} has {sizes[1]:,}. They must be equal."
        )
    for number, texts in enumerate(zip_longest(_texts(posts), _texts(responses), fillvalue=""), 1):
        if all(texts):
            yield Sample(number, texts)
        elif any(texts):
            yield Dropped(number, "the line is empty in one of the two files")


def _texts(document: Document) -> Iterator[str]:
    return (line.strip() for _, line in document.lines())
