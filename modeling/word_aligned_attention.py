"""Multi-source word-aligned attention (Li, Yu, Xue and Liu, ACL 2020)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..configuration.configuration_word_aligned import BertWordAlignedConfig

INITIAL_MAX_SHARE = 0.5


def pool_by_word(attention: Tensor, word_ids: Tensor, max_share: Tensor) -> Tensor:
    """Give every row of a word the mixed pooling λ·max + (1 − λ)·mean of that word's rows.

    `attention` is [batch, heads, tokens, tokens], and `word_ids` is [batch, tokens] with values from 0 to `tokens`.
    """
    batch, heads, tokens, _ = attention.shape
    rows = word_ids[:, None, :, None].expand_as(attention)
    words = attention.new_zeros(batch, heads, tokens + 1, tokens)
    maximum = words.scatter_reduce(2, rows, attention, "amax")  # Attention is never below the zeros that it joins.
    sizes = (word_ids[:, :, None] == word_ids[:, None, :]).sum(2)[:, None, :, None]
    mean = words.scatter_reduce(2, rows, attention, "sum").gather(2, rows) / sizes
    return max_share * maximum.gather(2, rows) + (1 - max_share) * mean


class WordAlignedAttention(nn.Module):
    """Self-attention whose weights are pooled within the words of one segmenter."""

    product_dtype: torch.dtype | None = None
    """That in which attention multiplies, if not that of the states."""

    def __init__(self, config: BertWordAlignedConfig) -> None:
        super().__init__()
        self.num_heads = config.num_word_heads
        self.pools_keys = config.pooling_axis == "keys"
        self.query_key_value = nn.Linear(config.hidden_size, 3 * config.hidden_size)
        self.output = nn.Linear(config.hidden_size, config.hidden_size)
        self.max_share = nn.Parameter(torch.full((1,), INITIAL_MAX_SHARE))
        self.activation = nn.ReLU() if config.use_relu else nn.Identity()
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, states: Tensor, word_ids: Tensor) -> Tensor:
        """`states` and the result are [batch, tokens, hidden]. `word_ids` is [batch, tokens], with 0 for padding."""
        projected = self.activation(self.query_key_value(states)).view(*states.shape[:2], 3, self.num_heads, -1)
        dtype = self.product_dtype or projected.dtype
        query, key, value = projected.to(dtype).permute(2, 0, 3, 1, 4)  # each [batch, heads, tokens, head size]

        scores = query @ key.transpose(2, 3) * query.shape[-1] ** -0.5
        scores = scores.masked_fill(word_ids[:, None, None, :] == 0, torch.finfo(scores.dtype).min)
        attention = scores.softmax(3, dtype=self.max_share.dtype)  # Under autocast, pool in full precision.
        if self.pools_keys:
            aligned = pool_by_word(attention.transpose(2, 3), word_ids, self.max_share).transpose(2, 3)
        else:
            aligned = pool_by_word(attention, word_ids, self.max_share)

        heads = (self.dropout(aligned).to(dtype) @ value).to(projected.dtype)
        return self.dropout(self.activation(self.output(heads.transpose(1, 2).flatten(2))))


class MultiSourceAttention(nn.Module):
    """One word-aligned attention for each segmenter, fused as Σ tanh(H W) with a shared W."""

    def __init__(self, config: BertWordAlignedConfig) -> None:
        super().__init__()
        self.form = config.fusion
        self.sources = nn.ModuleList(WordAlignedAttention(config) for _ in config.segmenters)
        self.fusion = nn.Linear(config.hidden_size, config.hidden_size, bias=False)
        self.fusion.starts_at_zero = self.form == "residual"  # type: ignore[assignment]

    def forward(self, states: Tensor, word_ids: Tensor) -> Tensor:
        """`states` and the result are [batch, tokens, hidden], and `word_ids` is [batch, tokens, segmenters]."""
        terms = [source(states, ids) for source, ids in zip(self.sources, word_ids.unbind(2), strict=True)]
        if self.form == "with-encoder":
            terms.append(states.to(terms[0].dtype))
        # tanh(x) = 2σ(2x) − 1, and on a CPU σ is several times as fast.
        fused = self.fusion(torch.stack(terms)).to(torch.promote_types(states.dtype, torch.float32))
        fused = (2 * (2 * fused).sigmoid().sum(0) - len(terms)).to(states.dtype)
        return states + fused if self.form == "residual" else fused


class WordPlaces(nn.Module):
    """A vector for each source and each place in a word: inside, last, first, or the whole of it."""

    starts_at_zero = True

    def __init__(self, num_sources: int, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(num_sources, 4, size))

    def forward(self, word_ids: Tensor) -> Tensor:
        """From [batch, tokens, segmenters] to their sum over the sources, [batch, tokens, size]."""
        is_edge = functional.pad((word_ids[:, 1:] != word_ids[:, :-1]).long(), (0, 0, 1, 1), value=1)
        places = 2 * is_edge[:, :-1] + is_edge[:, 1:] + 4 * torch.arange(len(self.weight), device=word_ids.device)
        return functional.embedding(places, self.weight.flatten(0, 1)).sum(2)
