"""BERT's layers on a CPU: no product runs on padding, and attention multiplies in bf16 where the rest is as coarse."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from ..ragged import attended_tokens, packed_places
from .fast_linear import side_by_side

# Their layers are BERT's under other names.
_MODEL_TYPES = ("bert", "ernie", "roberta", "xlm-roberta")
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


def has_bert_layers(module: Any) -> bool:
    return isinstance(module, PreTrainedModel) and module.config.model_type in _MODEL_TYPES


def unpadded_forward(
    encoder: Any, product_dtype: torch.dtype | None, *, attention_mask: Tensor | None, **inputs: Any
) -> BaseModelOutput:
    """The encoder's `forward`. The states of padding have no meaning."""
    given = {name: value for name, value in inputs.items() if value is not None and value is not False}
    tokens = {name: given.pop(name) for name in ("input_ids", "inputs_embeds", "token_type_ids") if name in given}
    if given.keys() - {"return_dict"} or not _may_skip_padding(encoder, attention_mask):
        return type(encoder).forward(encoder, attention_mask=attention_mask, **inputs)
    return BaseModelOutput(_states(encoder, encoder.embeddings(**tokens), attention_mask, product_dtype))


def _may_skip_padding(encoder: Any, attention_mask: Tensor | None) -> bool:
    """Whether that is faster, and nothing expects the encoder's own layers to be called."""
    config = encoder.config
    return (
        encoder.device.type == "cpu"
        and not torch.compiler.is_compiling()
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


def _states(encoder: Any, embedded: Tensor, attention_mask: Tensor | None, product_dtype: torch.dtype | None) -> Tensor:
    """From the output of the encoder's embeddings to its `last_hidden_state`."""
    attended = attended_tokens(embedded, attention_mask)
    tokens, rows = packed_places(attended)
    # The softmax is faster in fp32, but training has to keep its result.
    softmax_dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else embedded.dtype
    repeats = -len(tokens) % _ROW_MULTIPLE if len(tokens) > 8 * _ROW_MULTIPLE else 0
    packing = _Packing(
        torch.cat([tokens, tokens[-1:].expand(repeats)]),
        rows,
        (~attended[:, None, None]).to(softmax_dtype) * torch.finfo(softmax_dtype).min,
    )
    states = packing.pack(embedded)
    for layer in encoder.encoder.layer:
        heads = _attend(layer.attention.self, states, packing, product_dtype or softmax_dtype)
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
