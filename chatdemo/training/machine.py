"""Setting this process up to train quickly."""

import os
from datetime import timedelta

import torch
from accelerate import Accelerator, InitProcessGroupKwargs

from chatdemo.devices import choose_device, keep_freed_memory, mixed_precision

_PATIENCE = timedelta(days=1)  # the other processes wait while one prepares a corpus


def make_accelerator(device_name: str, fp32: bool = False) -> Accelerator:
    device = choose_device(device_name)
    if device.type == "cpu":
        torch.set_flush_denormal(True)
        # oneDNN compiles a kernel for each shape, and by default keeps fewer than an epoch needs.
        for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(cache, "4096")
        keep_freed_memory(1 << 30)
    group = InitProcessGroupKwargs(backend=None, timeout=_PATIENCE)
    precision = "no" if fp32 else mixed_precision(device)
    return Accelerator(cpu=device.type == "cpu", mixed_precision=precision, kwargs_handlers=[group])
