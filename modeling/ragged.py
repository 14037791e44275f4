"""Indexing for batches whose rows have different lengths."""

import torch
from torch import Tensor


def length_mask(lengths: Tensor, width: int) -> Tensor:
    """[batch, width], true within each row's length."""
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def true_positions(mask: Tensor) -> tuple[Tensor, Tensor]:
    """Where each row of `mask` is true, as left-aligned positions [batch, most], and how many there are [batch].

    Entries past a row's count are valid positions without meaning. `most` is at least 1.
    """
    counts = mask.sum(1)
    return (~mask).byte().argsort(dim=1, stable=True)[:, : max(int(counts.max()), 1)], counts


def take(values: Tensor, positions: Tensor) -> Tensor:
    """From `values` [batch, length, ...], each row's own `positions` [batch, n], as [batch, n, ...]."""
    return values[torch.arange(values.shape[0], device=values.device)[:, None], positions]


def reverse(values: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each row of `values` [batch, length, ...] within its own length. Padding stays on the right."""
    positions = torch.arange(values.shape[1], device=values.device)
    return take(values, torch.where(positions < lengths[:, None], lengths[:, None] - 1 - positions, positions))
