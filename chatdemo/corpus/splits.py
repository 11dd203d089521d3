"""From the sources to training, validation and test data that share nothing."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import regex
from tqdm import tqdm

from chatdemo.corpus import readers
from chatdemo.corpus.cleaning import Cleaner, PairKey, pair_keys
from chatdemo.corpus.readers import Dialogue
from chatdemo.corpus.sources import Source, fetch
from chatdemo.errors import TrainingError
from chatdemo.text.normalise import gist, normalise

HELD_OUT_CORPUS = "lccc"
Labelled = tuple[str, int]


@dataclass(frozen=True)
class Corpus:
    """`dialogues` and `sentences` have the keys train, valid and test."""

    dialogues: dict[str, list[Dialogue]]
    sentences: dict[str, list[Labelled]]  # with emotion ids
    reserved: set[PairKey]  # every pair that is evaluated on
    dropped: Counter[str]


def build_corpus(sources: Sequence[Source], data_dir: Path, held_out: int, reply_cap: int) -> Corpus:
    """Hold out `held_out` LCCC dialogues each for validation and test, then gather the rest."""
    paths: dict[str, dict[Source, Path]] = defaultdict(dict)
    for source in sources:
        paths[source.use][source] = fetch(source, data_dir)

    cleaner = Cleaner(term for path in paths["blocklist"].values() for term in readers.lines(path))
    candidates: list[Dialogue] = []
    others: list[Dialogue] = []
    for source, path in tqdm(paths["chat"].items(), desc="cleaning", unit="file"):
        dialogues = cleaner.clean(readers.DIALOGUE_READERS[source.reader](path))
        (candidates if source.corpus == HELD_OUT_CORPUS else others).extend(dialogues)

    candidates = list(cleaner.deduplicate(candidates))
    if len(candidates) <= 2 * held_out:
        raise TrainingError(f"Holding out 2 x {held_out} dialogues needs more than {len(candidates)}.")
    random.Random(0).shuffle(candidates)
    valid, test = candidates[:held_out], candidates[held_out : 2 * held_out]
    ranking = (
        tuple(map(normalise, turns))
        for path in paths["ranking"].values()
        for _, turns in readers.labelled_candidates(path)
    )
    reserved = pair_keys([*valid, *test, *ranking])
    train = list(cleaner.deduplicate(candidates[2 * held_out :] + others, reserved, reply_cap))

    sentences = [pair for path in paths["emotion"].values() for pair in _emotion_sentences(path)]
    return Corpus(
        {"train": train, "valid": valid, "test": test},
        split_sentences(sentences),
        reserved,
        cleaner.dropped,
    )


def _emotion_sentences(path: Path) -> Iterator[Labelled]:
    for text, label in readers.labelled_sentences(path):
        # Weibo writes an emoticon as [泪]; the word is evidence, the brackets are not.
        if sentence := normalise(regex.sub(r"[\[\]]", " ", text)):
            yield sentence, label


def split_sentences(sentences: Sequence[Labelled]) -> dict[str, list[Labelled]]:
    """Each sentence once: a twentieth for validation, a tenth for test."""
    unique = list({gist(text): (text, label) for text, label in sentences}.values())
    random.Random(0).shuffle(unique)
    test, valid = len(unique) // 10, len(unique) // 20
    return {"train": unique[test + valid :], "valid": unique[test : test + valid], "test": unique[:test]}
