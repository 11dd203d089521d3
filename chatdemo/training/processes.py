"""Training in several processes, as `torchrun` and `accelerate launch` start them.

Every process draws the same batches. A loss is given a whole batch, and returns this process's share
of its loss; the shares' gradients are then summed. So the number of processes changes no result,
even where examples meet inside a batch, as AICRS's do.
"""

from collections.abc import Sequence

import torch
import torch.distributed as dist
from torch import Tensor, nn


def process_count() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def own_rows() -> slice:
    """This process's part of any batch."""
    return slice(dist.get_rank() if process_count() > 1 else 0, None, process_count())


def is_writer() -> bool:
    """True in the one process that writes files and prints."""
    return own_rows().start == 0


def agree_on_weights(model: nn.Module) -> None:
    if process_count() > 1:
        for tensor in model.state_dict().values():
            dist.broadcast(tensor, 0)


def sum_shares(loss: Tensor, parameters: Sequence[nn.Parameter]) -> float:
    """Sums the gradients in place, and returns the whole batch's loss."""
    if process_count() == 1:
        return loss.item()
    gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
    flat = torch.cat([tensor.detach().float().flatten() for tensor in (*gradients, loss)])
    dist.all_reduce(flat)
    for gradient, total in zip(gradients, flat[:-1].split([g.numel() for g in gradients]), strict=True):
        gradient.copy_(total.view_as(gradient))
    return flat[-1].item()
