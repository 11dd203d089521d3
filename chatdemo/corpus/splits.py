"""From the sources to training, validation and test data that share nothing.

held-out.json fixes the split by fingerprint: a random draw of 2,000 LCCC dialogues each for
validation and test, and of 5% and 10% of the emotion sentences. Drawing afresh would reshuffle
after any change to the cleaning, and put what the shipped models trained on into the test set.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import regex
from tqdm import tqdm

from chatdemo.corpus import readers
from chatdemo.corpus.cleaning import Cleaner, PairKey, pair_keys
from chatdemo.corpus.readers import Dialogue
from chatdemo.corpus.sources import Source, fetch
from chatdemo.files import sha256
from chatdemo.text.normalise import gist, normalise

SPLITS = ("train", "valid", "test")
REPLY_CAP = 20
Labelled = tuple[str, int]


@dataclass(frozen=True)
class Corpus:
    """`dialogues` and `sentences` are keyed by split."""

    dialogues: dict[str, list[Dialogue]]
    sentences: dict[str, list[Labelled]]  # with emotion ids
    ranking: list[tuple[int, Dialogue]]  # labelled candidates, for evaluation only
    reserved: set[PairKey]  # every pair that is evaluated on
    dropped: Counter[str]


def fingerprint(*texts: str) -> str:
    return sha256("\t".join(map(gist, texts)).encode())[:12]


def public_held_out() -> dict[str, str]:
    """The split of each held-out fingerprint."""
    splits = json.loads(Path(__file__).with_name("held-out.json").read_bytes())
    return {mark: split for split, marks in splits.items() for mark in marks}


def build_corpus(sources: Sequence[Source], data_dir: Path, held_out: Mapping[str, str]) -> Corpus:
    paths: dict[str, dict[Source, Path]] = defaultdict(dict)
    for source in sources:
        paths[source.use][source] = fetch(source, data_dir)

    cleaner = Cleaner(term for path in paths["blocklist"].values() for term in readers.lines(path))
    cleaned = (
        dialogue
        for source, path in tqdm(paths["chat"].items(), desc="cleaning", unit="file")
        for dialogue in cleaner.clean(readers.DIALOGUE_READERS[source.reader](path))
    )
    dialogues: dict[str, list[Dialogue]] = {split: [] for split in SPLITS}
    for dialogue in cleaner.deduplicate(cleaned):
        dialogues[held_out.get(fingerprint(*dialogue), "train")].append(dialogue)
    for split in SPLITS[1:]:
        dialogues[split].sort(key=lambda turns: fingerprint(*turns))  # so any leading part is a fair sample

    ranking = [
        (label, tuple(map(normalise, turns)))
        for path in paths["ranking"].values()
        for label, turns in readers.labelled_candidates(path)
    ]
    reserved = pair_keys([*dialogues["valid"], *dialogues["test"], *(turns for _, turns in ranking)])
    dialogues["train"] = list(cleaner.deduplicate(dialogues["train"], reserved, REPLY_CAP))

    unique = {fingerprint(pair[0]): pair for path in paths["emotion"].values() for pair in _sentences(path)}
    sentences: dict[str, list[Labelled]] = {split: [] for split in SPLITS}
    for mark, pair in unique.items():
        sentences[held_out.get(mark, "train")].append(pair)
    return Corpus(dialogues, sentences, ranking, reserved, cleaner.dropped)


def _sentences(path: Path) -> Iterator[Labelled]:
    for text, label in readers.labelled_sentences(path):
        # Weibo writes an emoticon as [泪]; the word is evidence, the brackets are not.
        if sentence := normalise(regex.sub(r"[\[\]]", " ", text)):
            yield sentence, label
