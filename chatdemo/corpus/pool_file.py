"""A candidate pool's entries, and the file that holds a pool built from a corpus."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from chatdemo.errors import CheckpointError
from chatdemo.files import json_bytes, write_atomically

FORMAT_VERSION = 1
SUFFIX = ".pool"
MAX_PAIRS = 5_000_000


class PoolEntry(NamedTuple):
    """Candidate replies, and what they were written in answer to."""

    messages: Sequence[str]  # normalised
    replies: Sequence[str]
    history: str = ""  # the earlier turns that the replies rely on


def save_pool(path: Path, pairs: Iterable[Sequence[str]]) -> None:
    """`pairs` are normalised messages and their replies."""
    write_atomically(path, json_bytes({"format_version": FORMAT_VERSION, "pairs": list(pairs)}))


def load_pool(path: Path) -> list[PoolEntry]:
    advice = "Build it with: chatdemo pool CORPUS --out FILE.pool"
    try:
        content = json.loads(path.read_bytes())
        if (version := content["format_version"]) != FORMAT_VERSION:
            raise CheckpointError(f"{path} has format version {version}. Upgrade chatdemo to read it.")
        entries = [PoolEntry((message,), (reply,)) for message, reply in content["pairs"]]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CheckpointError(f"{path} is missing, cut off or not a pool. {advice}") from error
    if not entries:
        raise CheckpointError(f"{path} holds no candidates. {advice}")
    return entries
