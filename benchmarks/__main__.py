"""Runs each named comparison in a process of its own, and prints its figures under the hardware."""

import argparse
import os
import platform
import subprocess
import sys

import torch

from chatdemo.devices import mixed_precision

NAMES = ("replies", "training", "serving", "start", "pool", "preparing")

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
names = parser.parse_args().only

processor = torch.cpu.get_capabilities().get("cpu_name") or platform.processor()
bf16 = "with" if mixed_precision(torch.device("cpu")) == "bf16" else "without"
print(f"{processor}, {os.cpu_count()} logical cores, {bf16} bf16; torch {torch.__version__}", flush=True)
for name in names:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
