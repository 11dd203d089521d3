"""Completing a batch of replies at random or greedily."""

import torch
from torch import Tensor

from chatdemo.decoding.step import Step
from chatdemo.text.vocabulary import EOS, PAD


@torch.no_grad()
def complete(
    step: Step, state: Tensor, prefixes: Tensor, max_length: int, chances: Tensor | None = None
) -> Tensor:
    """Continue each padded prefix (B, P) to its end token or to `max_length` tokens in all.

    `chances` (B, max_length) are uniform random numbers to sample by. Without them, it is greedy.
    """
    columns = [prefixes[:, 0]]
    ended = torch.zeros_like(columns[0], dtype=torch.bool)
    for position in range(1, max_length):
        scores, state, _ = step(columns[-1], state)
        scores[:, PAD] = -torch.inf
        tokens = scores.argmax(-1) if chances is None else draw(scores, chances[:, position, None])[:, 0]
        if position < prefixes.size(1):
            tokens = torch.where(prefixes[:, position] == PAD, tokens, prefixes[:, position])
        columns.append(tokens.masked_fill(ended, PAD))
        ended = ended | (tokens == EOS)
        if ended.all():
            break
    return torch.stack(columns, 1)


def draw(scores: Tensor, chances: Tensor) -> Tensor:
    """(B, N): a sample from each row's softmax for each of its uniform random numbers.

    torch.multinomial draws a number for every token, which dominates on a CPU.
    """
    cumulative = scores.softmax(-1).cumsum(-1)
    return torch.searchsorted(cumulative, (1 - chances) * cumulative[:, -1:])
