"""The checkpoint set that fine-tuning starts from, grown to the new vocabulary."""

from collections import Counter
from pathlib import Path
from typing import TypeVar

import torch
from torch import nn

from chatdemo.checkpoint import load_checkpoint
from chatdemo.text.vocabulary import Vocabulary
from chatdemo.training.run import Figures, Run

Model = TypeVar("Model", bound=nn.Module)

_MAX_NEW_TOKENS = 10_000


def grown_vocabulary(base: Path, words: Counter[str]) -> Vocabulary:
    """Adds what the old tokens cannot spell: any character, and an English word that occurs twice."""
    vocabulary, unknown = load_checkpoint(base).vocabulary, Counter[str]()
    for word, count in words.items():
        for token in vocabulary.spell([word]):
            unknown[token] += count * (token not in vocabulary)
    new = [token for token, count in unknown.most_common() if count >= min(len(token), 2)]
    return Vocabulary(vocabulary.tokens + new[:_MAX_NEW_TOKENS])


def inherit(run: Run, name: str, model: Model) -> Model:
    """Gives `model` the weights of the base's network `name`. A new token starts near the mean of the old."""
    assert run.own and run.own.init
    weights = getattr(load_checkpoint(run.own.init).networks, name).state_dict()
    for key, wanted in model.state_dict().items():
        if wanted.shape != (old := weights[key]).shape:
            noise = torch.randn(len(wanted) - len(old), *old.shape[1:])
            weights[key] = torch.cat([old, old.mean(0) + 0.3 * old.std(0) * noise])
    model.load_state_dict(weights)
    return model.to(run.device).eval()


def keep(run: Run) -> Figures:
    """A discriminator stays as it was: a small corpus would only make it forget."""
    model = getattr(run.preset.build(len(run.vocabulary())), run.stage)
    run.save_weights(inherit(run, run.stage, model).state_dict())
    return {}
