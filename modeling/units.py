"""Moves between a batch's tokens and its units, the characters or words that get a tag or a vector."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..configuration.saved_format import TokenRole
from .ragged import length_mask, true_positions


class Units(NamedTuple):
    roles: Tensor
    """[batch, tokens], the `TokenRole` of each token."""
    first_tokens: Tensor
    """[batch, units], the position at which each unit begins."""
    counts: Tensor
    """[batch], the number of units in each row."""

    @classmethod
    def from_roles(cls, roles: Tensor) -> "Units":
        return cls(roles, *true_positions(_begins_unit(roles)))

    @property
    def mask(self) -> Tensor:
        """[batch, units], false for padding."""
        return length_mask(self.counts, self.first_tokens.shape[1])

    @property
    def last_tokens(self) -> Tensor:
        """[batch, units], the position at which each unit ends."""
        num_pieces = torch.zeros_like(self.first_tokens)
        return self.first_tokens + num_pieces.scatter_add(1, self.of_tokens, (self.roles == TokenRole.PIECE).long())

    @property
    def of_tokens(self) -> Tensor:
        """[batch, tokens], the unit that each token belongs to. A gap belongs to the unit after it."""
        begun = _begins_unit(self.roles).long().cumsum(1)
        return (begun - (self.roles != TokenRole.GAP).long()).clamp(0, self.first_tokens.shape[1] - 1)


def _begins_unit(roles: Tensor) -> Tensor:
    return (roles == TokenRole.WORD) | (roles == TokenRole.UNIT)
