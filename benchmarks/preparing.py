"""Preparing a corpus ten times the default's size, against one of the default's size."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.tools import made_up_pairs
from chatdemo.files import json_bytes

_DEFAULT_PAIRS = 300_000


def prepare(pairs: int) -> tuple[float, float]:
    """Seconds, and peak gigabytes on Linux."""
    with tempfile.TemporaryDirectory() as folder:
        with (corpus := Path(folder, "corpus.jsonl")).open("wb") as file:
            file.writelines(map(json_bytes, made_up_pairs(pairs)))
        command = [
            "train_all.py",
            "--corpus",
            str(corpus),
            "--stage",
            "corpus",
            "--work-dir",
            f"{folder}/work",
        ]
        began = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9


def main() -> None:
    small, large = prepare(_DEFAULT_PAIRS), prepare(10 * _DEFAULT_PAIRS)
    print(f"{_DEFAULT_PAIRS:,} pairs: {small[0]:.0f} s, {small[1]:.1f} GB")
    print(f"{10 * _DEFAULT_PAIRS:,} pairs: {large[0]:.0f} s ({large[0] / small[0]:.1f}x), {large[1]:.1f} GB")


if __name__ == "__main__":
    main()
