"""From launch to the first reply, against a bare `import torch, gradio`."""

import subprocess
import sys
import time
from statistics import median

from benchmarks.serving import ask
from benchmarks.tools import server


def main() -> None:
    bare, ours = [], []
    for _ in range(5):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import torch, gradio, os; os._exit(0)"], check=True)
        bare.append(time.perf_counter() - began)
        began = time.perf_counter()
        with server() as (url, _):
            assert isinstance(ask(url, "今天好累"), list)
            ours.append(time.perf_counter() - began)
    a, b = median(ours), median(bare)
    print(f"Launch to first reply: {a:.1f} s, against {b:.1f} s for the imports ({a - b:+.1f} s)")


if __name__ == "__main__":
    main()
