"""Steers glibc's allocator, which gives each batch fresh pages, and yet lets a long run's memory creep up."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # The options of `mallopt`
_LARGEST_REUSED_BLOCK = 32 * 2**20
_USUAL_MMAP_MAX = 65536


@cache
def _glibc() -> Any:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def reuse_freed_blocks() -> None:
    """glibc returns blocks to the system, unless it has seen one as large freed. This shows it the largest."""
    np.empty(_LARGEST_REUSED_BLOCK - 2**16, dtype=np.uint8)


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """For training, where each step frees and retakes a gigabyte, and fresh pages would cost a fifth of its time."""
    if _glibc():
        _glibc().mallopt(_MMAP_MAX, 0)
        _glibc().mallopt(_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        if _glibc():  # The limits at which glibc would have arrived by itself
            _glibc().mallopt(_MMAP_MAX, _USUAL_MMAP_MAX)
            _glibc().mallopt(_MMAP_THRESHOLD, _LARGEST_REUSED_BLOCK)
            _glibc().mallopt(_TRIM_THRESHOLD, 2 * _LARGEST_REUSED_BLOCK)
        release_free_memory()


def release_free_memory() -> None:
    """Batches of ever new shapes cannot reuse all that was freed, so the gaps would grow by gigabytes."""
    if _glibc():
        _glibc().malloc_trim(0)
