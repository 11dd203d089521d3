"""Gathering the finished stages into a checkpoint set."""

from dataclasses import asdict
from pathlib import Path

from chatdemo.checkpoint import Checkpoint, save_checkpoint
from chatdemo.corpus.pool_file import PoolEntry
from chatdemo.models.networks import Architecture
from chatdemo.training.pipeline import STAGES, figures
from chatdemo.training.run import Run

_LAST_STAGE = {
    "topic": "topic",
    "aicrs": "aicrs_everyday",
    "generator": "adversarial",
    "classifier": "classifier",
    "content": "content",
}


def publish(run: Run, folder: Path) -> list[str]:
    """Write the set if every stage is done. Otherwise touch nothing, and return the stages that are not."""
    reached = figures(run)
    if waiting := [name for name in STAGES if name not in reached]:
        return waiting
    vocabulary = run.vocabulary()
    architecture = Architecture.from_dict(asdict(run.preset))
    networks = architecture.build(len(vocabulary))
    for name, network in networks._asdict().items():
        network.load_state_dict(run.weights(_LAST_STAGE[name]))
    transitions = run.read_json("labels", "transitions")
    pool = [PoolEntry(*entry) for entry in run.read_json("everyday", "pool")]
    curves = {
        stage + path.stem.removeprefix("curve"): run.read_json(stage, path.stem)
        for stage in STAGES
        for path in sorted((run.work_dir / stage).glob("curve*.json"))
    }
    words = run.read_json("unit_words", "words")
    save_checkpoint(
        Checkpoint(
            architecture, networks, vocabulary, transitions, pool, run.preset.name, reached, words, curves
        ),
        folder,
    )
    return []
