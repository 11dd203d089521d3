"""Choosing a device and its precision."""

import ctypes
import platform

import torch

from chatdemo.errors import InputError

SERVING_HEAP = 16 << 20
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or the first of CUDA, MPS and the CPU that this machine has."""
    available = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    present = [kind for kind, found in available.items() if found]
    if name in (None, "auto"):
        return torch.device(present[0])
    if str(name).partition(":")[0] not in present:
        raise InputError(f"Device {name!r} is not available here. Use auto, {', '.join(present)}.")
    return torch.device(str(name))


def mixed_precision(device: torch.device) -> str:
    """Accelerate's name for the fastest precision that the hardware runs natively."""
    if device.type == "cuda":
        return "fp16"  # autocast may run cuDNN's RNNs in fp16 even under bf16, which has no loss scaling
    if device.type == "cpu":
        features = torch.cpu.get_capabilities()
        return "bf16" if features.get("avx512_bf16") or features.get("amx_bf16") else "no"
    return "no"


def keep_freed_memory(size: int, arenas: int = 0) -> None:
    """By default glibc returns every large tensor to the kernel, and faults it in again a step later.

    `arenas` limits the heaps that keep it, of which every new thread would otherwise start another.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, value in {_M_TRIM_THRESHOLD: size, _M_MMAP_THRESHOLD: size, _M_ARENA_MAX: arenas}.items():
            ctypes.CDLL("libc.so.6").mallopt(option, value)
