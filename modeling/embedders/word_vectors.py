"""Tables of static vectors, for words or for classes of words."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from ...configuration.configuration_char_lm import CharLMConfig
from ..ragged import take
from ..units import Units
from .embedder import Embedder


class WordVectors(nn.Embedding, Embedder, name="word_vectors"):
    def __init__(self, config: CharLMConfig) -> None:
        super().__init__(config.word_vocab_size, config.word_vector_size)
        self.further = nn.ModuleList(nn.Embedding(rows, size) for rows, size in config.further_word_vectors)
        self.size = config.word_vector_size + sum(size for _, size in config.further_word_vectors)

    def forward(self, inputs: Mapping[str, Tensor], units: Units) -> Tensor:  # type: ignore[override]
        ids = take(inputs["word_vector_ids"], units.first_tokens)  # [batch, units], or [batch, units, tables]
        if not self.further:
            return super().forward(ids)
        tables = [super().forward, *self.further]
        return torch.cat([table(ids[:, :, index]) for index, table in enumerate(tables)], dim=2)
