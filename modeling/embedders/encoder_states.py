"""A BERT-like encoder's states, pooled over each word's pieces."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from ...configuration.configuration_char_lm import CharLMConfig
from ...configuration.saved_format import TokenRole
from ..encoders import new_encoder
from ..ragged import length_mask, take, true_positions
from ..units import Units
from .embedder import Embedder

# RoBERTa reserves that many of its positions.
_RESERVED_POSITIONS = 2


class EncoderStates(Embedder, name="encoder_states"):
    def __init__(self, config: CharLMConfig) -> None:
        super().__init__()
        self.encoder = new_encoder(config.encoder_config)
        self.layers, self.layer_mean = list(config.encoder_layers), config.encoder_layer_mean
        self.pooling, self.between = config.piece_pooling, config.pieces_between_sentences
        self.state_size = config.encoder_config.hidden_size * (1 if self.layer_mean else len(self.layers))
        self.size = self.state_size * (2 if self.pooling == "first_last" else 1)

    def forward(self, inputs: Mapping[str, Tensor], units: Units) -> Tensor:
        slots = inputs["encoder_pieces"]  # [batch, tokens, slots], with 1 + the id of each piece
        if self.between is not None:
            slots = _as_one_text(slots, units, self.between)
        positions, lengths = true_positions(slots.flatten(1) > 0)
        mask = length_mask(lengths, positions.shape[1])
        states = self._states((take(slots.flatten(1), positions) - 1) * mask, mask)
        held = (slots > 0).sum(2)
        starts, ends = take(held.cumsum(1) - held, units.first_tokens), take(held.cumsum(1), units.last_tokens)
        return self._pooled(states, starts, ends)

    def _pooled(self, states: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """From `states` [batch, pieces, size] and each unit's range of them. A unit without pieces gets zeros."""
        starts, ends = starts[..., None], ends[..., None]  # each [batch, units, 1]
        if self.pooling == "mean":
            pieces = torch.arange(states.shape[1], device=states.device)
            return ((starts <= pieces) & (pieces < ends)).to(states.dtype) @ states / (ends - starts).clamp(min=1)
        edges = {"first": starts, "last": ends - 1}
        places = torch.cat([edges[edge] for edge in self.pooling.split("_")], dim=2).clamp(0, states.shape[1] - 1)
        return take(states, places.flatten(1)).reshape(states.shape[0], -1, self.size) * (starts < ends)

    def _states(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Windows are measured in characters, so a row of rare ones can outrun the encoder, and is read in parts."""
        limit = getattr(self.encoder.config, "max_position_embeddings", 512) - _RESERVED_POSITIONS
        rows, length = ids.shape
        parts = (length + limit - 1) // limit
        width = (length + parts - 1) // parts
        ids, mask = (functional.pad(each, (0, parts * width - length)).view(-1, width) for each in (ids, mask.long()))
        if self.layers == [-1]:
            states = self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
        else:
            every = self.encoder(input_ids=ids, attention_mask=mask, output_hidden_states=True).hidden_states
            chosen = [every[layer] for layer in self.layers]
            states = torch.stack(chosen).mean(0) if self.layer_mean else torch.cat(chosen, dim=2)
        return states.reshape(rows, -1, self.state_size)


def _as_one_text(slots: Tensor, units: Units, between: Sequence[int]) -> Tensor:
    """`slots` with `between` for each inner pair of special tokens, which closes a sentence and opens the next."""
    is_special = ((units.roles == TokenRole.NONE) & (slots[:, :, 0] > 0))[..., None]  # [batch, tokens, 1]
    rank = is_special.long().cumsum(1)
    is_inner = is_special & (rank > 1) & (rank < rank[:, -1:])
    filled = slots.new_tensor([id + 1 for id in between] + [0] * (slots.shape[2] - len(between)))
    return torch.where(is_inner, filled * (rank % 2), slots)
