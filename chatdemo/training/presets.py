"""Every size and schedule that training uses, as three named presets."""

from dataclasses import dataclass, field, replace
from typing import Any

from chatdemo.checkpoint import CUSTOM
from chatdemo.models.aicrs import AicrsConfig
from chatdemo.models.classifiers import ClassifierConfig
from chatdemo.models.judge import JudgeConfig
from chatdemo.models.networks import Architecture
from chatdemo.models.seq2seq import Seq2SeqConfig
from chatdemo.models.topic import TopicConfig


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    max_batches: int | None = None  # in an epoch


@dataclass(frozen=True)
class CorpusSettings:
    public: bool  # False: the everyday set stands in for the public corpora
    vocabulary_size: int
    min_count: int = 5


@dataclass(frozen=True)
class Word2VecSettings:
    size: int  # at least every model's embedding size
    epochs: int


@dataclass(frozen=True)
class Preset(Architecture):
    """The networks' sizes, and a schedule for each time that one is fitted."""

    name: str
    corpus: CorpusSettings
    word2vec: Word2VecSettings
    seq2seq_chat: Schedule
    seq2seq_everyday: Schedule
    autoencoder: Schedule
    topic: Schedule
    aicrs_encoder: Schedule
    aicrs_chat: Schedule
    aicrs_everyday: Schedule
    classification: Schedule
    likelihood: Schedule
    discrimination: Schedule
    adversarial: Schedule
    rollouts: int
    validation_size: int = 2000
    judge: JudgeConfig = field(default_factory=JudgeConfig)
    judging: Schedule = Schedule(1, 32, 1e-4)
    study_topics: Schedule = Schedule(4, 128, 1.5e-3, max_batches=75)
    study_emotion: Schedule = Schedule(1, 128, 2e-3, max_batches=400)
    study_aicrs: Schedule = Schedule(1, 64, 2e-3, max_batches=400)


DEFAULT = Preset(
    name="default",
    corpus=CorpusSettings(public=True, vocabulary_size=7000),
    word2vec=Word2VecSettings(size=192, epochs=5),
    seq2seq=Seq2SeqConfig(embedding=192, hidden=256, attention=96),
    topics=TopicConfig(),
    aicrs=AicrsConfig(embedding=192, hidden=96, matching=64, context_length=72, reply_length=30),
    generator=Seq2SeqConfig(embedding=192, hidden=256, attention=96),
    classifier=ClassifierConfig(embedding=192, filters=64, hidden=64, dropout=0.4),
    content=ClassifierConfig(embedding=48, filters=64, hidden=64, dropout=0.1),
    seq2seq_chat=Schedule(3, 128, 3e-3),
    seq2seq_everyday=Schedule(6, 128, 3e-3),
    autoencoder=Schedule(10, 256, 1e-2),
    topic=Schedule(3, 128, 1.5e-3),
    aicrs_encoder=Schedule(2, 256, 3e-3),
    aicrs_chat=Schedule(1, 64, 1.5e-3, max_batches=1000),
    aicrs_everyday=Schedule(2, 64, 1.5e-3),
    classification=Schedule(4, 128, 4e-3),
    likelihood=Schedule(2, 128, 2e-3),
    discrimination=Schedule(3, 128, 5e-3),
    adversarial=Schedule(1, 128, 1.5e-4, max_batches=120),
    rollouts=2,
)

_TINY_SEQ2SEQ = Seq2SeqConfig(embedding=48, hidden=64, attention=32, dropout=0.0)
_TINY_CLASSIFIER = ClassifierConfig(embedding=32, filters=16, hidden=16, dropout=0.0)
TINY = Preset(
    name="tiny",
    corpus=CorpusSettings(public=False, vocabulary_size=2500),
    word2vec=Word2VecSettings(size=48, epochs=3),
    seq2seq=_TINY_SEQ2SEQ,
    topics=TopicConfig(layers=(64, 64, 128)),
    aicrs=AicrsConfig(embedding=32, hidden=16, matching=16, context_length=48, reply_length=30),
    generator=_TINY_SEQ2SEQ,
    classifier=_TINY_CLASSIFIER,
    content=_TINY_CLASSIFIER,
    seq2seq_chat=Schedule(1, 64, 1e-2, max_batches=250),
    seq2seq_everyday=Schedule(1, 64, 1e-2, max_batches=250),
    autoencoder=Schedule(1, 128, 1e-2, max_batches=150),
    topic=Schedule(1, 64, 5e-3, max_batches=100),
    aicrs_encoder=Schedule(1, 128, 1e-2, max_batches=100),
    aicrs_chat=Schedule(1, 32, 3e-3, max_batches=40),
    aicrs_everyday=Schedule(1, 32, 3e-3, max_batches=60),
    classification=Schedule(1, 64, 1e-2, max_batches=250),
    likelihood=Schedule(1, 64, 5e-3, max_batches=200),
    discrimination=Schedule(1, 64, 1e-2, max_batches=80),
    adversarial=Schedule(1, 32, 1e-4, max_batches=10),
    rollouts=2,
    validation_size=200,
)

PAPER = replace(
    DEFAULT,
    name="paper",
    corpus=CorpusSettings(public=True, vocabulary_size=40_000),
    word2vec=Word2VecSettings(size=512, epochs=10),
    seq2seq=Seq2SeqConfig(embedding=512, hidden=512, attention=512, dropout=0.3),
    topics=TopicConfig(layers=(384, 256, 128)),
    aicrs=AicrsConfig(
        embedding=300, hidden=300, matching=600, context_length=400, reply_length=150, dropout=0.5
    ),
    generator=Seq2SeqConfig(embedding=100, hidden=512, attention=512, dropout=0.3),
    classifier=ClassifierConfig(embedding=100, filters=128, hidden=128),
    content=ClassifierConfig(embedding=100, filters=128, hidden=128),
    seq2seq_chat=Schedule(10, 1024, 2e-3),
    seq2seq_everyday=Schedule(10, 1024, 2e-3),
    topic=Schedule(15, 1024, 1e-3),
    aicrs_chat=Schedule(3, 16, 4e-4),
    aicrs_everyday=Schedule(3, 16, 4e-4),
    likelihood=Schedule(20, 128, 1e-3),
    adversarial=Schedule(1, 128, 1e-4),
    rollouts=16,
)

PRESETS = {preset.name: preset for preset in (TINY, DEFAULT, PAPER)}


def for_own_corpus(preset: Preset, base: Architecture | None, epochs: int | None) -> Preset:
    """With `base`'s sizes and gentle schedules, to fine-tune it. `epochs` is for the main stages."""
    if base:
        preset = replace(
            preset,
            **vars(base),
            topic=Schedule(4, 64, 1e-3, preset.topic.max_batches),
            aicrs_everyday=Schedule(1, 32, 5e-4, preset.aicrs_everyday.max_batches),
            likelihood=Schedule(4, 64, 1e-3, preset.likelihood.max_batches),
            adversarial=replace(
                preset.adversarial, max_batches=min(20, preset.adversarial.max_batches or 20)
            ),
        )
    if epochs:
        main = ("seq2seq_everyday", "topic", "aicrs_everyday", "likelihood")
        schedules: dict[str, Any] = {name: replace(getattr(preset, name), epochs=epochs) for name in main}
        preset = replace(preset, **schedules)
    return replace(preset, name=CUSTOM, corpus=replace(preset.corpus, public=False))
