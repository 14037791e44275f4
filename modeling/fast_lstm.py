"""An LSTM that, for inference on a CPU, skips padding and repeated prefixes, and keeps only the wanted outputs."""

import torch
from torch import Tensor, nn

from .kernels import affine, cached_product, fast_precision, forget_products
from .prefix_tree import prefix_tree
from .ragged import length_mask, mirrored, packed_places, reverse, take

# With fewer multiplications in a step than this, the Python loop costs more than its faster products save.
_MIN_STEP_WORK = 4 * 512 * 512 * 4
# Larger copies leave the cache, and take fresh pages from the system each time.
_ROWS_AT_ONCE = 256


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
            tokens, rows = packed_places(length_mask(lengths, inputs.shape[1]))
            parts = (inputs.flatten(0, 1).index_select(0, part) for part in tokens.split(_ROWS_AT_ONCE))
            table = torch.cat([affine(self, "weight_ih_l0", part, bias, precision) for part in parts])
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
        """Steps all sentences together, from `table`'s `rows` [batch, length]."""
        tree = prefix_tree(rows, lengths)
        is_real = positions < lengths[:, None]
        steps, by_step = positions[is_real].sort()
        places = is_real.flatten().nonzero()[by_step, 0]  # in the flattened result
        nodes = tree.nodes[places // positions.shape[1], steps]
        counts = steps.bincount(minlength=len(tree.inputs)).tolist()

        outputs = table.new_zeros(positions.numel(), self.hidden_size)
        layers = [_Layer(self, index, precision) for index in range(self.num_layers)]
        schedule = zip(tree.inputs, tree.parents, nodes.split(counts), places.split(counts), counts, strict=True)
        for step_rows, parents, wanted, destinations, count in schedule:
            half_state = layers[0].step(table.index_select(0, step_rows), parents)
            for layer in layers[1:]:
                half_state = layer.step(layer.input_gates(half_state), parents)
            if count:
                outputs.index_add_(0, destinations, half_state.index_select(0, wanted), alpha=2)
        return outputs.unflatten(0, positions.shape)


class _Layer:
    """One layer's state, and its step.

    tanh(x) = 2σ(2x) − 1, and σ is several times as fast. To save passes, the layer keeps 2c and h/2, and the
    candidate's gate is doubled beforehand, in the weights.
    """

    def __init__(self, lstm: FastLSTM, index: int, precision: str) -> None:
        self.recurrent = cached_product(lstm, f"weight_hh_l{index}", precision, _for_half_states)
        if index:
            self.input = cached_product(lstm, f"weight_ih_l{index}", precision, _for_half_states)
            self.bias = _double_candidate(getattr(lstm, f"bias_ih_l{index}") + getattr(lstm, f"bias_hh_l{index}"))
        self.states: tuple[Tensor, Tensor] | None = None

    def input_gates(self, half_state: Tensor) -> Tensor:
        return self.input.of_bounded(half_state, 0.5) + self.bias

    def step(self, gates: Tensor, parents: Tensor | None) -> Tensor:
        """From the input's share of the gates, [nodes, 4 × hidden], which is overwritten, to h/2."""
        if self.states is None:
            double_cell = gates.new_zeros(len(gates), gates.shape[1] // 4)
        else:
            half_state, double_cell = (
                self.states if parents is None else (s.index_select(0, parents) for s in self.states)
            )
            gates += self.recurrent.of_bounded(half_state, 0.5)
        input_gate, forget_gate, candidate, output_gate = gates.sigmoid_().chunk(4, dim=1)
        double_cell.mul_(forget_gate).addcmul_(input_gate, candidate.sub_(0.5), value=4)
        self.states = double_cell.sigmoid().sub_(0.5).mul_(output_gate), double_cell
        return self.states[0]


def _double_candidate(gates: Tensor) -> Tensor:
    """In place, on [..., 4 × hidden] in PyTorch's order: input, forget, candidate, output."""
    gates.chunk(4, dim=-1)[2].mul_(2)
    return gates


def _for_half_states(weight: Tensor) -> Tensor:
    return _double_candidate(2 * weight.T).T
