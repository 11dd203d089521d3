"""The three bots together."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import torch

from chatdemo.bots.aicrs import AicrsBot, AicrsReply, FirstStage
from chatdemo.bots.ecgan import EcganBot, EcganReply
from chatdemo.bots.emotion import emotion_log_probs
from chatdemo.bots.messages import read_message
from chatdemo.bots.pools import Pool, Retrieved
from chatdemo.bots.settings import AUTO, BEAM_WIDTH, POOL_SIZE, PoolChoice, Settings
from chatdemo.bots.topic import TopicBot, TopicReply
from chatdemo.checkpoint import Checkpoint, load_checkpoint
from chatdemo.corpus.pool_file import GENERATED, POOL, SUFFIX, check_pool_name, load_pool
from chatdemo.devices import choose_device
from chatdemo.emotions import EMOTIONS
from chatdemo.errors import InputError
from chatdemo.models.packing import for_inference
from chatdemo.text.tokens import tokenise

MODELS = ("topic", "aicrs", "ecgan")
_BATCH = 256


@dataclass(frozen=True)
class Turn:
    topic: TopicReply
    aicrs: AicrsReply
    ecgan: EcganReply


class Demo:
    def __init__(
        self,
        checkpoint: Checkpoint,
        device: torch.device,
        pools: Mapping[str, Pool] | None = None,
        folder: Path | None = None,
    ) -> None:
        checkpoint = replace(checkpoint, networks=for_inference(checkpoint.networks, device))
        self.device, self.checkpoint, self.folder = device, checkpoint, folder
        # PyTorch's MPS backend crashes when two threads use it at once.
        self.exclusive = threading.RLock() if device.type == "mps" else nullcontext()
        # On a stream of its own, a model's kernels overlap the others'.
        self._streams = (
            {model: torch.cuda.Stream(device) for model in MODELS} if device.type == "cuda" else {}
        )
        self.topic = TopicBot(checkpoint.networks.topic, checkpoint.vocabulary, checkpoint.unit_words)
        self.ecgan = EcganBot(checkpoint)
        first_stages: dict[str, FirstStage] = {
            POOL: Pool(checkpoint.pool).retrieve,
            GENERATED: partial(self._generated, Settings()),
            **{name: pool.retrieve for name, pool in (pools or {}).items()},
        }
        default = next(iter(pools or ()), POOL)  # whoever brings a pool wants to see it used
        self.aicrs = AicrsBot(checkpoint.networks.aicrs, checkpoint.vocabulary, first_stages, default)

    def compare(
        self,
        message: str,
        history: Sequence[str] = (),
        beam_width: int = BEAM_WIDTH,
        pool: PoolChoice = None,
        emotion: str = AUTO,
        plain: bool = False,
        pool_size: int = POOL_SIZE,
    ) -> Turn:
        """All three replies. Only AICRS reads `history`."""
        return self.turn(message, history, Settings(beam_width, pool, emotion, plain, pool_size))

    def turn(self, message: str, history: Sequence[str], settings: Settings) -> Turn:
        jobs = self.jobs(message, history, settings)
        if self.device.type != "cuda":  # on a CPU, threads gain one turn nothing
            return Turn(**{name: job() for name, job in jobs.items()})
        finished = dict(run_together(jobs))
        return Turn(**{name: finished[name].result() for name in jobs})

    def jobs(self, message: str, history: Sequence[str], settings: Settings) -> dict[str, Callable[[], Any]]:
        """A call for each model, under its name in `Turn`."""
        pool = partial(self._generated, settings) if settings.pool == GENERATED else settings.pool
        return {
            "topic": partial(
                self._call, "topic", self.topic.reply, message, settings.beam_width, settings.plain
            ),
            "aicrs": partial(
                self._call, "aicrs", self.aicrs.reply, message, history, pool, settings.pool_size
            ),
            "ecgan": partial(
                self._call, "ecgan", self.ecgan.reply, message, settings.emotion, settings.plain
            ),
        }

    def _call(self, model: str, reply: Callable[..., Any], *arguments: Any) -> Any:
        with self.exclusive, torch.cuda.stream(self._streams[model]) if self._streams else nullcontext():
            return reply(*arguments)

    def classify_emotion(self, texts: Sequence[str]) -> list[str]:
        if isinstance(texts, str):
            raise InputError("classify_emotion takes a list of texts.")
        vocabulary, classifier = self.checkpoint.vocabulary, self.checkpoint.networks.classifier
        ids = [vocabulary.ids(tokenise(read_message(text), vocabulary)) for text in texts]
        batches = (emotion_log_probs(classifier, ids[i : i + _BATCH]) for i in range(0, len(ids), _BATCH))
        return [EMOTIONS[label] for batch in batches for label in batch.argmax(-1).tolist()]

    def _generated(
        self, settings: Settings, message: str, _history: Sequence[str], size: int
    ) -> list[Retrieved]:
        """The two generators' beams for this message, taking turns."""
        beams = zip_longest(
            self.topic.reply(message, settings.beam_width, settings.plain).alternatives,
            self.ecgan.reply(message, settings.emotion, settings.plain).alternatives,
        )
        return [Retrieved(text, 0.0) for text in dict.fromkeys(chain(*beams)) if text][:size]


def load_demo(folder: Path, device_name: str | None, pool_files: Iterable[Path]) -> Demo:
    checkpoint, device = load_checkpoint(folder), choose_device(device_name)
    paths: dict[str, Path] = {}
    for path in (*pool_files, *sorted(folder.glob(f"*{SUFFIX}"))):
        check_pool_name(path)
        if paths.setdefault(path.stem, path).resolve() != path.resolve():
            raise InputError(f"There is already a pool named {path.stem}. Rename {path}.")
    return Demo(checkpoint, device, {name: Pool(load_pool(path)) for name, path in paths.items()}, folder)


def run_together(jobs: dict[str, Callable[[], Any]]) -> Iterator[tuple[str, Future[Any]]]:
    """Start every job at once, and yield each as it finishes or fails."""
    with ThreadPoolExecutor(len(jobs)) as threads:
        names = {threads.submit(job): name for name, job in jobs.items()}
        yield from ((names[done], done) for done in as_completed(names))
