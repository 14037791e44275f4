"""What training needs to know and ask of the machine."""

import os

import torch

from ..modeling.fast.kernels import has_cuda_bf16, has_instructions


def is_bf16_fast(*, use_cpu: bool = False) -> bool:
    """Whether bf16 products run in hardware. Emulated, they are slower than fp32."""
    if torch.accelerator.is_available() and not use_cpu:
        return has_cuda_bf16()
    return has_instructions("bf16")


def limit_kernel_caches() -> None:
    """oneDNN keeps a thousand compiled kernels, one for each shape. For an encoder's training they take a gigabyte.

    It reads these variables when it first runs.
    """
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "64")
