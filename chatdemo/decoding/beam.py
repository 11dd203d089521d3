"""Beam search that keeps each hypothesis's attention.

The model runs on its device. The search's own many small steps run in NumPy, on scores that come
to the host in one piece for all beams.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from chatdemo.decoding.step import Step
from chatdemo.text.vocabulary import EOS

Scores = NDArray[np.float32]
Tokens = NDArray[np.int64]
# (the tokens so far (B, T), the next one's log-probabilities (B, variants, V)) -> new scores (B, V)
Constraint = Callable[[Tokens, Scores], Scores]


class Hypothesis(NamedTuple):
    tokens: list[int]  # without the end token
    score: float  # with it
    log_probs: list[float]  # by each variant, with the end token and before any constraint
    attention: Scores  # (len(tokens), S), of the first variant


def beam_search(step: Step, state: Tensor, start: int, width: int, constrain: Constraint) -> list[Hypothesis]:
    """Up to `width` replies, best first. `constrain` must end them, by ruling out all but the end token.

    The rows of `state` are variants of one request, which all follow the same tokens; `step` is given
    each beam's variants in turn. A finished reply keeps its place in the beam, so width 1 is greedy search.
    """
    variants = len(state)
    tokens, totals = np.array([[start]]), np.zeros(1, np.float32)
    log_probs, paths = np.zeros((1, variants), np.float32), np.zeros((1, 1), np.int64)
    attention: list[Tensor] = []  # each step's; `paths` holds each beam's row in them
    ended: list[tuple[Tokens, float, Scores, Tokens]] = []
    while len(tokens):
        output, state, weights = step(
            torch.from_numpy(tokens[:, -1].repeat(variants)).to(state.device), state
        )
        attention.append(weights[::variants])
        raw = output.cpu().numpy().reshape(len(tokens), variants, -1)
        scores = constrain(tokens[:, 1:], raw)
        scores += totals[:, None]
        best = _best(scores, width - len(ended))
        parents, chosen = np.divmod(best, raw.shape[-1])
        totals, log_probs = scores[parents, chosen], log_probs[parents] + raw[parents, :, chosen]

        alive = chosen != EOS
        ended += [
            (tokens[parents[i], 1:], totals[i], log_probs[i], paths[parents[i], :-1])
            for i in (~alive).nonzero()[0]
        ]
        parents, totals, log_probs = parents[alive], totals[alive], log_probs[alive]
        tokens = np.concatenate([tokens[parents], chosen[alive, None]], 1)
        paths = np.concatenate(
            [paths[parents], paths[:, -1:].max() + 1 + np.arange(len(parents))[:, None]], 1
        )
        rows = (variants * parents[:, None] + np.arange(variants)).ravel()
        state = state.index_select(0, torch.from_numpy(rows).to(state.device))

    seen = torch.cat(attention).cpu().numpy()
    hypotheses = (
        Hypothesis(ids.tolist(), float(total), sums.tolist(), seen[path]) for ids, total, sums, path in ended
    )
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)


def _best(scores: Scores, count: int) -> Tokens:
    """The flat places of the `count` highest finite scores (B, V), highest first."""
    # Whatever is among the best of all is at least as high as the first beam's own best few.
    cut, flat = max(0, scores.shape[1] - count), scores.ravel()
    floor = np.partition(scores[0], cut)[cut] if cut else -np.inf
    places = np.flatnonzero(flat >= max(floor, np.finfo(np.float32).min))
    return places[np.argsort(-flat[places], kind="stable")[:count]]
