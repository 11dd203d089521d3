"""EC-GAN as a bot. It reads the message alone."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from chatdemo.bots.emotion import answering_emotion, message_emotion
from chatdemo.bots.generation import PLAIN_DECODING, Candidate, Decoding, Writer
from chatdemo.bots.messages import CARE_NOTICE, Reply, read_message
from chatdemo.bots.settings import AUTO, check_emotion
from chatdemo.checkpoint import Checkpoint
from chatdemo.emotions import EMOTIONS, HIDDEN
from chatdemo.models.classifiers import MAX_TOKENS, discriminator_reward
from chatdemo.models.ecgan import register_for
from chatdemo.models.layers import device_of, pad
from chatdemo.models.seq2seq import MAX_MESSAGE
from chatdemo.text.safety import mentions_self_harm
from chatdemo.text.tokens import tokenise
from chatdemo.text.vocabulary import BLANK

BEAM_WIDTH = 10
DECODING = Decoding(
    emotion_guidance=0.6,
    message_guidance=0.6,
    min_relevance=0.35,
    mutual_information=0.2,
    repetition_penalty=0.3,
    min_length=4,
)
_REWARD_WEIGHT = 1.5


@dataclass(frozen=True)
class EcganReply(Reply):
    emotion: str | None = None  # the one it answered in
    message_emotion: str | None = None  # by the classifier
    alternatives: list[str] = field(default_factory=list)  # the whole beam, best first


class Verdict(NamedTuple):
    """What the discriminators make of a reply."""

    informative: float  # the content discriminator's probability
    emotions: dict[str, float]  # the emotion discriminator's
    tokens: list[str]
    weights: list[float]  # its attention on each token


class EcganBot:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._networks, self._vocabulary = checkpoint.networks, checkpoint.vocabulary
        self._writer = Writer(checkpoint.networks.generator.core, checkpoint.vocabulary)
        self.transitions = np.array(checkpoint.transitions, np.int64)

    @torch.inference_mode()
    def reply(self, message: str, emotion: str = AUTO, plain: bool = False) -> EcganReply:
        """With `plain`, the likeliest reply: no guidance, repetition control or reranking."""
        text, emotion = read_message(message), check_emotion(emotion)
        if mentions_self_harm(text):
            return EcganReply(CARE_NOTICE, notice=True)
        ids = self._vocabulary.ids(tokenise(text, self._vocabulary))
        felt = message_emotion(self._networks.classifier, self._vocabulary, text, ids)
        wanted = answering_emotion(self.transitions, felt) if emotion == AUTO else EMOTIONS.index(emotion)

        generator, read = self._networks.generator, ids[-MAX_MESSAGE:]
        variants = 1 if plain else 3
        source = pad([read, [BLANK], read][:variants], device_of(generator))
        state, memory = generator.start(source, source.new_tensor([wanted, wanted, HIDDEN][:variants]))
        decoding = PLAIN_DECODING if plain else DECODING
        candidates = self._writer.write(text, state, memory, register_for(wanted), BEAM_WIDTH, decoding)
        texts = [candidate.text for candidate in (candidates if plain else self._rerank(candidates, wanted))]
        return EcganReply(
            texts[0],
            truncated=len(read) < len(ids),
            emotion=EMOTIONS[wanted],
            message_emotion=EMOTIONS[felt],
            alternatives=texts,
        )

    @torch.inference_mode()
    def discriminate(self, text: str) -> Verdict:
        tokens = tokenise(read_message(text), self._vocabulary)[-MAX_TOKENS:]
        ids = pad([self._vocabulary.ids(tokens)], device_of(self._networks.content))
        logits, weights = self._networks.classifier.explain(ids)
        emotions = dict(zip(EMOTIONS, logits[0].softmax(-1).tolist(), strict=True))
        return Verdict(
            self._networks.content(ids)[0].softmax(-1)[1].item(), emotions, tokens, weights[0].tolist()
        )

    def _rerank(self, candidates: list[Candidate], emotion: int) -> list[Candidate]:
        """The discriminators have a say in the choice, as they had in training."""
        content, classifier = self._networks.content, self._networks.classifier
        replies = pad([candidate.ids for candidate in candidates], device_of(content))
        rewards = discriminator_reward(
            content, classifier, replies, torch.full_like(replies[:, 0], emotion)
        ).cpu()
        scores = torch.tensor([candidate.score for candidate in candidates]) + _REWARD_WEIGHT * rewards
        return [candidates[i] for i in scores.argsort(descending=True, stable=True).tolist()]
