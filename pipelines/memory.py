"""Hands freed memory back to the system, which changes no setting of the allocator."""

import ctypes
import platform


def release_free_memory() -> None:
    """Batches of ever new shapes cannot reuse all that was freed, so glibc's gaps would grow by gigabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
