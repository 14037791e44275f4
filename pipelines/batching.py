"""Groups sequences of like length, so that little work goes into padding."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

Item = TypeVar("Item")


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


def batches_by_length(lengths: Sequence[int], *, max_tokens: int, max_rows: int | None = None) -> Iterator[list[int]]:
    """Indices into `lengths`, longest first, in batches whose padded size is at most `max_tokens` (or one row)."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        rows = max(max_tokens // max(lengths[order[start]], 1), 1)
        end = start + min(rows, max_rows or rows)
        yield order[start:end]
        start = end


def pad_rows(
    rows: Sequence[Mapping[str, np.ndarray]], padding: Mapping[str, int], *, multiple_of: int = 1
) -> dict[str, Tensor]:
    """Stack each field of `rows`, padded on the right with its value in `padding`, or else with 0."""
    batch = {}
    for name, first in rows[0].items():
        if not first.ndim:  # One value for each row, such as its class
            batch[name] = torch.from_numpy(np.stack([row[name] for row in rows]).astype(np.int64))
            continue
        width = -(-max(1, *(len(row[name]) for row in rows)) // multiple_of) * multiple_of
        dtype = np.int64 if first.dtype.kind == "i" else first.dtype
        padded = np.full((len(rows), width, *first.shape[1:]), padding.get(name, 0), dtype=dtype)
        for target, row in zip(padded, rows, strict=True):
            target[: len(row[name])] = row[name]
        batch[name] = torch.from_numpy(padded)
    return batch
