"""An LSTM that, for inference on a CPU, does no work on padding and keeps only the outputs that are wanted."""

import torch
from torch import Tensor, nn

from .kernels import affine, cached_product, fast_precision, forget_products
from .ragged import length_mask, mirrored, reverse, take

# With fewer multiplications in a step than this, the Python loop costs more than its faster products save.
_MIN_STEP_WORK = 4 * 512 * 512 * 4


class FastLSTM(nn.LSTM):
    """A one-way, batch-first `nn.LSTM`, with `outputs_at`."""

    weight_hh_l0: Tensor
    bias_ih_l0: Tensor
    bias_hh_l0: Tensor

    def __init__(self, input_size: int, hidden_size: int, num_layers: int = 1) -> None:
        super().__init__(input_size, hidden_size, num_layers, batch_first=True)

    def outputs_at(
        self,
        inputs: Tensor,
        lengths: Tensor,
        positions: Tensor | None = None,
        embedding: nn.Embedding | None = None,
        *,
        backwards: bool = False,
    ) -> Tensor:
        """The outputs at `positions` [batch, n], or else at all, as [batch, n, hidden]. Padding's have no meaning.

        `inputs` are [batch, length, size], or ids [batch, length] for `embedding`, and are padded on the right.
        With `backwards`, each row is read from its end, and an output stays at the position of its input.
        """
        precision = fast_precision(self.weight_hh_l0)
        is_small = precision == "fp32" and len(inputs) * self.weight_hh_l0.numel() < _MIN_STEP_WORK
        if precision is None or is_small or not lengths.any():
            if precision is None:
                forget_products(self)  # This may be a training step.
            inputs = inputs if embedding is None else embedding(inputs)
            outputs = reverse(self(reverse(inputs, lengths))[0], lengths) if backwards else self(inputs)[0]
            return outputs if positions is None else take(outputs, positions)

        # The inputs' share of the gates is one product for all steps: a table with a row for each distinct input.
        bias = self.bias_ih_l0 + self.bias_hh_l0
        if embedding is None:
            mask = length_mask(lengths, inputs.shape[1])
            rows = mask.flatten().cumsum(0).view_as(mask) - 1
            table = affine(
                self,
                "weight_ih_l0",
                inputs.flatten(0, 1).index_select(0, mask.flatten().nonzero()[:, 0]),
                bias,
                precision,
            )
        else:
            distinct, rows = inputs.unique(return_inverse=True)
            table = affine(self, "weight_ih_l0", embedding(distinct), bias, "fp32")
        if positions is None:
            positions = torch.arange(inputs.shape[1]).expand(len(inputs), -1)
        if backwards:
            rows = reverse(rows, lengths)
            positions = mirrored(positions, lengths)
        return self._run(_double_candidate(table), rows, lengths, positions, precision)

    def _run(self, table: Tensor, rows: Tensor, lengths: Tensor, positions: Tensor, precision: str) -> Tensor:
        """Steps all sentences together, longest first, so that those still running are always the first rows."""
        lengths, order = lengths.sort(descending=True)
        num_steps = int(lengths[0])
        running = length_mask(lengths, num_steps).sum(0).tolist()
        rows = rows[order].T.contiguous()  # [steps, batch]

        # Outputs are collected in the order of their steps. Row 0 stands for every position in the padding.
        ranks = order.argsort()
        is_real = positions < lengths[ranks, None]
        steps, by_step = positions[is_real].sort()
        wanted = ranks[:, None].expand_as(positions)[is_real][by_step]
        counts = steps.bincount(minlength=num_steps).tolist()
        collected = table.new_empty(1 + len(wanted), self.hidden_size)
        collected[0] = 0

        layers = [_Layer(self, index, precision, len(lengths)) for index in range(self.num_layers)]
        schedule = zip(rows, running, wanted.split(counts), collected[1:].split(counts), strict=False)
        for step_rows, count, wanted_now, destination in schedule:
            half_state = layers[0].step(table.index_select(0, step_rows[:count]))
            for layer in layers[1:]:
                half_state = layer.step(layer.input_gates(half_state))
            torch.index_select(half_state, 0, wanted_now, out=destination)

        places = torch.zeros_like(positions)
        places[is_real] = by_step.argsort() + 1
        return collected.mul_(2).index_select(0, places.flatten()).unflatten(0, positions.shape)


class _Layer:
    """One layer's state, and its step.

    tanh(x) = 2σ(2x) − 1, and σ is several times as fast. To save passes, the layer keeps 2c and h/2, and the
    candidate's gate is doubled beforehand, in the weights.
    """

    def __init__(self, lstm: FastLSTM, index: int, precision: str, batch_size: int) -> None:
        self.recurrent = cached_product(lstm, f"weight_hh_l{index}", precision, _for_half_states)
        if index:
            self.input = cached_product(lstm, f"weight_ih_l{index}", precision, _for_half_states)
            self.bias = _double_candidate(getattr(lstm, f"bias_ih_l{index}") + getattr(lstm, f"bias_hh_l{index}"))
        self.double_cell = torch.zeros(batch_size, lstm.hidden_size, dtype=torch.float32)
        self.half_state: Tensor | None = None

    def input_gates(self, half_state: Tensor) -> Tensor:
        return self.input.of_bounded(half_state, 0.5) + self.bias

    def step(self, gates: Tensor) -> Tensor:
        """From the input's share of the gates, [running, 4 × hidden], which is overwritten, to h/2."""
        count = len(gates)
        if self.half_state is not None:
            gates += self.recurrent.of_bounded(self.half_state[:count], 0.5)
        input_gate, forget_gate, candidate, output_gate = gates.sigmoid_().chunk(4, dim=1)
        cell = self.double_cell[:count].mul_(forget_gate).addcmul_(input_gate, candidate.sub_(0.5), value=4)
        self.half_state = cell.sigmoid().sub_(0.5).mul_(output_gate)
        return self.half_state


def _double_candidate(gates: Tensor) -> Tensor:
    """In place, on [..., 4 × hidden] in PyTorch's order: input, forget, candidate, output."""
    gates.chunk(4, dim=-1)[2].mul_(2)
    return gates


def _for_half_states(weight: Tensor) -> Tensor:
    return _double_candidate(2 * weight.T).T
