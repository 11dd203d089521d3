"""Prepared data: groups of token-id sequences (a dialogue, a row, a sentence), a label to each."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save

from chatdemo.files import write_atomically

Group = list[list[int]]


class Groups(NamedTuple):
    groups: list[Group]
    labels: list[int]


def save_groups(path: Path, groups: Sequence[Group], labels: Sequence[int] = ()) -> None:
    columns = {
        "tokens": [token for group in groups for turn in group for token in turn],
        "lengths": [len(turn) for group in groups for turn in group],
        "sizes": [len(group) for group in groups],
        "labels": labels,
    }
    write_atomically(path, save({name: np.array(values, np.int32) for name, values in columns.items()}))


def load_groups(path: Path) -> Groups:
    columns = {name: array.tolist() for name, array in load_file(path).items()}
    tokens = iter(columns["tokens"])
    turns = (list(islice(tokens, length)) for length in columns["lengths"])
    return Groups([list(islice(turns, size)) for size in columns["sizes"]], columns["labels"])
