"""Builds a model's fast twin, which shares its weights, and falls back to the model wherever the twin fails."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, TypeVar

import torch
from torch import nn

from ..lstm import LSTM
from .fast_dropout import FastDropout
from .fast_encoder import has_bert_layers, unpadded_forward
from .fast_linear import FastLinear
from .fast_lstm import FastLSTM
from .kernels import cpu_precision, has_cuda_bf16, has_kernel

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_FOR_INFERENCE: dict[type, type] = {nn.Linear: FastLinear, LSTM: FastLSTM}
_FOR_TRAINING: dict[type, type] = {nn.Dropout: FastDropout}
# They are small, and their rounding would reach the scores undamped.
_EXACT_LAYERS = ("classifier", "qa_outputs")


class FastPath:
    """Runs a model without gradients in `"fp32"`, `"bf16"` or `"int8"`. The model itself is never changed.

    It stands for the model as it is now. A new one takes under a millisecond, and finds the weights already packed.
    """

    def __init__(self, model: Any, precision: str) -> None:
        self.model = model
        self.precision = precision
        self._twin: Any = None

    def run(self, work: Callable[[Any], Result]) -> Result:
        """`work(model)`, done by the twin where the hardware has kernels for one."""
        precision = cpu_precision(self.precision) if _is_plain_on_cpu(self.model) else None
        if precision is None:
            in_bf16 = self.precision == "bf16" and self.model.device.type == "cuda" and has_cuda_bf16()
            with torch.autocast("cuda", torch.bfloat16) if in_bf16 else nullcontext():
                return work(self.model)
        try:
            self._twin = self._twin or _twin(self.model, _FOR_INFERENCE, precision)
            return work(self._twin)
        except Exception as error:  # The twin leans on private parts of torch, which may change in any way.
            failure = repr(error)
        result = work(self.model)  # A fault of the input is raised here.
        logger.info("The fast path failed, so the plain one ran: %s", failure)
        return result


def training_twin(model: Any) -> Any:
    """A model with the same weights under the same names, which trains faster on a CPU."""
    return _twin(model, _FOR_TRAINING, "fp32")


def _is_plain_on_cpu(model: Any) -> bool:
    return (
        isinstance(model, nn.Module)
        and (weight := next(model.parameters())).is_cpu
        and weight.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
        and bool(torch.backends.mkldnn.enabled)
    )


def _twin(module: Any, fast_classes: dict[type, type], precision: str) -> Any:
    """A shallow copy of each module, in its fast class if it has one."""
    twin: Any = object.__new__(fast_classes.get(type(module), type(module)))
    children = {
        name: child if child is None or name in _EXACT_LAYERS else _twin(child, fast_classes, precision)
        for name, child in module._modules.items()
    }
    attributes = vars(twin)
    attributes.update(vars(module), _modules=children)
    # Attention multiplies in bf16 where the other products are at least as coarse.
    attention_dtype = torch.bfloat16 if precision != "fp32" and has_kernel("bf16") else None
    if type(module) in fast_classes:
        attributes["precision"] = precision
    elif hasattr(type(module), "product_dtype"):
        attributes["product_dtype"] = attention_dtype
    elif has_bert_layers(module):
        attributes.setdefault("forward", partial(unpadded_forward, twin, attention_dtype))
    return twin
