"""What the report takes from a training run whose studies are done."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch

from chatdemo.bots.demo import Demo
from chatdemo.checkpoint import Checkpoint
from chatdemo.corpus import everyday
from chatdemo.errors import TrainingError
from chatdemo.evaluation.intervals import Table
from chatdemo.training.machine import make_accelerator
from chatdemo.training.pipeline import figures, is_done
from chatdemo.training.plans import STUDIES
from chatdemo.training.presets import Preset
from chatdemo.training.run import Run
from chatdemo.training.studies.judge import Judge, load_judge


@dataclass(frozen=True)
class Studies:
    tables: dict[str, Table]
    judge: Judge
    earlier: Demo  # the topic seq2seq before the everyday set, and EC-GAN before adversarial training


def load_studies(
    checkpoint: Checkpoint,
    preset: Preset,
    work_dir: Path,
    device: torch.device,
    everyday_dir: Path = everyday.FOLDER,
) -> Studies:
    run = Run(preset, work_dir, Path(), everyday_dir, make_accelerator(device.type))
    if figures(run) != checkpoint.figures:
        raise TrainingError(f"{work_dir} is not the training run that made these checkpoints.")
    if waiting := [name for name in STUDIES if not is_done(run, name)]:
        raise TrainingError(f"{work_dir} lacks {', '.join(waiting)}. Run train_all.py with --studies.")
    tables = {
        title: table
        for name in STUDIES
        if name != "judge"
        for title, table in run.read_json(name, "tables").items()
    }
    fresh = checkpoint.architecture.build(len(checkpoint.vocabulary))
    fresh.topic.core.start_from(run.weights("seq2seq_chat"))
    networks = checkpoint.networks._replace(
        topic=fresh.topic.eval(), generator=run.load("likelihood", fresh.generator)
    )
    return Studies(tables, load_judge(run), Demo(replace(checkpoint, networks=networks), device))
