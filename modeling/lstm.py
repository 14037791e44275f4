"""LSTMs that read padded rows in either direction, and the dropout between them."""

import torch
from torch import Tensor, nn

from .ragged import reverse, take


class LSTM(nn.LSTM):
    """A one-way, batch-first `nn.LSTM`, with `outputs_at`."""

    def __init__(self, input_size: int, hidden_size: int, num_layers: int = 1) -> None:
        super().__init__(input_size, hidden_size, num_layers, batch_first=True)

    def outputs_at(
        self,
        inputs: Tensor,
        lengths: Tensor,
        positions: Tensor | None = None,
        embedding: nn.Module | None = None,
        *,
        backwards: bool = False,
    ) -> Tensor:
        """The outputs at `positions` [batch, n], or else at all, as [batch, n, hidden]. Padding's have no meaning.

        `inputs` are [batch, length, size], or ids [batch, length] for `embedding`, and are padded on the right.
        With `backwards`, each row is read from its end, and an output stays at the position of its input.
        """
        inputs = inputs if embedding is None else embedding(inputs)
        outputs = reverse(self(reverse(inputs, lengths))[0], lengths) if backwards else self(inputs)[0]
        return outputs if positions is None else take(outputs, positions)


class BiLSTM(nn.Module):
    """Two one-way LSTMs on padded rows. A bidirectional one needs packed rows, which miss the fast CPU kernels."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.rightward = LSTM(input_size, hidden_size)
        self.leftward = LSTM(input_size, hidden_size)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        """[batch, length, input] to [batch, length, 2 × hidden]."""
        leftward = self.leftward.outputs_at(inputs, lengths, backwards=True)
        return torch.cat([self.rightward.outputs_at(inputs, lengths), leftward], dim=2)


class SharedDropout(nn.Module):
    """Dropout on [batch, units, size] with one mask along `dim`: 1 drops features of a sentence, and 2 whole words."""

    def __init__(self, probability: float, dim: int = 1) -> None:
        super().__init__()
        self.probability = probability
        self.dim = dim

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.probability:
            return values
        return values * nn.functional.dropout(torch.ones_like(values.narrow(self.dim, 0, 1)), self.probability)
