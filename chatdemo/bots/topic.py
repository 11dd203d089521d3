"""The topic seq2seq as a bot. It reads the message alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral

import numpy as np
import torch
from numpy.typing import NDArray

from chatdemo.bots.generation import PLAIN_DECODING, Decoding, Writer
from chatdemo.bots.messages import CARE_NOTICE, Reply, read_message
from chatdemo.errors import InputError
from chatdemo.models.layers import device_of, pad
from chatdemo.models.seq2seq import MAX_MESSAGE
from chatdemo.models.topic import TopicSeq2Seq
from chatdemo.text.safety import mentions_self_harm
from chatdemo.text.tokens import tokenise
from chatdemo.text.vocabulary import BLANK, BOS, CHAT, EMOTIVE, EOS, PLAIN, Vocabulary

MAX_BEAM_WIDTH = 10
BEAM_WIDTH = 10
DECODING = Decoding(
    message_guidance=0.6, min_relevance=0.5, mutual_information=0.2, repetition_penalty=0.3, min_length=4
)


@dataclass(frozen=True)
class TopicReply(Reply):
    input_tokens: list[str] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    attention: NDArray[np.float32] = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    topics: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    alternatives: list[str] = field(default_factory=list)  # the whole beam, best first


def check_beam_width(width: int) -> int:
    if (
        isinstance(width, bool)
        or not isinstance(width, Integral | float)
        or width not in range(1, MAX_BEAM_WIDTH + 1)
    ):
        raise InputError(f"beam_width must be a whole number from 1 to {MAX_BEAM_WIDTH}, not {width!r}.")
    return int(width)


class TopicBot:
    def __init__(self, model: TopicSeq2Seq, vocabulary: Vocabulary, decoding: Decoding = DECODING) -> None:
        self._model, self._vocabulary, self._decoding = model, vocabulary, decoding
        self._writer = Writer(model.core, vocabulary)

    @torch.inference_mode()
    def reply(self, message: str, beam_width: int = BEAM_WIDTH, plain: bool = False) -> TopicReply:
        """With `plain`, the paper's beam search: no guidance, repetition control or reranking."""
        text, width = read_message(message), check_beam_width(beam_width)
        if mentions_self_harm(text):
            return TopicReply(CARE_NOTICE, notice=True)
        tokens = tokenise(text, self._vocabulary)
        read = tokens[-MAX_MESSAGE:]
        state, memory, topics = self._model.start(
            pad([self._vocabulary.ids(read), [BLANK]], device_of(self._model))
        )
        candidates = self._writer.write(
            text, state, memory, PLAIN, width, PLAIN_DECODING if plain else self._decoding
        )
        best = candidates[0]
        return TopicReply(
            best.text,
            truncated=len(read) < len(tokens),
            input_tokens=read,
            tokens=self._vocabulary.words(best.ids),
            attention=best.attention,
            topics=topics[0].cpu().numpy(),
            alternatives=[candidate.text for candidate in candidates],
        )

    @torch.inference_mode()
    def topics(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """The topic activations (len(texts), 128), without decoding any reply."""
        source = pad([self._ids(text)[-MAX_MESSAGE:] for text in texts], device_of(self._model))
        return self._model.start(source)[2].cpu().numpy()

    @torch.inference_mode()
    def log_prob(self, message: str, reply: str) -> float:
        """ln p(reply | message), end token included, summed over the three registers."""
        source, target = self._ids(message), self._ids(reply)
        targets = [[BOS, register, *target, EOS] for register in (CHAT, PLAIN, EMOTIVE)]
        device = device_of(self._model)
        log_probs = self._model(pad([source[-MAX_MESSAGE:]] * len(targets), device), pad(targets, device))
        return log_probs.sum(1).logsumexp(0).item()

    def _ids(self, text: str) -> list[int]:
        return self._vocabulary.ids(tokenise(read_message(text), self._vocabulary))
