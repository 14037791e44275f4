"""The order in which each direction of a character LM reads a batch."""

import torch
from torch import Tensor

from ..configuration.configuration_char_lm import CharLMConfig
from .ragged import attended_tokens, reverse, take, true_positions
from .units import Units


class Readings:
    """A batch, padded on either side, as each direction reads it: a newline, the text in its order, and a space."""

    def __init__(self, config: CharLMConfig, input_ids: Tensor, attention_mask: Tensor | None) -> None:
        self.config = config
        mask = attended_tokens(input_ids, attention_mask)
        self._attended, self.lengths = true_positions(mask)
        self._forward_steps = (mask.long().cumsum(1) - 1).clamp(min=0)  # [batch, tokens]

    def arrange(self, tokens: Tensor, direction: str) -> Tensor:
        """`tokens` [batch, tokens] in reading order, padded on the right."""
        tokens = take(tokens, self._attended)
        if direction == "forward":
            return tokens
        tokens = reverse(tokens, self.lengths)
        newline, space = self.config.bos_token_id, self.config.space_token_id
        steps = torch.arange(tokens.shape[1], device=tokens.device)
        starts_with_space = (steps == 0) & (tokens == space)
        ends_with_newline = (steps == self.lengths[:, None] - 1) & (tokens == newline)
        return tokens.masked_fill(starts_with_space, newline).masked_fill(ends_with_newline, space)

    def token_steps(self, direction: str) -> Tensor:
        """[batch, tokens], the step at which each token is read."""
        if direction == "forward":
            return self._forward_steps
        return (self.lengths[:, None] - 1 - self._forward_steps).clamp(min=0)

    def unit_steps(self, units: Units, direction: str) -> Tensor:
        """[batch, units], the step that gives each word's vector: just after the word, in reading order.

        That of a padding unit is the batch's last step, where little else is collected.
        """
        ends = take(self.token_steps(direction), units.last_tokens if direction == "forward" else units.first_tokens)
        steps = torch.minimum(ends + int(self.config.with_whitespace), (self.lengths[:, None] - 1).clamp(min=0))
        return steps.masked_fill(~units.mask, self._attended.shape[1] - 1)
