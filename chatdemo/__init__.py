"""One Chinese message, three dialogue models. Start with `chatdemo.load()`."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from chatdemo.errors import ChatdemoError, CheckpointError, InputError

if TYPE_CHECKING:
    from chatdemo.bots.demo import Demo

__all__ = ["ChatdemoError", "CheckpointError", "InputError", "load"]


def load(path: str | PathLike[str] | None = None, device: str | None = None) -> "Demo":
    """The checkpoint set in `path` (default: the shipped one) on `device` (default: the best here)."""
    # Imported here, so that the neural training stages can import the package without jieba.
    from chatdemo.bots.demo import Demo
    from chatdemo.checkpoint import SHIPPED, load_checkpoint
    from chatdemo.devices import choose_device

    return Demo(load_checkpoint(SHIPPED if path is None else Path(path)), choose_device(device))
