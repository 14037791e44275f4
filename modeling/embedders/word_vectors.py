"""A table of static vectors, for words or for classes of words."""

from collections.abc import Mapping

from torch import Tensor, nn

from ...configuration.configuration_char_lm import CharLMConfig
from ..ragged import take
from ..units import Units
from .embedder import Embedder


class WordVectors(nn.Embedding, Embedder, name="word_vectors"):
    def __init__(self, config: CharLMConfig) -> None:
        super().__init__(config.word_vocab_size, config.word_vector_size)
        self.size = config.word_vector_size

    def forward(self, inputs: Mapping[str, Tensor], units: Units) -> Tensor:  # type: ignore[override]
        return super().forward(take(inputs["word_vector_ids"], units.first_tokens))
