"""Keeps each weight's packed copy for as long as the weight lives and stays the same."""

import weakref
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor

from .kernels import Product

# By the weight's id. They are kept outside the model, which so stays free to be copied, pickled and saved.
_packed: dict[int, dict[Any, tuple[Tensor, Product]]] = {}


def packed(weight: Tensor, precision: str, prepare: Callable[[Tensor], Tensor] | None = None) -> Product:
    """The `Product` of `weight`, or of `prepare(weight)`. It reads all of `weight`, so keep the result for a batch."""
    if id(weight) not in _packed:
        weakref.finalize(weight, _packed.pop, id(weight), None)
    products = _packed.setdefault(id(weight), {})
    # Fused optimisers and writes to `.data` leave no other trace than the values.
    checksums = weight.detach() @ _checksum_factors(weight.shape[1])
    known = products.get(key := (precision, prepare))
    if known is None or not torch.equal(known[0], checksums):
        known = products[key] = checksums, Product(prepare(weight) if prepare else weight, precision)
    return known[1]


@cache
def _checksum_factors(size: int) -> Tensor:
    return 1 + torch.rand(size, generator=torch.Generator().manual_seed(0), dtype=torch.float32, device="cpu")
