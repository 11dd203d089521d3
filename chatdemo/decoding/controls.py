"""What steers a search away from loops, stock replies and malformed text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chatdemo.decoding.beam import Scores, Tokens
from chatdemo.text.vocabulary import EOS

_IMPLAUSIBLE = 4.0  # nats below the likeliest token


def guide(log_probs: Scores, weights: Sequence[float]) -> Scores:
    """Favour what the model says only when it knows something, such as the emotion.

    (B, variants, V) -> (B, V). The first variant is the model told everything. Each of the others has
    something hidden, and a weight.
    """
    informed = log_probs[:, 0]
    gains = [weight * (informed - log_probs[:, i]) for i, weight in enumerate(weights, 1) if weight]
    if not gains:
        return informed.copy()
    gain = sum(gains[1:], gains[0])
    # Only plausible tokens gain: the ratio of two tiny probabilities is noise.
    np.minimum(gain, 0, out=gain, where=informed <= informed.max(-1, keepdims=True) - _IMPLAUSIBLE)
    pushed = informed + gain
    pushed -= pushed.max(-1, keepdims=True)
    return pushed - np.log(np.exp(pushed).sum(-1, keepdims=True))


@dataclass(frozen=True)
class Rules:
    """A constraint for beam search. The arrays hold token ids."""

    banned: Tokens
    marks: Tokens  # punctuation, which starts no reply and follows no other mark
    unfinished: Tokens  # tokens that no reply ends on
    max_length: int
    min_length: int = 1
    repetition_penalty: float = 0.0  # above 0, a repeated pair of tokens is also ruled out
    guidance: Sequence[float] = ()

    def __call__(self, tokens: Tokens, log_probs: Scores) -> Scores:
        scores, length = guide(log_probs, self.guidance), tokens.shape[1]
        if length == self.max_length:
            scores[:, :EOS] = scores[:, EOS + 1 :] = -np.inf
            return scores
        scores[:, self.banned] = -np.inf
        if length == self.max_length - 1:
            scores[:, self.unfinished] = -np.inf
        if length < self.min_length:
            scores[:, EOS] = -np.inf
        if length == 0:
            scores[:, self.marks] = -np.inf
            return scores
        is_mark, last = (tokens[..., None] == self.marks).any(-1), tokens[:, -1:]
        scores[is_mark[:, -1:].nonzero()[0][:, None], self.marks] = -np.inf
        scores[(last == self.unfinished).any(-1), EOS] = -np.inf
        if self.repetition_penalty:
            beams, positions = (~is_mark).nonzero()
            np.subtract.at(scores, (beams, tokens[beams, positions]), np.float32(self.repetition_penalty))
            beams, positions = (tokens[:, :-1] == last).nonzero()
            scores[beams, tokens[beams, positions + 1]] = -np.inf
        return scores
