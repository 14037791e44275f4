"""What the command sets for its whole process. The library itself sets nothing of the kind."""

import ctypes
import gc
import logging
import os
import platform
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # The options of glibc's `mallopt`
_REUSE_BLOCKS = {_MMAP_THRESHOLD: 32 * 2**20, _TRIM_THRESHOLD: 64 * 2**20}
# A training step frees and retakes a gigabyte, and fresh pages would cost a fifth of its time.
_KEEP_ALL_BLOCKS = {_MMAP_MAX: 0, _TRIM_THRESHOLD: -1}
_QUIET_LIBRARIES = {"TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
# oneDNN keeps a thousand compiled kernels, one for each shape. For an encoder's training they take a gigabyte.
FEW_KERNELS = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "64"}
# At the default of 700, collecting takes a fifth of the time that importing transformers does.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000
# Mirrors of the Hub advise a timeout of decades, on which the HTTP client overflows.
_HUB_TIMEOUT, _LONGEST_TIMEOUT = "HF_HUB_ETAG_TIMEOUT", 86_400


def set_up_process(*, training: bool) -> None:
    _show_own_messages()
    set_unless_set(_QUIET_LIBRARIES)
    if float(os.environ.get(_HUB_TIMEOUT, 0)) > _LONGEST_TIMEOUT:
        os.environ[_HUB_TIMEOUT] = str(_LONGEST_TIMEOUT)
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    if platform.libc_ver()[0] == "glibc":
        for option, value in (_KEEP_ALL_BLOCKS if training else _REUSE_BLOCKS).items():
            ctypes.CDLL(None).mallopt(option, value)


def set_unless_set(variables: dict[str, str]) -> None:
    """A library reads its variables when it is imported or first runs, so this comes before then."""
    for name, value in variables.items():
        os.environ.setdefault(name, value)


@contextmanager
def exit_on_sigterm() -> Iterator[None]:
    """With status 0. A container's first process would ignore the signal, and any other would skip its clean-up."""
    previous = signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _show_own_messages() -> None:
    from tqdm import tqdm

    class AboveProgressBars(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            tqdm.write(self.format(record), file=sys.stderr)

    logger = logging.getLogger("charword")
    logger.handlers = [AboveProgressBars()]
    logger.propagate = False  # Some segmenters give the root logger a handler.
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)  # One process reports.
