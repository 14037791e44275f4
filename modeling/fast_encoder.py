"""BERT's layers on a CPU: no product runs on padding, and attention multiplies in bf16 where the rest is as coarse."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .dropout import FastDropout
from .kernels import FastLinear, attention_dtype, fast_precision, side_by_side
from .ragged import attended_tokens, packed_places

# Their layers are BERT's under other names.
_MODEL_TYPES = ("bert", "ernie", "roberta", "xlm-roberta")
_FAST_CLASSES: dict[type, Any] = {nn.Linear: FastLinear, nn.Dropout: FastDropout}
# Each new shape costs a compiled kernel and its memory.
_ROW_MULTIPLE = 16


class _Packing(NamedTuple):
    tokens: Tensor
    """[rows], the place of each attended token in the flattened batch. The last is repeated to round their number."""
    rows: Tensor
    """[batch, length], the row of each token. Padding has a neighbour's."""
    key_bias: Tensor
    """[batch, 1, 1, length], which hides the padding from attention."""

    def pack(self, values: Tensor) -> Tensor:
        return values.flatten(0, 1).index_select(0, self.tokens)

    def unpack(self, values: Tensor) -> Tensor:
        return values.index_select(0, self.rows.flatten()).unflatten(0, self.rows.shape)


def use_fast_modules(encoder: nn.Module) -> None:
    """Give every plain linear layer and dropout the fast path. Names and weights stay as they are."""
    for module in encoder.modules():
        module.__class__ = _FAST_CLASSES.get(type(module), type(module))


def has_fast_path(encoder: Any, attention_mask: Tensor | None) -> bool:
    """Whether `fast_states` is faster now, and nothing expects the encoder's own layers to be called."""
    if (config := encoder.config).model_type not in _MODEL_TYPES:
        return False
    weight = encoder.get_input_embeddings().weight
    is_cpu_training = encoder.training and weight.is_cpu and not torch.compiler.is_compiling()
    return (
        (is_cpu_training or fast_precision(weight) is not None)
        and (attention_mask is None or (attention_mask.ndim == 2 and bool(attention_mask.any())))
        and not (config.is_decoder or config.output_hidden_states or config.output_attentions)
        and not any(
            module._forward_hooks
            or module._forward_pre_hooks
            or module._backward_hooks
            or vars(module).get("gradient_checkpointing")
            for module in encoder.modules()
        )
    )


def fast_states(encoder: Any, embedded: Tensor, attention_mask: Tensor | None) -> Tensor:
    """From the output of the encoder's embeddings to its `last_hidden_state`. That of padding has no meaning."""
    attended = attended_tokens(embedded, attention_mask)
    tokens, rows = packed_places(attended)
    # The softmax is faster in fp32, but training has to keep its result.
    softmax_dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else embedded.dtype
    product_dtype = attention_dtype(encoder.get_input_embeddings().weight, softmax_dtype)
    repeats = -len(tokens) % _ROW_MULTIPLE if len(tokens) > 8 * _ROW_MULTIPLE else 0
    packing = _Packing(
        torch.cat([tokens, tokens[-1:].expand(repeats)]),
        rows,
        (~attended[:, None, None]).to(softmax_dtype) * torch.finfo(softmax_dtype).min,
    )
    states = packing.pack(embedded)
    for layer in encoder.encoder.layer:
        heads = _attend(layer.attention.self, states, packing, product_dtype)
        states = layer.attention.output(heads.to(softmax_dtype), states)
        states = layer.output(layer.intermediate(states), states)
    return packing.unpack(states)


def _attend(attention: Any, states: Tensor, packing: _Packing, dtype: torch.dtype) -> Tensor:
    """Self-attention, from and to [rows, hidden]."""
    query, key, value = (
        packing.unpack(projected.to(dtype)).unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)
        for projected in side_by_side((attention.query, attention.key, attention.value), states)
    )  # each [batch, heads, length, head size]
    if dtype == torch.float32 and not attention.training:
        heads = functional.scaled_dot_product_attention(query, key, value, packing.key_bias)
    else:  # That kernel is slower in bf16, and with dropout it multiplies in fp32.
        scores = packing.key_bias.add(query @ key.transpose(2, 3), alpha=attention.scaling)
        heads = attention.dropout(scores.softmax(3)).to(dtype) @ value
    return packing.pack(heads.transpose(1, 2).flatten(2))
