"""A BERT-like encoder's state at each word's first piece."""

from collections.abc import Mapping

from torch import Tensor
from torch.nn import functional

from ...configuration.configuration_char_lm import CharLMConfig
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
        self.size = config.encoder_config.hidden_size

    def forward(self, inputs: Mapping[str, Tensor], units: Units) -> Tensor:
        slots = inputs["encoder_pieces"]  # [batch, tokens, slots], with 1 + the id of each piece
        positions, lengths = true_positions(slots.flatten(1) > 0)
        mask = length_mask(lengths, positions.shape[1])
        states = self._states((take(slots.flatten(1), positions) - 1) * mask, mask)
        held = (slots > 0).sum(2)
        return take(states, take(held.cumsum(1) - held, units.first_tokens).clamp(max=positions.shape[1] - 1))

    def _states(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Windows are measured in characters, so a row of rare ones can outrun the encoder, and is read in parts."""
        limit = getattr(self.encoder.config, "max_position_embeddings", 512) - _RESERVED_POSITIONS
        rows, length = ids.shape
        parts = (length + limit - 1) // limit
        width = (length + parts - 1) // parts
        ids, mask = (functional.pad(each, (0, parts * width - length)).view(-1, width) for each in (ids, mask.long()))
        return self.encoder(input_ids=ids, attention_mask=mask).last_hidden_state.reshape(rows, -1, self.size)
