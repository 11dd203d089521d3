"""A user's corpus as a stream: read, cleaned, de-duplicated and split, with an account of what is lost."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, groupby, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from chatdemo.corpus.cleaning import PairKey, cut, pair_key
from chatdemo.corpus.formats import FORMATS, check_format, infer_format, read_samples
from chatdemo.corpus.formats.document import Document
from chatdemo.corpus.formats.plain import parallel_files
from chatdemo.corpus.formats.samples import Dropped, Found, Sample
from chatdemo.corpus.lccc import NAMED_SOURCES, read_lccc
from chatdemo.corpus.splits import REPLY_CAP, fingerprint, public_held_out
from chatdemo.corpus.turns import clean_turn
from chatdemo.errors import InputError
from chatdemo.text.normalise import gist

MIN_PAIRS_TO_TUNE, MIN_PAIRS_FROM_SCRATCH = 50, 2000
_MAX_TURNS = 20  # a longer dialogue is cut, so that even a single long log can be split
_HELD_OUT_EVERY, _MAX_HELD_OUT = 20, 2000  # dialogues


class Turn(NamedTuple):
    text: str  # as the models read it
    shown: str  # as a pool offers it
    emotion: int | None


class Kept(NamedTuple):
    split: str
    turns: list[Turn]
    runs: list[list[Turn]]  # its parts that the networks learn from: without replies that are too common
    ranked: bool  # it ends in a right reply of a `Trial`

    def pairs(self) -> list[tuple[str, str]]:
        return [(message.text, reply.shown) for message, reply in pairwise(self.turns)]


class Trial(NamedTuple):
    split: str
    context: list[str]
    right: list[str]
    wrong: list[str]


def check_size(pairs: int, tuning: bool, kind: str = "usable pairs") -> None:
    if pairs < (MIN_PAIRS_TO_TUNE if tuning else MIN_PAIRS_FROM_SCRATCH):
        raise InputError(
            f"The corpus is too small: it has {pairs:,} {kind} to train on. Fine-tuning (--init) needs "
            f"{MIN_PAIRS_TO_TUNE}, and training from scratch {MIN_PAIRS_FROM_SCRATCH:,}. "
            "`chatdemo corpus` shows what was dropped, and `chatdemo pool` needs no training."
        )


def corpus_files(paths: Iterable[Path]) -> list[Path]:
    """Each file or named source once."""
    files = {}
    for path in paths:
        if not path.is_file() and str(path) not in NAMED_SOURCES:
            problem = "is a folder. Name its files" if path.is_dir() else "does not exist"
            raise InputError(f"{path} {problem}.")
        files[path.resolve()] = path
    return list(files.values())


class OwnCorpus:
    """The counts are complete once `read` has been run to its end."""

    def __init__(self, paths: Sequence[Path], format: str | None, data_dir: Path) -> None:
        self._paths, self._format, self._data_dir = corpus_files(paths), format, data_dir
        self._evaluated = public_held_out()
        # Hashes, not texts: millions of them have to fit.
        self._seen, self._validated, self._replies = set[int](), set[int](), Counter[int]()
        self._count = 0
        self.files: dict[str, str] = {}  # each one's format
        self.dialogues, self.labelled, self.trials = 0, 0, 0
        self.pairs: Counter[str] = Counter()  # by split
        self.dropped: Counter[str] = Counter()
        self.first_dropped: dict[str, str] = {}  # each cause's first file and line
        self.validation_keys: list[PairKey] = []

    def read(self) -> Iterator[Kept | Trial]:
        for name, found in self._files():
            samples = (sample for item in found for sample in self._note(name, item))
            for context, group in groupby(samples, lambda s: None if s.fits is None else s.turns[:-1]):
                if context is None:
                    for sample in group:
                        yield from self._keep(name, sample, self._next_split)
                else:
                    yield from self._rank(name, list(group))

    def exceeds(self, limit: int) -> bool:
        """Whether the files hold more pairs than that. It cleans nothing, and so is quick."""
        if not all(path.is_file() for path in self._paths):
            return True  # the full LCCC
        found = (item for _, document, format in self._documents() for item in FORMATS[format](document))
        sizes = (len(item.turns) - 1 for item in found if isinstance(item, Sample) and item.fits is not False)
        return any(total > limit for total in accumulate(sizes))

    def _documents(self) -> Iterator[tuple[str, Document, str]]:
        """With their names and formats. Two parallel files are one document."""
        names = set()
        for path in filter(Path.is_file, self._paths):
            document = Document(path)
            check_format(format := self._format or infer_format(document))
            sides = parallel_files(path) if format == "parallel" else None
            if (name := " and ".join(map(str, sides or [path]))) not in names:
                names.add(name)
                yield name, document, format

    def _files(self) -> Iterator[tuple[str, Found]]:
        for name, document, format in self._documents():
            self.files[name] = format
            yield name, read_samples(document, format)
        for name in (str(path) for path in self._paths if not path.is_file()):
            self.files[name] = "jsonl"
            yield name, read_lccc(name, self._data_dir)

    def _note(self, name: str, item: Sample | Dropped) -> Iterator[Sample]:
        if isinstance(item, Dropped):
            self._drop(f"{name}, line {item.line}", item.cause)
        elif fingerprint(*item.turns) in self._evaluated:
            self._drop(f"{name}, line {item.line}", "in the public validation or test data")
        else:
            self.dialogues += item.fits is not False
            yield item

    def _drop(self, place: str, cause: str) -> None:
        self.dropped[cause] += 1
        self.first_dropped.setdefault(cause, place)

    def _next_split(self) -> str:
        self._count += 1
        held_out = self._count % _HELD_OUT_EVERY == 2 and self._count < _HELD_OUT_EVERY * _MAX_HELD_OUT
        return "valid" if held_out else "train"

    def _rank(self, name: str, samples: list[Sample]) -> Iterator[Kept | Trial]:
        """One context's labelled responses. Of the context, what follows its last unfit turn is kept."""
        place = f"{name}, line {samples[0].line}"
        turns = [clean_turn(turn)[0] for turn in samples[0].turns[:-1]]
        context = list(takewhile(bool, reversed(turns)))[::-1]
        right = [clean_turn(s.turns[-1])[0] for s in samples if s.fits]
        wrong = [_clean(s.turns[-1], partial(self._drop, place)) for s in samples if not s.fits]
        pairs = [*pairwise(turns), *((turns[-1], reply) for reply in right)]
        keys = {_key(*pair) for pair in pairs if all(pair)}
        if not right or not keys.isdisjoint(self._validated):
            self._drop(
                place, "a pair that is validated on" if right else "wrong responses without a right one"
            )
            return
        split = self._next_split() if keys.isdisjoint(self._seen) else "train"
        trial = Trial(split, context, list(filter(None, right)), list(filter(None, wrong)))
        if all(trial):
            self.trials += 1
            yield trial
        for sample in samples:
            if sample.fits:
                yield from self._keep(name, sample, lambda: split, ranked=all(trial))
        self._seen |= keys
        self._validated |= keys if split == "valid" else set()

    def _keep(
        self, name: str, sample: Sample, next_split: Callable[[], str], ranked: bool = False
    ) -> Iterator[Kept]:
        drop = partial(self._drop, f"{name}, line {sample.line}")
        turns = [
            Turn(_clean(raw, drop), raw, emotion)
            for raw, emotion in zip(sample.turns, sample.emotions, strict=True)
        ]
        for run in cut(turns, partial(self._is_new, drop)):
            for start in range(0, len(run) - 1, _MAX_TURNS - 1):
                part, split = run[start : start + _MAX_TURNS], next_split()
                runs = cut(part, partial(self._is_rare, drop)) if split == "train" else [part]
                self.pairs[split] += sum(len(learnt) - 1 for learnt in runs)
                self.labelled += sum(turn.emotion is not None for turn in part)
                if split == "valid":
                    self._validated.update(_key(a.text, b.text) for a, b in pairwise(part))
                    self.validation_keys += [pair_key(a.text, b.text) for a, b in pairwise(part)]
                yield Kept(split, part, runs, ranked)

    def _is_new(self, drop: Callable[[str], None], message: Turn, reply: Turn) -> bool:
        if not (message.text and reply.text):
            return False
        if (key := _key(message.text, reply.text)) in self._seen:
            drop("duplicate")
            return False
        self._seen.add(key)
        return True

    def _is_rare(self, drop: Callable[[str], None], _message: Turn, reply: Turn) -> bool:
        """A canned line would come to answer everything."""
        self._replies[key := hash(gist(reply.text))] += 1
        if self._replies[key] > REPLY_CAP:
            drop(f"a reply's uses past {REPLY_CAP} (pooled, not trained on)")
        return self._replies[key] <= REPLY_CAP


def _clean(raw: str, drop: Callable[[str], None]) -> str:
    text, fault = clean_turn(raw)
    if fault:
        drop(fault)
    return text


def _key(message: str, reply: str) -> int:
    return hash((gist(message), gist(reply)))
