"""Vectors for a word's first character, its whole spelling and its edges: a few look-ups, and no recurrence."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...configuration.configuration_char_lm import CharLMConfig
from ..hashing import mixed, spelling_hashes
from ..ragged import take
from ..units import Units
from .embedder import Embedder

_BUCKETS, _HASHED_SIZE, _INITIAL_SIZE = 2**16, 32, 64
_LONGEST_EDGE = 3
# Whole look-ups are dropped, so that the tagger also learns to do without a word that it has never seen.
_DROPOUT = 0.2


class HashedSpelling(Embedder, name="hashed_spelling"):
    """An edge is the first or the last two or three characters. In Chinese those reach into the neighbours."""

    size = _INITIAL_SIZE + (2 * _LONGEST_EDGE - 1) * _HASHED_SIZE

    def __init__(self, config: CharLMConfig) -> None:
        super().__init__()
        self.padding_id = config.pad_token_id
        self.initials = nn.Embedding(config.vocab_size, _INITIAL_SIZE)
        self.buckets = nn.Parameter(torch.zeros(_BUCKETS, _HASHED_SIZE))

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.buckets)

    def forward(self, inputs: Mapping[str, Tensor], units: Units) -> Tensor:
        ids = functional.pad(inputs["input_ids"], (_LONGEST_EDGE, _LONGEST_EDGE), value=self.padding_id)
        hashes = [spelling_hashes(inputs["input_ids"], units)]
        for seed, (edge, step) in enumerate(((units.first_tokens, 1), (units.last_tokens, -1))):
            run = mixed(seed, take(ids, edge + _LONGEST_EDGE))
            for length in range(1, _LONGEST_EDGE):
                hashes.append(run := mixed(run, take(ids, edge + _LONGEST_EDGE + step * length)))
        vectors = functional.embedding(torch.stack(hashes, dim=2) % _BUCKETS, self.buckets)  # [batch, units, 5, size]
        if self.training:
            vectors = vectors * functional.dropout(torch.ones_like(vectors[..., :1]), _DROPOUT)
        return torch.cat([self.initials(take(inputs["input_ids"], units.first_tokens)), vectors.flatten(2)], dim=2)
