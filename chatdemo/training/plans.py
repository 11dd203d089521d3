"""The stages of each kind of run, in order."""

from dataclasses import dataclass

from chatdemo.training.run import Run


@dataclass(frozen=True)
class Stage:
    name: str
    function: str  # module:function in this package, imported only when the stage runs
    needs: tuple[str, ...]
    settings: tuple[str, ...] = ()  # the fields of the preset that it reads
    fits: bool = True  # it trains a network, and so every process takes part


Plan = dict[str, Stage]


def _plan(*stages: Stage) -> Plan:
    return {stage.name: stage for stage in stages}


STAGES = _plan(
    Stage("corpus", "prepare:corpus", (), ("corpus",), fits=False),
    Stage("embeddings", "embeddings:embeddings", ("corpus",), ("word2vec",), fits=False),
    Stage("seq2seq_chat", "seq2seq:seq2seq_chat", ("embeddings",), ("seq2seq", "seq2seq_chat")),
    Stage("aicrs_encoder", "aicrs:aicrs_encoder", ("embeddings",), ("aicrs", "aicrs_encoder")),
    Stage("aicrs_chat", "aicrs:aicrs_chat", ("aicrs_encoder",), ("aicrs_chat",)),
    Stage("everyday", "prepare:everyday", ("corpus",), fits=False),
    Stage(
        "seq2seq_everyday", "seq2seq:seq2seq_everyday", ("seq2seq_chat", "everyday"), ("seq2seq_everyday",)
    ),
    Stage("autoencoder", "topic:autoencoder", ("seq2seq_everyday",), ("topics", "autoencoder")),
    Stage("topic", "topic:topic", ("autoencoder",), ("topic",)),
    Stage("unit_words", "units:unit_words", ("topic",), fits=False),
    Stage("aicrs_everyday", "aicrs:aicrs_everyday", ("aicrs_chat", "everyday"), ("aicrs_everyday",)),
    Stage(
        "classifier", "classifier:classifier", ("embeddings", "everyday"), ("classifier", "classification")
    ),
    Stage("labels", "labels:labels", ("classifier",), fits=False),
    Stage("likelihood", "ecgan:likelihood", ("seq2seq_everyday", "labels"), ("generator", "likelihood")),
    Stage("content", "content:content", ("embeddings", "everyday"), ("content", "discrimination")),
    Stage("adversarial", "adversarial:adversarial", ("likelihood", "content"), ("adversarial", "rollouts")),
)

STUDIES = _plan(
    Stage("judge", "studies.judge:judge", ("corpus",), ("judge", "judging")),
    Stage("study_topics", "studies.topics:study_topics", ("topic",), ("study_topics",)),
    Stage("study_aicrs", "studies.aicrs:study_aicrs", ("aicrs_encoder",), ("study_aicrs",)),
    Stage("study_classifier", "studies.classifier:study_classifier", ("classifier",)),
    Stage("study_emotion", "studies.emotion:study_emotion", ("adversarial", "judge"), ("study_emotion",)),
)

_OWN_CORPUS = Stage("corpus", "own.prepare:corpus", (), ("corpus",), fits=False)

FROM_SCRATCH = _plan(
    _OWN_CORPUS,
    STAGES["everyday"],
    STAGES["embeddings"],
    Stage("seq2seq", "own.generators:seq2seq", ("embeddings", "everyday"), ("seq2seq", "seq2seq_everyday")),
    Stage("autoencoder", "topic:autoencoder", ("seq2seq",), ("topics", "autoencoder")),
    STAGES["topic"],
    STAGES["unit_words"],
    STAGES["aicrs_encoder"],
    Stage("aicrs", "own.aicrs:aicrs", ("aicrs_encoder", "everyday"), ("aicrs_everyday",)),
    STAGES["classifier"],
    STAGES["labels"],
    Stage("likelihood", "ecgan:likelihood", ("seq2seq", "labels"), ("generator", "likelihood")),
    STAGES["content"],
    STAGES["adversarial"],
)

FINE_TUNING = _plan(
    _OWN_CORPUS,
    STAGES["everyday"],
    Stage("topic", "own.generators:tune_topic", ("everyday",), ("topic",)),
    STAGES["unit_words"],
    Stage("aicrs", "own.aicrs:aicrs", ("everyday",), ("aicrs_everyday",)),
    Stage("classifier", "own.base:keep", ("corpus",), fits=False),
    STAGES["labels"],
    Stage("likelihood", "own.generators:tune_generator", ("everyday", "labels"), ("likelihood",)),
    Stage("content", "own.base:keep", ("corpus",), fits=False),
    STAGES["adversarial"],
)


def plan_of(run: Run) -> Plan:
    """The stages that a checkpoint set needs."""
    if run.own is None:
        return STAGES
    return FINE_TUNING if run.own.init else FROM_SCRATCH
