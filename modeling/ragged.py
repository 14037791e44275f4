"""Indexing for batches whose rows have different lengths."""

import torch
from torch import Tensor


def attended_tokens(inputs: Tensor, attention_mask: Tensor | None) -> Tensor:
    """[batch, tokens], true where `inputs` [batch, tokens, ...] are no padding."""
    return inputs.new_ones(inputs.shape[:2], dtype=torch.bool) if attention_mask is None else attention_mask.bool()


def length_mask(lengths: Tensor, width: int) -> Tensor:
    """[batch, width], true within each row's length."""
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def packed_places(mask: Tensor) -> tuple[Tensor, Tensor]:
    """Where `mask` is true once it is flattened, [count], and each position's rank among those, [batch, length].

    A false position has a neighbour's rank.
    """
    return mask.flatten().nonzero()[:, 0], (mask.flatten().long().cumsum(0) - 1).clamp(min=0).view_as(mask)


def true_positions(mask: Tensor) -> tuple[Tensor, Tensor]:
    """Where each row of `mask` is true, as left-aligned positions [batch, most], and how many there are [batch].

    Entries past a row's count are valid positions without meaning. `most` is at least 1.
    """
    counts = mask.sum(1)
    positions = torch.arange(mask.shape[1], device=mask.device)
    true_first = torch.where(mask, positions, positions + mask.shape[1]).argsort(1)
    return true_first[:, : counts.max().clamp(min=1)], counts


def take(values: Tensor, positions: Tensor) -> Tensor:
    """From `values` [batch, length, ...], each row's own `positions` [batch, n], as [batch, n, ...]."""
    row_starts = torch.arange(values.shape[0], device=values.device)[:, None] * values.shape[1]
    return take_flat(values, row_starts + positions)


def take_flat(values: Tensor, places: Tensor) -> Tensor:
    """The same, for `places` of any shape that count through all the rows."""
    return values.flatten(0, 1).index_select(0, places.flatten()).view(*places.shape, *values.shape[2:])


def mirrored(positions: Tensor, lengths: Tensor) -> Tensor:
    """`positions`, counted from the end of each row's own length. Those in the padding stay."""
    return torch.where(positions < lengths[:, None], lengths[:, None] - 1 - positions, positions)


def reverse(values: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each row of `values` [batch, length, ...] within its own length. Padding stays on the right."""
    return take(values, mirrored(torch.arange(values.shape[1], device=values.device), lengths))
