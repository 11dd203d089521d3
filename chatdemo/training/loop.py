"""The one training loop: AdamW, warm-up and linear decay, mixed precision, and resuming."""

import io
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

from chatdemo.errors import TrainingError
from chatdemo.files import write_atomically
from chatdemo.training.lazy import numpy_rng
from chatdemo.training.presets import Schedule
from chatdemo.training.processes import agree_on_weights, is_writer, process_count, sum_shares
from chatdemo.training.run import Run

Example = TypeVar("Example")

SAVE_EVERY_SECONDS = 60
_WARM_UP = 0.03
_CURVE_POINTS = 50


@dataclass
class _Progress:
    epoch: int = 0
    batch: int = 0
    best_score: float = -math.inf
    best_weights: dict[str, Tensor] | None = None
    losses: list[float] = field(default_factory=list)


def fit(
    run: Run,
    model: nn.Module,
    schedule: Schedule,
    examples: Callable[[Random], Sequence[Example]],
    loss: Callable[[list[Example]], Tensor],
    length: Callable[[Example], int] = lambda _: 0,
    score: Callable[[], float] | None = None,
    part: str = "",
) -> None:
    """Train `model` in place, and leave it in evaluation mode.

    `examples` draws an epoch's data; a batch holds examples of like `length`. `loss` returns this
    process's share of a batch's loss. With `score`, the epoch that scores highest is kept. `part` tells
    apart several fits of one stage, which see the same batches. Randomness is seeded by position, so a
    resumed run ends as an unbroken one would.
    """
    accelerator = run.accelerator
    parameters = [p for p in model.to(run.device).parameters() if p.requires_grad]
    optimiser = accelerator.prepare(
        torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    )
    path = run.folder / f"resume{part}.pt"
    progress = _resume(path, model, optimiser)
    agree_on_weights(model)
    saved_at = time.monotonic()

    while progress.epoch < schedule.epochs:
        rng = Random(f"{run.stage} {progress.epoch}")
        drawn = examples(rng)
        batches = batch_by_length(drawn, schedule.batch_size, length, rng)[: schedule.max_batches]
        if not (batches := [rows for rows in batches if len(rows) >= process_count()]):
            raise TrainingError(f"Stage {run.stage} has no batch with an example for each process.")
        seeds = [rng.getrandbits(32) for _ in batches]
        label = f"{run.stage} {part}".strip() + f" {progress.epoch + 1}/{schedule.epochs}"
        bar = tqdm(
            batches[progress.batch :],
            label,
            len(batches),
            initial=progress.batch,
            mininterval=1,
            disable=not is_writer(),
        )
        model.train()
        for rows in bar:
            done = (progress.epoch + (progress.batch + 0.5) / len(batches)) / schedule.epochs
            optimiser.param_groups[0]["lr"] = schedule.learning_rate * min(done / _WARM_UP, 1, 2 * (1 - done))
            torch.manual_seed(seeds[progress.batch])
            with accelerator.autocast():
                value = loss([drawn[i] for i in rows])
            accelerator.backward(value)
            if not math.isfinite(shown := sum_shares(value, parameters)):
                raise TrainingError(f"Stage {run.stage} diverged: its loss is {shown}.")
            accelerator.clip_grad_norm_(parameters, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            bar.set_postfix(loss=f"{shown:.3f}", refresh=False)
            progress.losses.append(shown)
            progress.batch += 1
            if time.monotonic() - saved_at >= SAVE_EVERY_SECONDS:
                _save(path, model, optimiser, progress)
                saved_at = time.monotonic()
        model.eval()
        if score and (reached := score()) >= progress.best_score:
            progress.best_score = reached
            progress.best_weights = {name: tensor.clone() for name, tensor in model.state_dict().items()}
        progress.epoch, progress.batch = progress.epoch + 1, 0
        _save(path, model, optimiser, progress)

    run.write_json(f"curve {part}".strip(), curve(list(enumerate(progress.losses, 1))))
    if progress.best_weights:
        model.load_state_dict(progress.best_weights)
    model.eval()
    accelerator.free_memory()


def curve(losses: Sequence[tuple[int, float]]) -> list[list[float]]:
    """The mean step and loss of each of a few equal stretches."""
    stretches = np.array_split(np.array(losses), min(_CURVE_POINTS, len(losses)))
    return [stretch.mean(0).round(4).tolist() for stretch in stretches]


def batch_by_length(
    examples: Sequence[Example], size: int, length: Callable[[Example], int], rng: Random
) -> list[NDArray[np.int64]]:
    """Each batch's places in `examples`."""
    shuffled = numpy_rng(rng).permutation(len(examples))
    lengths = np.fromiter(map(length, examples), np.int32, len(examples))
    ordered = shuffled[lengths[shuffled].argsort(kind="stable")]
    batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    rng.shuffle(batches)
    return batches


@torch.no_grad()
def predict(
    examples: Sequence[Example],
    function: Callable[[list[Example]], Tensor],
    length: Callable[[Example], int] = lambda _: 0,
    size: int = 256,
) -> Tensor:
    """`function`'s rows for all the examples, in their order, on the CPU."""
    order = np.fromiter(map(length, examples), np.int32, len(examples)).argsort(kind="stable")
    batches = ([examples[i] for i in order[start : start + size]] for start in range(0, len(order), size))
    return torch.cat([function(batch).cpu() for batch in batches])[order.argsort()]


def _save(path: Path, model: nn.Module, optimiser: Any, progress: _Progress) -> None:
    if not is_writer():
        return
    buffer = io.BytesIO()
    torch.save([model.state_dict(), optimiser.state_dict(), vars(progress)], buffer)
    write_atomically(path, buffer.getvalue())


def _resume(path: Path, model: nn.Module, optimiser: Any) -> _Progress:
    if not path.exists():
        return _Progress()
    weights, optimiser_state, progress = torch.load(path, map_location="cpu", weights_only=True)
    model.load_state_dict(weights)
    optimiser.load_state_dict(optimiser_state)
    return _Progress(**progress)
