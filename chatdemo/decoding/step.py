"""The one thing that decoding knows about a model."""

from collections.abc import Callable

from torch import Tensor

# (last tokens (B), state (B, ...)) -> (scores of the next token (B, V), new state, attention (B, S))
Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor, Tensor]]
