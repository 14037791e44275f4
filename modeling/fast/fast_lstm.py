"""An LSTM that, for inference on a CPU, skips padding and repeated prefixes, and keeps only the wanted outputs.

It also serves single sentences: PyTorch's own repacks the weights on each call, and so leaves gigabytes of gaps.
"""

from functools import cached_property

import torch
from torch import Tensor, nn

from ..lstm import LSTM
from ..ragged import length_mask, mirrored, packed_places, reverse
from .kernels import Product, unpacked_product
from .packed_weights import packed
from .prefix_tree import prefix_tree

# Larger copies leave the cache, and take fresh pages from the system each time.
_ROWS_AT_ONCE = 256

_State = tuple[Tensor, Tensor]
"""h/2 and 2c, each [nodes, hidden]."""


class FastLSTM(LSTM):
    precision: str
    weight_ih_l0: Tensor
    weight_hh_l0: Tensor
    bias_ih_l0: Tensor
    bias_hh_l0: Tensor

    def outputs_at(
        self,
        inputs: Tensor,
        lengths: Tensor,
        positions: Tensor | None = None,
        embedding: nn.Module | None = None,
        *,
        backwards: bool = False,
    ) -> Tensor:
        if not lengths.any():
            return super().outputs_at(inputs, lengths, positions, embedding, backwards=backwards)

        # The inputs' share of the gates is one product for all steps: a table with a row for each distinct input.
        bias = self.bias_ih_l0 + self.bias_hh_l0
        if embedding is None:
            tokens, rows = packed_places(length_mask(lengths, inputs.shape[1]))
            parts = (inputs.flatten(0, 1).index_select(0, part) for part in tokens.split(_ROWS_AT_ONCE))
            table = torch.cat([self._input_product(part, bias) for part in parts])
        else:
            distinct, rows = inputs.unique(return_inverse=True)
            table = unpacked_product(embedding(distinct), self.weight_ih_l0, bias)
        if positions is None:
            positions = torch.arange(inputs.shape[1]).expand(len(inputs), -1)
        if backwards:
            rows = reverse(rows, lengths)
            positions = mirrored(positions, lengths)
        return self._run(_double_candidate(table), rows, lengths, positions)

    @cached_property
    def _input_product(self) -> Product:
        return packed(self.weight_ih_l0, self.precision)

    @cached_property
    def _layers(self) -> list["_Layer"]:
        return [_Layer(self, index) for index in range(self.num_layers)]

    def _run(self, table: Tensor, rows: Tensor, lengths: Tensor, positions: Tensor) -> Tensor:
        """Steps all sentences together, from `table`'s `rows` [batch, length]."""
        tree = prefix_tree(rows, lengths)
        is_real = positions < lengths[:, None]
        steps, by_step = positions[is_real].sort()
        places = is_real.flatten().nonzero()[by_step, 0]  # in the flattened result
        nodes = tree.nodes[places // positions.shape[1], steps]
        counts = steps.bincount(minlength=len(tree.inputs)).tolist()

        outputs = table.new_zeros(positions.numel(), self.hidden_size)
        first, *upper = self._layers
        states: list[_State | None] = [None] * self.num_layers
        schedule = zip(tree.inputs, tree.parents, nodes.split(counts), places.split(counts), counts, strict=True)
        for step_rows, parents, wanted, destinations, count in schedule:
            state = states[0] = first.step(table.index_select(0, step_rows), states[0], parents)
            for index, layer in enumerate(upper, 1):
                state = states[index] = layer.step(layer.input_gates(state[0]), states[index], parents)
            if count:
                outputs.index_add_(0, destinations, state[0].index_select(0, wanted), alpha=2)
        return outputs.unflatten(0, positions.shape)


class _Layer:
    """One layer's weights, and its step.

    tanh(x) = 2σ(2x) − 1, and σ is several times as fast. To save passes, the layer keeps 2c and h/2, and the
    candidate's gate is doubled beforehand, in the weights.
    """

    def __init__(self, lstm: FastLSTM, index: int) -> None:
        self.recurrent = packed(getattr(lstm, f"weight_hh_l{index}"), lstm.precision, _for_half_states)
        if index:
            self.input = packed(getattr(lstm, f"weight_ih_l{index}"), lstm.precision, _for_half_states)
            self.bias = _double_candidate(getattr(lstm, f"bias_ih_l{index}") + getattr(lstm, f"bias_hh_l{index}"))

    def input_gates(self, half_state: Tensor) -> Tensor:
        return self.input.of_bounded(half_state, 0.5) + self.bias

    def step(self, gates: Tensor, state: _State | None, parents: Tensor | None) -> _State:
        """From the input's share of the gates, [nodes, 4 × hidden], which is overwritten, to the next state."""
        if state is None:
            double_cell = gates.new_zeros(len(gates), gates.shape[1] // 4)
        else:
            half_state, double_cell = state if parents is None else (part.index_select(0, parents) for part in state)
            gates += self.recurrent.of_bounded(half_state, 0.5)
        input_gate, forget_gate, candidate, output_gate = gates.sigmoid_().chunk(4, dim=1)
        double_cell.mul_(forget_gate).addcmul_(input_gate, candidate.sub_(0.5), value=4)
        return double_cell.sigmoid().sub_(0.5).mul_(output_gate), double_cell


def _double_candidate(gates: Tensor) -> Tensor:
    """In place, on [..., 4 × hidden] in PyTorch's order: input, forget, candidate, output."""
    gates.chunk(4, dim=-1)[2].mul_(2)
    return gates


def _for_half_states(weight: Tensor) -> Tensor:
    return _double_candidate(2 * weight.T).T
