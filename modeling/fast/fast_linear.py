"""A linear layer for inference on a CPU."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from torch import Tensor, nn

from .kernels import Product, quantised, unpacked_product
from .packed_weights import packed


class FastLinear(nn.Linear):
    precision: str

    @cached_property
    def product(self) -> Product:
        return packed(self.weight, self.precision)

    def forward(self, input: Tensor) -> Tensor:
        if self.precision == "fp32":
            return unpacked_product(input, self.weight, self.bias)
        return self.product(input, self.bias)


def side_by_side(layers: Sequence[Any], inputs: Tensor) -> list[Tensor]:
    """Several linear layers' results on the same `inputs`, which int8 rounds only once."""
    if not all(isinstance(layer, FastLinear) and layer.precision == "int8" for layer in layers):
        return [layer(inputs) for layer in layers]
    rounded = quantised(inputs)
    return [layer.product.of_quantised(*rounded, layer.bias) for layer in layers]
