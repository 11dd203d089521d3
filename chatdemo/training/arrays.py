"""Prepared data: groups of token-id sequences (a dialogue, a row, a sentence), and labels.

A file is four flat arrays, which are memory-mapped when it is read.
"""

from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors.numpy import save
from safetensors.torch import load_file

from chatdemo.files import write_atomically
from chatdemo.training.lazy import Lazy

Group = list[list[int]]


class GroupWriter:
    def __init__(self) -> None:
        self.tokens, self.lengths, self.sizes, self.labels = (array("i") for _ in range(4))

    def add(self, group: Sequence[Sequence[int]], labels: Iterable[int] = ()) -> None:
        for turn in group:
            self.tokens.extend(turn)
            self.lengths.append(len(turn))
        self.sizes.append(len(group))
        self.labels.extend(labels)

    def save(self, path: Path) -> None:
        save_arrays(path, self.tokens, self.lengths, self.sizes, self.labels)


def save_arrays(
    path: Path, tokens: ArrayLike, lengths: ArrayLike, sizes: ArrayLike, labels: ArrayLike
) -> None:
    columns = {"tokens": tokens, "lengths": lengths, "sizes": sizes, "labels": labels}
    write_atomically(path, save({name: np.asarray(values, np.int32) for name, values in columns.items()}))


def save_groups(path: Path, groups: Iterable[Group], labels: Iterable[int] = ()) -> None:
    writer = GroupWriter()
    for group in groups:
        writer.add(group)
    writer.labels.extend(labels)
    writer.save(path)


class Groups:
    """Turns are numbered through the whole file."""

    def __init__(self, path: Path) -> None:
        columns = {name: tensor.numpy() for name, tensor in load_file(path).items()}
        self.tokens, self.lengths, self.labels = columns["tokens"], columns["lengths"], columns["labels"]
        self._offsets, self._starts = (np.append(0, columns[name].cumsum()) for name in ("lengths", "sizes"))

    @property
    def groups(self) -> Lazy[Group]:
        return Lazy(range(len(self._starts) - 1), lambda i: self.turns(self._starts[i], self._starts[i + 1]))

    def turns(self, start: int, end: int) -> Group:
        return [self.tokens[a:b].tolist() for a, b in pairwise(self._offsets[start : end + 1].tolist())]

    def replies(self) -> NDArray[np.int64]:
        """The numbers of the turns that follow another in their group."""
        follows = np.ones(len(self.lengths) + 1, bool)
        follows[self._starts] = False
        return np.flatnonzero(follows)

    def up_to(self, turn: int) -> Group:
        """A turn, after those before it in its group."""
        return self.turns(self._starts[self._starts.searchsorted(turn, "right") - 1], turn + 1)
