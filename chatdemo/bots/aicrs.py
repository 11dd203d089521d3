"""AICRS as a bot: a pool offers candidates, and the network reranks them on the whole conversation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch

from chatdemo.bots.messages import CARE_NOTICE, MAX_CHARACTERS, Reply, read_history, read_message
from chatdemo.bots.pools import Retrieved
from chatdemo.errors import InputError
from chatdemo.models.aicrs import Aicrs, join_turns
from chatdemo.models.layers import device_of, pad
from chatdemo.text.normalise import gist, normalise
from chatdemo.text.safety import find_obscenity, mentions_self_harm
from chatdemo.text.tokens import tokenise
from chatdemo.text.vocabulary import Vocabulary

# (message, history) -> candidates
FirstStage = Callable[[str, Sequence[str]], list[Retrieved]]

POOL = "everyday"
SIMILARITY_WEIGHT = 30.0


class Ranked(NamedTuple):
    text: str
    score: float  # what the ranking is by: network_score + SIMILARITY_WEIGHT * similarity
    network_score: float
    similarity: float  # the first stage's


@dataclass(frozen=True)
class AicrsReply(Reply):
    candidates: list[Ranked] = field(default_factory=list)  # best first


class AicrsBot:
    def __init__(self, model: Aicrs, vocabulary: Vocabulary, pools: Mapping[str, FirstStage]) -> None:
        self._model, self._vocabulary, self.pools = model, vocabulary, pools

    def check_pool(self, pool: str) -> str:
        if pool not in list(self.pools):
            raise InputError(f"pool must be one of {', '.join(self.pools)}, not {pool!r}.")
        return pool

    def reply(self, message: str, history: Sequence[str] = (), pool: str = POOL) -> AicrsReply:
        """`history` is the earlier turns of both sides, oldest first. None of them is said again."""
        text, turns, first_stage = (
            read_message(message),
            read_history(history),
            self.pools[self.check_pool(pool)],
        )
        if mentions_self_harm(text):
            return AicrsReply(CARE_NOTICE, notice=True)
        said = {gist(turn) for turn in (*turns, text)}
        offered = [found for found in first_stage(text, turns) if not find_obscenity(found.text)]
        offered = [found for found in offered if gist(found.text) not in said] or offered
        scores = self._score([*turns, text], [found.text for found in offered])
        ranked = [
            Ranked(found.text, score + SIMILARITY_WEIGHT * found.similarity, score, found.similarity)
            for found, score in zip(offered, scores, strict=True)
        ]
        ranked.sort(key=lambda candidate: -candidate.score)
        truncated = len(self._ids(text)) > self._model.config.context_length
        return AicrsReply(ranked[0].text, truncated=truncated, candidates=ranked)

    def score(self, context: Sequence[str], candidates: Sequence[str]) -> list[float]:
        """The network's score for each candidate as the next turn. Higher is better.

        It reads the end of a long context and the start of a long candidate.
        """
        if not (turns := read_history(context)):
            raise InputError("The context needs at least one turn.")
        if isinstance(candidates, str) or not all(isinstance(text, str) for text in candidates):
            raise InputError("The candidates must be a list of texts.")
        texts = [normalise(text.strip()[:MAX_CHARACTERS]) for text in candidates]
        if not all(texts):
            raise InputError(f"Candidate {texts.index('') + 1} is empty.")
        return self._score(turns, texts) if texts else []

    @torch.inference_mode()
    def _score(self, turns: Sequence[str], candidates: Sequence[str]) -> list[float]:
        config, device = self._model.config, device_of(self._model)
        recent = turns[-config.context_length // 2 :]  # a turn and its separator take two tokens or more
        context = join_turns([self._ids(turn) for turn in recent], config.context_length)
        replies = [self._ids(text)[: config.reply_length] for text in candidates]
        return self._model(pad([context], device), pad(replies, device)).tolist()

    def _ids(self, text: str) -> list[int]:
        return self._vocabulary.ids(tokenise(text, self._vocabulary))
