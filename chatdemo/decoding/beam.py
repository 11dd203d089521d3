"""Beam search that keeps each hypothesis's attention."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from chatdemo.decoding.step import Step
from chatdemo.text.vocabulary import EOS

# (the tokens so far (B, T), scores of the next token (B, V)) -> the scores to search on
Constraint = Callable[[Tensor, Tensor], Tensor]


class Hypothesis(NamedTuple):
    tokens: list[int]  # without the end token
    score: float  # with it
    attention: Tensor  # (len(tokens), S)


def beam_search(
    step: Step, state: Tensor, start: int, width: int, max_length: int, constrain: Constraint
) -> list[Hypothesis]:
    """Up to `width` replies, best first, from a `state` with a batch of one.

    A finished reply keeps its place in the beam, so width 1 is greedy search.
    """
    tokens = torch.tensor([[start]], device=state.device)
    totals = torch.zeros(1, device=state.device)
    attention: Tensor | None = None
    finished: list[Hypothesis] = []
    for length in range(max_length + 1):
        raw, state, weights = step(tokens[:, -1], state)
        attention = weights[:, None] if attention is None else torch.cat([attention, weights[:, None]], 1)
        if length < max_length:
            scores = totals[:, None] + constrain(tokens[:, 1:], raw)
            totals, best = scores.flatten().topk(min(width - len(finished), scores.numel()))
            parents, chosen = best // scores.size(1), best % scores.size(1)
        else:
            totals, parents = totals + raw[:, EOS], torch.arange(len(totals), device=state.device)
            chosen = torch.full_like(parents, EOS)

        possible = totals.isfinite()
        for i in (possible & (chosen == EOS)).nonzero().flatten().tolist():
            finished.append(
                Hypothesis(tokens[parents[i], 1:].tolist(), totals[i].item(), attention[parents[i], :-1])
            )
        alive = possible & (chosen != EOS)
        parents, totals = parents[alive], totals[alive]
        if len(parents) == 0:
            break
        tokens = torch.cat([tokens[parents], chosen[alive, None]], 1)
        state, attention = state[parents], attention[parents]
    return sorted(finished, key=lambda hypothesis: -hypothesis.score)
