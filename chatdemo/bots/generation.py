"""What the two generators share: searching for safe replies, and ranking them."""

from collections.abc import Container
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chatdemo.decoding.beam import Hypothesis, beam_search
from chatdemo.decoding.controls import Rules, guided
from chatdemo.models.layers import device_of, pad
from chatdemo.models.seq2seq import MAX_REPLY, Memory, Seq2Seq
from chatdemo.text.normalise import gist
from chatdemo.text.safety import find_obscenity
from chatdemo.text.stock import is_generic
from chatdemo.text.tokens import detokenise
from chatdemo.text.vocabulary import BOS, EOS, SPECIALS, Vocabulary

_PAUSES, _ENDINGS = "，、：；", "。！？…"
_DULL = 2.0  # what an echo, a stutter or a generic reply loses, in nats a token


@dataclass(frozen=True)
class Decoding:
    """All zeros is the papers' plain beam search, ranked by probability."""

    emotion_guidance: float = 0.0
    message_guidance: float = 0.0  # for a second search, when the first finds a stock reply
    min_relevance: float = 0.0  # a stock reply gains fewer nats a token than this from the message
    mutual_information: float = 0.0  # λ in log p(reply | message) - λ log p(reply)
    repetition_penalty: float = 0.0
    min_length: int = 1


PLAIN_DECODING = Decoding()


class Candidate(NamedTuple):
    text: str
    ids: list[int]
    attention: NDArray[np.float32]
    score: float
    relevance: float  # log p(reply | message) - log p(reply), a token


class Writer:
    """Decodes from a state and a memory whose rows are variants of one request.

    Row 0 knows everything, row 1 has a blank message, and row 2, if there is one, a hidden emotion.
    """

    def __init__(self, core: Seq2Seq, vocabulary: Vocabulary) -> None:
        self._core, self._vocabulary = core, vocabulary

        def mask(wanted: Container[str]) -> Tensor:
            return torch.tensor([token in wanted for token in vocabulary.tokens], device=device_of(core))

        marks = tuple(_PAUSES + _ENDINGS)
        unwritable = {token for token in vocabulary.tokens if not token.isalnum()} - {*marks, SPECIALS[EOS]}
        self._rules = Rules(mask(unwritable), mask(marks), mask(tuple(_PAUSES)), MAX_REPLY)

    def write(
        self, message: str, state: Tensor, memory: Memory, register: int, width: int, decoding: Decoding
    ) -> list[Candidate]:
        """At least one reply and at most `width`, best first."""
        # Guidance spoils a reply that the model is sure of, so the first search goes without it.
        for attempt in (replace(decoding, message_guidance=0.0), decoding):
            hypotheses = self._search(state, memory, register, width, attempt)
            replies = [hypothesis.tokens for hypothesis in hypotheses]
            log_probs = self._mean_log_probs(replies, state, memory, register).T.tolist()
            candidates = [
                self._candidate(message, hypothesis, informed, blank, attempt)
                for hypothesis, (informed, blank) in zip(hypotheses, log_probs, strict=True)
            ]
            candidates.sort(key=lambda candidate: -candidate.score)
            if attempt == decoding or candidates[0].relevance >= decoding.min_relevance:
                break
        return candidates

    def _candidate(
        self, message: str, hypothesis: Hypothesis, informed: float, blank: float, decoding: Decoding
    ) -> Candidate:
        words = self._vocabulary.words(hypothesis.tokens)
        text, score = detokenise(words), hypothesis.score
        if decoding != PLAIN_DECODING:
            dull = _echoes(text, message) or is_generic(text, words) or _stutters(words)
            score = (
                informed - (decoding.mutual_information + decoding.message_guidance) * blank - _DULL * dull
            )
        return Candidate(text, hypothesis.tokens, hypothesis.attention.cpu().numpy(), score, informed - blank)

    def _search(
        self, state: Tensor, memory: Memory, register: int, width: int, decoding: Decoding
    ) -> list[Hypothesis]:
        _, state, _ = self._core.step(torch.full((len(state),), BOS, device=state.device), state, memory)
        weights = [decoding.message_guidance, decoding.emotion_guidance]
        rows = [0] + [row for row, weight in enumerate(weights, 1) if weight]
        tiled = Memory(*(part[rows * width] for part in memory))

        def step(tokens: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            return self._core.step(tokens, state, Memory(*(part[: len(tokens)] for part in tiled)))

        search = partial(
            beam_search,
            guided(step, [weight for weight in weights if weight]),
            state[None, rows],
            register,
            width,
            MAX_REPLY,
        )
        rules = replace(
            self._rules, min_length=decoding.min_length, repetition_penalty=decoding.repetition_penalty
        )
        while True:  # ends, because every round bans another token
            hypotheses = search(rules)
            offences = [self._offending_token(hypothesis) for hypothesis in hypotheses]
            if None in offences:
                return [
                    hypothesis
                    for hypothesis, token in zip(hypotheses, offences, strict=True)
                    if token is None
                ]
            rules = replace(
                rules, banned=rules.banned.index_fill(0, torch.tensor(offences, device=state.device), True)
            )

    def _offending_token(self, hypothesis: Hypothesis) -> int | None:
        """The token that completes the reply's first obscenity."""
        words = self._vocabulary.words(hypothesis.tokens)
        span = find_obscenity(detokenise(words))
        if span is None:
            return None
        ends = accumulate(words, lambda text, word: detokenise([text, word]))
        return next(
            token for token, text in zip(hypothesis.tokens, ends, strict=True) if len(text) >= span[1]
        )

    def _mean_log_probs(
        self, replies: list[list[int]], state: Tensor, memory: Memory, register: int
    ) -> Tensor:
        """(2, len(replies)): a token's mean with the message, and with a blank one."""
        rows = [0] * len(replies) + [1] * len(replies)
        target = pad([[BOS, register, *reply, EOS] for reply in replies] * 2, state.device)
        log_probs = self._core.log_probs(target, state[rows], Memory(*(part[rows] for part in memory)))
        return log_probs[:, 1:].sum(1).view(2, -1).cpu() / torch.tensor([len(reply) + 1 for reply in replies])


def _echoes(reply: str, message: str) -> bool:
    """The reply is part of the message, or the message and little else."""
    reply, message = gist(reply), gist(message)
    return reply in message or (message in reply and len(reply) <= len(message) + 2)


def _stutters(words: list[str]) -> bool:
    """A word runs into itself (电车 车), or a pair of characters recurs. 歇 歇 is good Chinese."""
    grams = list(pairwise("".join(words)))
    return len(set(grams)) < len(grams) or any(
        len(a + b) > 2 and (a.endswith(b) or b.startswith(a)) for a, b in pairwise(words)
    )
