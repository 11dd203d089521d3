"""Users' corpora, in the formats and encodings that they really come in."""

import re
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import groupby, islice
from pathlib import Path

from chatdemo.corpus.formats import nested, plain, screenplay, tabular
from chatdemo.corpus.formats.document import Document
from chatdemo.corpus.formats.labels import with_verdicts
from chatdemo.corpus.formats.samples import Dropped, Found, Reader, Sample
from chatdemo.corpus.formats.tables import has_header
from chatdemo.errors import InputError
from chatdemo.text.normalise import tidy

FORMATS: dict[str, Reader] = {
    **dict.fromkeys(("json", "jsonl", "nlpcc"), with_verdicts(nested.dialogues)),
    **{kind: with_verdicts(partial(tabular.pairs, kind=kind)) for kind in ("csv", "tsv", "xlsx")},
    "turns": tabular.turns,
    "douban": tabular.labelled_responses,
    "ubuntu": tabular.labelled_responses,
    "text": plain.blocks,
    "conv": plain.conv,
    "parallel": plain.parallel,
    "screenplay": screenplay.dialogues,
}
_BY_SUFFIX = {
    ".json": "json",
    ".jsonl": "json",
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".xls": "xlsx",
}
_LOG_LINE = re.compile(r"\d:\d\d:\d\d|^第.{1,3}[幕场]")
_SAMPLE = 500  # lines that inference looks at


def read_dialogues(path: Path, format: str | None = None) -> list[tuple[str, ...]]:
    document = Document(path)
    dialogues, faults = [], []
    for found in read_samples(document, format or infer_format(document)):
        if isinstance(found, Sample):
            dialogues += [found.turns] if found.fits is not False else []
        elif not found.by_rule:
            faults.append(found)
    if faults:
        first = document.error(faults[0].cause, faults[0].line)
        if not dialogues:
            raise first
        warnings.warn(f"{first} ({len(faults):,} left out in all)", stacklevel=3)
    return dialogues


def check_format(format: str) -> None:
    if format not in FORMATS:
        raise InputError(f"The format must be one of {', '.join(FORMATS)}, not {format!r}.")


def read_samples(document: Document, format: str) -> Found:
    """Tidy samples of two or more turns. An empty turn cuts a dialogue in two."""
    check_format(format)
    empty = True
    for found in FORMATS[format](document):
        empty = False
        yield from _tidied(found) if isinstance(found, Sample) else [found]
    if empty:
        raise document.error(f"holds no dialogue in the {format} format.")


def _tidied(sample: Sample) -> Found:
    emotions = sample.emotions or (None,) * len(sample.turns)
    labelled = zip(map(tidy, sample.turns), emotions, strict=True)
    runs = [list(run) for filled, run in groupby(labelled, lambda turn: bool(turn[0])) if filled]
    for run in runs or [[]]:
        if len(run) < 2:
            yield Dropped(sample.line, "a dialogue needs two turns")
        else:
            turns, emotions = zip(*run, strict=True)
            yield sample._replace(turns=turns, emotions=emotions)


def infer_format(document: Document) -> str:
    if document.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[document.suffix]
    head = [line.strip() for _, line in islice(document.lines(), _SAMPLE)]
    if not (lines := list(filter(None, head))):
        raise document.error("is empty.")

    def share(test: Callable[[str], object]) -> float:
        return sum(bool(test(line)) for line in lines) / len(lines)

    if re.match(r'\[\s*[\[{"]|\{\s*"', "".join(lines[:3])):
        return "json"
    if plain.parallel_files(document.path) and share(lambda line: "\t" in line) < 0.5:
        return "parallel"
    if document.suffix == ".conv" or share(re.compile(r"E$|M(\s|$)").match) > 0.9:
        return "conv"
    if share(re.compile(r"[01]\t.+\t").match) > 0.9:
        return "douban"
    if document.suffix == ".tsv" or has_header(document) or share(lambda line: "\t" in line) > 0.5:
        return "tsv"
    spoken = share(
        lambda line: screenplay.SPEECH.match(screenplay.without_brackets(plain.without_role(line)))
    )
    if spoken > 0.3 and share(screenplay.is_heading):
        return "screenplay"
    # In a chat export or another style of script, names and times have lines of their own.
    named = sum(count for _, count in Counter(lines).most_common(2)) > max(3, 0.3 * len(lines))
    sizes = [len(list(block)) for filled, block in groupby(head, bool) if filled]
    in_blocks = len(sizes) > 1 and 2 * sizes.count(1) < len(sizes)
    if in_blocks and spoken <= 0.3 and not named and share(_LOG_LINE.search) < 0.1:
        return "text"
    raise document.error(f"its format is not clear. Give --format, one of {', '.join(FORMATS)}.")
