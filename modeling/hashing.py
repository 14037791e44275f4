"""Hashes runs of characters inside a model, the same on every device."""

import torch
from torch import Tensor

from ..configuration.saved_format import TokenRole
from .ragged import take
from .units import Units

_PRIME, _MULTIPLIER = 2**31 - 1, 48_271


def mixed(hashes: Tensor | int, ids: Tensor) -> Tensor:
    """The hash of a run that goes on with `ids`."""
    value = (hashes * _MULTIPLIER + ids) % _PRIME
    for _ in range(2):
        value = (value + _MULTIPLIER) * (value + 1) % _PRIME
    return value


def spelling_hashes(input_ids: Tensor, units: Units) -> Tensor:
    """[batch, units], the sum of a hash of each character with its place in its unit."""
    places = torch.arange(input_ids.shape[1], device=input_ids.device) - take(units.first_tokens, units.of_tokens)
    is_letter = (units.roles != TokenRole.NONE) & (units.roles != TokenRole.GAP)
    return torch.zeros_like(units.first_tokens).scatter_add(
        1, units.of_tokens, mixed(places.abs(), input_ids) * is_letter
    )
