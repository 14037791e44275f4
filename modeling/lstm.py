"""An LSTM that reads padded rows in either direction."""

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
