"""The first stage: which stored exchanges began with a message like this one?"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer

from chatdemo.corpus.everyday import PoolEntry
from chatdemo.text.normalise import gist

# An entry that relies on earlier turns has this share of its score until the history matches too.
_WITHOUT_HISTORY = 0.5
_HISTORY_WEIGHT = 1.5
_HISTORY_TURNS = 4
_UNREADABLE = "？"  # what a message that shares no character with the pool is looked up as


class Retrieved(NamedTuple):
    text: str
    similarity: float


def _features(text: str) -> list[str]:
    """Characters and pairs of them, which are as good as words here and need no segmenter."""
    characters = gist(text)
    return [*characters, *(a + b for a, b in pairwise(characters))]


class TextIndex:
    """TF-IDF cosines against a fixed list of texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._vectoriser = TfidfVectorizer(analyzer=_features, sublinear_tf=True, dtype=np.float32)
        self._postings = self._vectoriser.fit_transform(texts).T.tocsr()

    def similarities(self, query: str) -> NDArray[np.float32]:
        return (self._vectoriser.transform([query]) @ self._postings).toarray()[0]


class Pool:
    def __init__(self, entries: Sequence[PoolEntry]) -> None:
        self._entries = entries
        self._messages = TextIndex(message for entry in entries for message in entry.messages)
        self._starts = np.cumsum([0] + [len(entry.messages) for entry in entries[:-1]])
        self._follow_ups = [i for i, entry in enumerate(entries) if entry.history]
        self._histories = (
            TextIndex(entries[i].history for i in self._follow_ups) if self._follow_ups else None
        )

    def retrieve(self, message: str, history: Sequence[str], size: int) -> list[Retrieved]:
        """The replies of the `size` closest entries, closest first, each once."""
        similarities = self._messages.similarities(message)
        if not similarities.any():
            similarities = self._messages.similarities(_UNREADABLE)
        scores = np.maximum.reduceat(similarities, self._starts)
        if self._histories:
            continuity = self._histories.similarities(" ".join(history[-_HISTORY_TURNS:]))
            scores[self._follow_ups] *= _WITHOUT_HISTORY + _HISTORY_WEIGHT * continuity
        found: dict[str, float] = {}
        for i in np.argsort(-scores, kind="stable")[:size]:
            for reply in self._entries[i].replies:
                found.setdefault(reply, float(scores[i]))
        return [Retrieved(*item) for item in found.items()]
