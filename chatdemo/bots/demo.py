"""The three bots together."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from chatdemo.bots.aicrs import POOL, AicrsBot, AicrsReply, FirstStage
from chatdemo.bots.ecgan import EcganBot, EcganReply
from chatdemo.bots.emotion import AUTO, emotion_log_probs
from chatdemo.bots.messages import read_message
from chatdemo.bots.pools import Pool, Retrieved
from chatdemo.bots.topic import BEAM_WIDTH, MAX_BEAM_WIDTH, TopicBot, TopicReply
from chatdemo.checkpoint import Checkpoint
from chatdemo.emotions import EMOTIONS
from chatdemo.errors import InputError
from chatdemo.text.tokens import tokenise

POOL_SIZE = 30
_BATCH = 256


@dataclass(frozen=True)
class Turn:
    topic: TopicReply
    aicrs: AicrsReply
    ecgan: EcganReply


class Demo:
    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        for network in checkpoint.networks:
            network.to(device)
        self.device, self._checkpoint = device, checkpoint
        # PyTorch's MPS backend crashes when two threads use it at once.
        self._exclusive = threading.Lock() if device.type == "mps" else nullcontext()
        self.topic = TopicBot(checkpoint.networks.topic, checkpoint.vocabulary)
        self.ecgan = EcganBot(checkpoint)
        pools: dict[str, FirstStage] = {
            POOL: partial(Pool(checkpoint.pool).retrieve, size=POOL_SIZE),
            "generated": self._generated,
        }
        self.aicrs = AicrsBot(checkpoint.networks.aicrs, checkpoint.vocabulary, pools)

    def compare(
        self,
        message: str,
        history: Sequence[str] = (),
        beam_width: int = BEAM_WIDTH,
        pool: str = POOL,
        emotion: str = AUTO,
        plain: bool = False,
    ) -> Turn:
        """All three replies. Only AICRS reads `history`."""
        jobs = self.jobs(message, history, beam_width, pool, emotion, plain)
        finished = dict(run_together(jobs))
        return Turn(**{name: finished[name].result() for name in jobs})

    def jobs(
        self, message: str, history: Sequence[str], beam_width: int, pool: str, emotion: str, plain: bool
    ) -> dict[str, Callable[[], Any]]:
        """A call for each model, under its name in `Turn`."""
        return {
            "topic": partial(self._call, self.topic.reply, message, beam_width, plain),
            "aicrs": partial(self._call, self.aicrs.reply, message, history, pool),
            "ecgan": partial(self._call, self.ecgan.reply, message, emotion, plain),
        }

    def _call(self, reply: Callable[..., Any], *arguments: Any) -> Any:
        with self._exclusive:
            return reply(*arguments)

    def classify_emotion(self, texts: Sequence[str]) -> list[str]:
        if isinstance(texts, str):
            raise InputError("classify_emotion takes a list of texts.")
        vocabulary, classifier = self._checkpoint.vocabulary, self._checkpoint.networks.classifier
        ids = [vocabulary.ids(tokenise(read_message(text), vocabulary)) for text in texts]
        batches = (emotion_log_probs(classifier, ids[i : i + _BATCH]) for i in range(0, len(ids), _BATCH))
        return [EMOTIONS[label] for batch in batches for label in batch.argmax(-1).tolist()]

    def _generated(self, message: str, _history: Sequence[str]) -> list[Retrieved]:
        """The two generators' beams for this message. No first stage orders them."""
        texts = (
            self.topic.reply(message, MAX_BEAM_WIDTH).alternatives + self.ecgan.reply(message).alternatives
        )
        return [Retrieved(text, 0.0) for text in dict.fromkeys(texts)]


def run_together(jobs: dict[str, Callable[[], Any]]) -> Iterator[tuple[str, Future[Any]]]:
    """Start every job at once, and yield each as it finishes or fails."""
    with ThreadPoolExecutor(len(jobs)) as threads:
        names = {threads.submit(job): name for name, job in jobs.items()}
        yield from ((names[done], done) for done in as_completed(names))
