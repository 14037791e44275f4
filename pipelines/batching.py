"""Groups sequences of like length, so that little work goes into padding."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import gcd
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from ..configuration.saved_format import IGNORED_LABEL

Item = TypeVar("Item")

_LENGTH_MULTIPLE = 8
_LOGITS_IN_BATCH = 2_500_000


def chunked(items: Iterable[Item], budget: int, cost: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Consecutive runs of `items`, each ended as soon as its cost reaches `budget`."""
    chunk, spent = [], 0
    for item in items:
        chunk.append(item)
        spent += cost(item)
        if spent >= budget:
            yield chunk
            chunk, spent = [], 0
    if chunk:
        yield chunk


def read_ahead(chunks: Iterator[list[Item]]) -> Iterator[list[Item]]:
    """A thread prepares each chunk while the one before is in use."""
    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(next, chunks, None)
        while chunk := coming.result():
            coming = worker.submit(next, chunks, None)
            yield chunk


def within_logits_limit(tokens: int, config: Any) -> int:
    """The padded size of a batch, made smaller where hundreds of labels would fill the memory."""
    return min(tokens, _LOGITS_IN_BATCH // config.num_labels)


def batches_by_length(lengths: Sequence[int], *, max_tokens: int, max_rows: int | None = None) -> Iterator[list[int]]:
    """Indices into `lengths`, longest first, in batches whose padded size is at most `max_tokens` (or one row)."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        rows = max(max_tokens // max(lengths[order[start]], 1), 1)
        end = start + min(rows, max_rows or rows)
        yield order[start:end]
        start = end


def pad_rows(rows: Sequence[Mapping[str, np.ndarray]], tokenizer: Any, *, exact_up_to: int = 0) -> dict[str, Tensor]:
    """Stack each field of `rows`, padded on the right.

    Each new shape costs a compiled kernel and its memory, so a length above `exact_up_to` is rounded up.
    """
    padding = {"input_ids": tokenizer.pad_token_id, "labels": IGNORED_LABEL}
    multiple = gcd(_LENGTH_MULTIPLE, tokenizer.model_max_length)
    batch = {}
    for name, first in rows[0].items():
        if not first.ndim:  # One value for each row, such as its class
            batch[name] = torch.from_numpy(np.stack([row[name] for row in rows]).astype(np.int64))
            continue
        width = max(1, *(len(row[name]) for row in rows))
        width += -width % multiple if width > exact_up_to else 0
        dtype = np.int64 if first.dtype.kind == "i" else first.dtype
        padded = np.full((len(rows), width, *first.shape[1:]), padding.get(name, 0), dtype=dtype)
        for target, row in zip(padded, rows, strict=True):
            target[: len(row[name])] = row[name]
        batch[name] = torch.from_numpy(padded)
    return batch
