"""What steers a search away from loops, stock replies and malformed text."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from chatdemo.decoding.step import Step
from chatdemo.text.vocabulary import EOS

_IMPLAUSIBLE = 4.0  # nats below the likeliest token


def guided(step: Step, weights: Sequence[float]) -> Step:
    """Favour what the model says only when it knows something, such as the emotion.

    The state is (B, 1 + len(weights), ...): the model told everything, then one variant for each
    weight, with something hidden. `step` takes those rows flattened.
    """

    def guided_step(tokens: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        beams, variants = state.shape[:2]
        outputs = step(tokens.repeat_interleave(variants), state.flatten(0, 1))
        scores, state, attention = (output.unflatten(0, (beams, variants)) for output in outputs)
        informed = scores[:, 0]
        if not weights:
            return informed, state, attention[:, 0]
        # Only plausible tokens gain: the ratio of two tiny probabilities is noise.
        plausible = informed > informed.amax(-1, keepdim=True) - _IMPLAUSIBLE
        gain = sum((weight * (informed - scores[:, i]) for i, weight in enumerate(weights, 1)), 0 * informed)
        pushed = informed + torch.where(plausible, gain, gain.clamp(max=0))
        return pushed.log_softmax(-1), state, attention[:, 0]

    return guided_step


@dataclass(frozen=True)
class Rules:
    """A constraint for beam search. The masks are boolean (V)."""

    banned: Tensor
    marks: Tensor  # punctuation, which starts no reply and follows no other mark
    unfinished: Tensor  # tokens that no reply ends on
    max_length: int
    min_length: int = 1
    repetition_penalty: float = 0.0  # above 0, a repeated pair of tokens is also ruled out

    def __call__(self, tokens: Tensor, scores: Tensor) -> Tensor:
        length = tokens.size(1)
        ruled_out = self.banned.repeat(len(tokens), 1)
        if length == 0:
            ruled_out |= self.marks
        else:
            ruled_out |= self.marks & self.marks[tokens[:, -1:]]
            ruled_out[:, EOS] = self.unfinished[tokens[:, -1]]
        if length == self.max_length - 1:
            ruled_out |= self.unfinished
        ruled_out[:, EOS] |= length < self.min_length
        if length and self.repetition_penalty:
            scores = scores.scatter_add(1, tokens, -self.repetition_penalty * (~self.marks[tokens]).float())
            beams, positions = (tokens[:, :-1] == tokens[:, -1:]).nonzero(as_tuple=True)
            ruled_out[beams, tokens[beams, positions + 1]] = True
        return scores.masked_fill(ruled_out, -torch.inf)
