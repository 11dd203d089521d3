"""Setting this process up to train quickly."""

import ctypes
import os
import platform

import torch
from accelerate import Accelerator

from chatdemo.devices import choose_device, mixed_precision

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def make_accelerator(device_name: str) -> Accelerator:
    device = choose_device(device_name)
    if device.type == "cpu":
        torch.set_flush_denormal(True)
        # oneDNN compiles a kernel for each shape, and by default keeps fewer than an epoch needs.
        for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
            os.environ.setdefault(cache, "4096")
        if platform.libc_ver()[0] == "glibc":
            # By default glibc returns every large tensor to the kernel, and faults it in again next step.
            for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
                ctypes.CDLL("libc.so.6").mallopt(option, 1 << 30)
    return Accelerator(cpu=device.type == "cpu", mixed_precision=mixed_precision(device))
