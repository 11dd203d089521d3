"""What `train_all.py` does: run the stages, publish the set, and print the figures."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from chatdemo.checkpoint import check_replaceable
from chatdemo.corpus import everyday
from chatdemo.errors import TrainingError
from chatdemo.places import SHIPPED
from chatdemo.training.machine import make_accelerator
from chatdemo.training.pipeline import STUDIES, figures, run_stages
from chatdemo.training.presets import DEFAULT, TINY, Preset
from chatdemo.training.publish import publish
from chatdemo.training.run import Figures, Run


def train(
    preset: Preset,
    stages: Sequence[str] = (),
    out: Path | None = None,
    work_dir: Path | None = None,
    data_dir: Path = Path("data"),
    device: str = "auto",
    everyday_dir: Path = everyday.FOLDER,
    studies: bool = False,
) -> None:
    work_dir = work_dir or Path("runs", preset.name)
    out = out or (SHIPPED if preset.name == DEFAULT.name else work_dir / "checkpoints")
    if preset.name == TINY.name and out.resolve() == SHIPPED.resolve():
        raise TrainingError(
            f"The tiny preset would replace the shipped models in {SHIPPED}. Choose another --out."
        )
    if not preset.corpus.public and (studies or STUDIES.keys() & set(stages)):
        raise TrainingError(
            f"The studies need the public corpora, which the {preset.name} preset does not read."
        )
    check_replaceable(out)
    run = Run(preset, work_dir, data_dir, everyday_dir, make_accelerator(device))
    print(f"Preset {preset.name} on {run.device}, mixed precision: {run.accelerator.mixed_precision}")

    work_dir.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(work_dir / "lock", timeout=0):
            _claim(run)
            run_stages(run, stages)
            if waiting := publish(run, out):
                print(f"{out} is unchanged. Stages still to run: {', '.join(waiting)}.")
            else:
                print(f'Saved. Serve it with: python app.py --checkpoints "{out}"')
                if studies:
                    run_stages(run, among=STUDIES)
    except Timeout:
        raise TrainingError(
            f"Another run is training in {work_dir}. Wait for it, or choose another --work-dir."
        ) from None

    print(_table(figures(run) | figures(run, STUDIES)))


def _claim(run: Run) -> None:
    """Another preset's stages would all count as out of date, and hours of training would be replaced."""
    path = run.work_dir / "preset.json"
    if not path.exists():
        run.write_json("preset", run.preset.name)
    if (owner := run.read_json("", "preset")) != run.preset.name:
        raise TrainingError(f"{run.work_dir} holds a run of the {owner} preset. Choose another --work-dir.")


def _table(stages: dict[str, Figures]) -> str:
    lines = [f"\n{'Stage':<18}{'Validation figure':<32}{'Value':>10}"]
    for stage, values in stages.items():
        for i, (name, value) in enumerate(values.items()):
            number = f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
            lines.append(f"{'' if i else stage:<18}{name:<32}{number:>10}")
    return "\n".join(lines) + "\n"
