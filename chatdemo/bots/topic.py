"""The topic seq2seq as a bot. It reads the message alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from chatdemo.bots.generation import PLAIN_DECODING, Decoding, Writer
from chatdemo.bots.messages import CARE_NOTICE, Reply, read_message
from chatdemo.bots.settings import BEAM_WIDTH, MAX_BEAM_WIDTH, check_count
from chatdemo.errors import InputError
from chatdemo.models.layers import device_of, pad
from chatdemo.models.seq2seq import MAX_MESSAGE
from chatdemo.models.topic import TopicSeq2Seq
from chatdemo.text.safety import mentions_self_harm
from chatdemo.text.tokens import tokenise
from chatdemo.text.vocabulary import BLANK, BOS, CHAT, EMOTIVE, EOS, PLAIN, Vocabulary

DECODING = Decoding(
    message_guidance=0.6, min_relevance=0.5, mutual_information=0.2, repetition_penalty=0.3, min_length=4
)


class Written(NamedTuple):
    text: str
    score: float  # what the beam is ranked by
    tokens: list[str]
    attention: NDArray[np.float32]


@dataclass(frozen=True)
class TopicReply(Reply):
    input_tokens: list[str] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    attention: NDArray[np.float32] = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    topics: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    alternatives: list[str] = field(default_factory=list)  # the whole beam, best first
    beam: list[Written] = field(default_factory=list)  # the same, with scores and attention


class TopicBot:
    def __init__(
        self, model: TopicSeq2Seq, vocabulary: Vocabulary, unit_words: Sequence[Sequence[str]] = ()
    ) -> None:
        self._model, self._vocabulary, self.unit_words = model, vocabulary, unit_words
        self._writer = Writer(model.core, vocabulary)

    @torch.inference_mode()
    def reply(
        self, message: str, beam_width: int = BEAM_WIDTH, plain: bool = False, topics: ArrayLike | None = None
    ) -> TopicReply:
        """With `plain`, the paper's beam search: no guidance, repetition control or reranking.

        `topics` stands in for the message's own topic activations.
        """
        text, width = read_message(message), check_count("beam_width", beam_width, MAX_BEAM_WIDTH)
        if mentions_self_harm(text):
            return TopicReply(CARE_NOTICE, notice=True)
        tokens = tokenise(text, self._vocabulary)
        read = tokens[-MAX_MESSAGE:]
        variants = [self._vocabulary.ids(read)] + [[BLANK]] * (not plain)
        encoded = self._model.core.encoder(pad(variants, device_of(self._model)))
        units = self._model.autoencoder(encoded.cell)
        if topics is not None:
            if np.shape(topics) != units.shape[1:] or not np.isfinite(topics).all():
                raise InputError(f"topics must be {units.size(1)} finite numbers.")
            units[0] = units.new_tensor(topics)
        memory, decoding = self._model.core.remember(encoded, units), PLAIN_DECODING if plain else DECODING
        beam = [
            Written(
                candidate.text, candidate.score, self._vocabulary.words(candidate.ids), candidate.attention
            )
            for candidate in self._writer.write(text, encoded.state, memory, PLAIN, width, decoding)
        ]
        return TopicReply(
            beam[0].text,
            truncated=len(read) < len(tokens),
            input_tokens=read,
            tokens=beam[0].tokens,
            attention=beam[0].attention,
            topics=units[0].cpu().numpy(),
            alternatives=[written.text for written in beam],
            beam=beam,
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
