"""Gathering the finished stages into a checkpoint set."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from chatdemo.checkpoint import Checkpoint, save_checkpoint
from chatdemo.corpus.pool_file import PoolEntry
from chatdemo.files import written_after
from chatdemo.models.networks import Architecture
from chatdemo.training.pipeline import figures
from chatdemo.training.plans import plan_of
from chatdemo.training.run import POOL_FILE, Run

_LAST_STAGE = {
    "aicrs": "aicrs_everyday",
    "generator": "adversarial",
}  # of a network with no stage of its name


def publish(run: Run, folder: Path) -> None:
    """Every stage must be done."""
    reached = figures(run)
    vocabulary = run.vocabulary()
    architecture = Architecture.from_dict(asdict(run.preset))
    networks = architecture.build(len(vocabulary))
    for name, network in networks._asdict().items():
        network.load_state_dict(run.weights(name if name in reached else _LAST_STAGE[name]))
    transitions = run.read_json("labels", "transitions")
    pool = [PoolEntry(*entry) for entry in run.read_json("everyday", "pool")]
    curves = {
        stage + path.stem.removeprefix("curve"): run.read_json(stage, path.stem)
        for stage in plan_of(run)
        for path in sorted((run.work_dir / stage).glob("curve*.json"))
    }
    words = run.read_json("unit_words", "words")
    checkpoint = Checkpoint(
        architecture, networks, vocabulary, transitions, pool, run.preset.name, reached, words, curves
    )
    own_pool = run.work_dir / "corpus" / POOL_FILE
    with written_after(folder / POOL_FILE, own_pool.read_bytes()) if run.own else nullcontext():
        save_checkpoint(checkpoint, folder)
