"""What training needs to know and ask of the machine."""

import ctypes
import platform

import torch

from ..modeling.kernels import has_instructions


def is_bf16_fast(*, use_cpu: bool = False) -> bool:
    """Whether bf16 products run in hardware. Emulated, they are slower than fp32."""
    if torch.accelerator.is_available() and not use_cpu:
        return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    return has_instructions("bf16")


def release_free_memory() -> None:
    """glibc keeps what is freed. Batches of ever new shapes cannot reuse it all, so it would grow by gigabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
