"""The stages, their order, and knowing which of them are done."""

import json
import pkgutil
import uuid
import zlib
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from chatdemo.corpus.sources import SOURCES
from chatdemo.corpus.splits import HELD_OUT
from chatdemo.errors import TrainingError
from chatdemo.files import json_bytes, sha256, write_atomically
from chatdemo.training.run import Figures, Run

_RECORD = "stage.json"


@dataclass(frozen=True)
class Stage:
    """`name` is also its function in `module`, which is imported only when the stage runs."""

    name: str
    module: str
    needs: tuple[str, ...]
    settings: tuple[str, ...]  # the fields of the preset that it reads


STAGES = {
    stage.name: stage
    for stage in (
        Stage("corpus", "prepare", (), ("corpus",)),
        Stage("embeddings", "embeddings", ("corpus",), ("word2vec",)),
        Stage("seq2seq_chat", "seq2seq", ("embeddings",), ("seq2seq", "seq2seq_chat")),
        Stage("aicrs_encoder", "aicrs", ("embeddings",), ("aicrs", "aicrs_encoder")),
        Stage("aicrs_chat", "aicrs", ("aicrs_encoder",), ("aicrs_chat",)),
        Stage("everyday", "prepare", ("corpus",), ()),
        Stage("seq2seq_everyday", "seq2seq", ("seq2seq_chat", "everyday"), ("seq2seq_everyday",)),
        Stage("autoencoder", "topic", ("seq2seq_everyday",), ("topics", "autoencoder")),
        Stage("topic", "topic", ("autoencoder",), ("topic",)),
        Stage("unit_words", "units", ("topic",), ()),
        Stage("aicrs_everyday", "aicrs", ("aicrs_chat", "everyday"), ("aicrs_everyday",)),
        Stage("classifier", "classifier", ("embeddings", "everyday"), ("classifier", "classification")),
        Stage("labels", "classifier", ("classifier",), ()),
        Stage("likelihood", "ecgan", ("seq2seq_everyday", "labels"), ("generator", "likelihood")),
        Stage("content", "content", ("embeddings", "everyday"), ("content", "discrimination")),
        Stage("adversarial", "adversarial", ("likelihood", "content"), ("adversarial", "rollouts")),
    )
}


STUDIES = {
    stage.name: stage
    for stage in (
        Stage("judge", "studies.judge", ("corpus",), ("judge", "judging")),
        Stage("study_topics", "studies.topics", ("topic",), ("study_topics",)),
        Stage("study_aicrs", "studies.aicrs", ("aicrs_encoder",), ("study_aicrs",)),
        Stage("study_classifier", "studies.classifier", ("classifier",), ()),
        Stage("study_emotion", "studies.emotion", ("adversarial", "judge"), ("study_emotion",)),
    )
}
_ALL = STAGES | STUDIES


def run_stages(run: Run, names: Sequence[str] = (), among: Container[str] = STAGES) -> None:
    """Run the named stages, afresh if they were done; by default, those of `among` that are not done."""
    if unknown := [name for name in names if name not in _ALL]:
        raise TrainingError(f"There is no stage {unknown[0]!r}. The stages are {', '.join(_ALL)}.")
    for name, stage in _ALL.items():
        if name in names if names else name in among and not is_done(run, name):
            if missing := [need for need in stage.needs if not is_done(run, need)]:
                raise TrainingError(
                    f"Stage {name} needs {' and '.join(missing)}, missing or out of date in {run.work_dir}. "
                    "Run without --stage to build everything that is needed."
                )
            _run_stage(replace(run, stage=name), stage)


def is_done(run: Run, name: str) -> bool:
    """Finished, with today's settings and today's results of every stage before it."""
    record = _record(run, name)
    return (
        "figures" in record
        and record["inputs"] == _inputs(run, _ALL[name])
        and all(is_done(run, need) for need in _ALL[name].needs)
    )


def figures(run: Run, among: Iterable[str] = STAGES) -> dict[str, Figures]:
    return {name: _record(run, name)["figures"] for name in among if is_done(run, name)}


def _run_stage(run: Run, stage: Stage) -> None:
    record, inputs = _record(run, stage.name), _inputs(run, stage)
    if not record and any(path.suffix != ".partial" for path in run.folder.glob("*")):
        raise TrainingError(
            f"{run.folder} holds files that training did not write. Choose another --work-dir."
        )
    if record.get("inputs") != inputs or "figures" in record:
        # In this order, so that a kill leaves neither a finished record nor stale progress in force.
        write_atomically(run.folder / _RECORD, json_bytes({"inputs": None}))
        for path in run.folder.glob("resume*.pt"):
            path.unlink()
        write_atomically(run.folder / _RECORD, json_bytes({"inputs": inputs}))

    print(f"== {stage.name}", flush=True)
    torch.manual_seed(zlib.crc32(stage.name.encode()))
    result = pkgutil.resolve_name(f"chatdemo.training.{stage.module}:{stage.name}")(run)
    write_atomically(
        run.folder / _RECORD, json_bytes({"inputs": inputs, "id": uuid.uuid4().hex, "figures": result})
    )
    for path in run.folder.glob("resume*.pt"):
        path.unlink()


def _record(run: Run, name: str) -> dict[str, Any]:
    path = run.work_dir / name / _RECORD
    return json.loads(path.read_bytes()) if path.exists() else {}


def _inputs(run: Run, stage: Stage) -> str:
    parts: list[str | None] = [repr(getattr(run.preset, field)) for field in stage.settings]
    parts += [_record(run, need).get("id") for need in stage.needs]
    if stage.name == "corpus" and run.preset.corpus.public:
        parts += [sha256(path.read_bytes()) for path in (SOURCES, HELD_OUT)]
    if stage.name == "everyday" or (stage.name == "corpus" and not run.preset.corpus.public):
        parts += [sha256(path.read_bytes()) for path in sorted(run.everyday_dir.glob("*/*.tsv"))]
    return sha256(json_bytes(parts))
