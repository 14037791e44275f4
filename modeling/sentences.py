"""Regroups rows that hold several sentences, so that a recurrence can start afresh at each."""

import torch
from torch import Tensor

from ..configuration.saved_format import TokenRole
from .ragged import length_mask, packed_places, take, take_flat
from .units import Units


class Rows:
    """The grouping in which each row is one sentence."""

    def __init__(self, lengths: Tensor) -> None:
        self.lengths = lengths

    def split(self, values: Tensor) -> Tensor:
        """From [batch, length, ...] to [sentences, longest, ...]. Padding has no meaning."""
        return values

    def join(self, values: Tensor) -> Tensor:
        """The way back."""
        return values


class Sentences(Rows):
    """The grouping in which one starts wherever `begins` [batch, length] is true. `mask` is false for padding."""

    def __init__(self, begins: Tensor, mask: Tensor) -> None:
        mask = mask | (begins & (begins.long().cumsum(1) == 1))  # An empty row still has a sentence.
        items, ranks = packed_places(mask)
        is_first = begins.flatten()[items]  # [items]
        sentence_of = is_first.long().cumsum(0) - 1
        firsts = is_first.nonzero()[:, 0]  # [sentences]
        super().__init__(torch.cat([firsts[1:], mask.sum()[None]]) - firsts)
        steps = torch.arange(self.lengths.max(), device=mask.device)  # type: ignore[call-overload]
        self._sources = items[firsts[:, None] + torch.minimum(steps, self.lengths[:, None] - 1)]
        self._places = sentence_of[ranks] * steps.shape[0] + ranks - firsts[sentence_of[ranks]]

    @property
    def mask(self) -> Tensor:
        return length_mask(self.lengths, self._sources.shape[1])

    def split(self, values: Tensor) -> Tensor:
        return take_flat(values, self._sources)

    def join(self, values: Tensor) -> Tensor:
        return take_flat(values, self._places)


def unit_sentences(units: Units, has_context: bool) -> Rows:
    """With context, a special token between two units parts their sentences."""
    if not has_context:
        return Rows(units.counts)
    specials = take((units.roles == TokenRole.NONE).long().cumsum(1), units.first_tokens)  # [batch, units], so far
    return Sentences(specials != torch.cat([specials[:, :1] - 1, specials[:, :-1]], dim=1), units.mask)
