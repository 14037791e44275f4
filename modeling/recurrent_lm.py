"""One direction of a character language model."""

from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from ..configuration.configuration_char_lm import CharLMConfig
from .lstm import LSTM

LSTMState = tuple[Tensor, Tensor]
"""The hidden and cell states, each [layers, batch, hidden]."""


class RecurrentLM(nn.Module):
    """Reads left to right. It is a backward LM when it is given mirrored text."""

    def __init__(self, config: CharLMConfig) -> None:
        super().__init__()
        self.embedding = nn.Embedding(config.vocab_size, config.embedding_size)
        self.lstm = LSTM(config.embedding_size, config.hidden_size, config.num_hidden_layers)
        self.projection = nn.Linear(config.hidden_size, config.projection_size) if config.projection_size else None

    def forward(
        self, ids: Tensor, state: LSTMState | None = None, lengths: Tensor | None = None
    ) -> tuple[Tensor, LSTMState]:
        """The output after each of `ids` [batch, length], as [batch, length, size], and the state to go on from.

        Padding is on the right, where it cannot reach an output. `lengths` are needed only to keep it out of the state.
        """
        embedded = self.embedding(ids)
        if lengths is None or lengths.min() == ids.shape[1]:
            outputs, state = self.lstm(embedded, state)
        else:
            packed = pack_padded_sequence(embedded, lengths.cpu(), batch_first=True, enforce_sorted=False)
            packed, state = self.lstm(packed, state)
            outputs, _ = pad_packed_sequence(packed, batch_first=True, total_length=ids.shape[1])
        assert state is not None
        return self._projected(outputs), state

    def outputs_at(self, ids: Tensor, lengths: Tensor, positions: Tensor | None = None) -> Tensor:
        """The outputs at `positions` [batch, n], or else at all, as [batch, n, size]."""
        return self._projected(self.lstm.outputs_at(ids, lengths, positions, self.embedding))

    def _projected(self, states: Tensor) -> Tensor:
        return states if self.projection is None else self.projection(states)
