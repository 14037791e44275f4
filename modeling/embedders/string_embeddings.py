"""A character LM's word vectors, as a tagger reads them."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from ...configuration.configuration_char_lm import CharLMConfig
from ..hashing import spelling_hashes
from ..units import Units
from .embedder import Embedder


class StringEmbeddings(Embedder, name="standardisation"):
    """Shifts and scales each feature by fixed amounts. An LM's states differ widely in both, which slows learning.

    Pooled embeddings (Akbik, Bergmann and Vollgraf, NAACL 2019) add the mean over the words that are spelt alike. Their
    memory is the row, which holds sentences of one document, so a result never depends on other texts.
    """

    def __init__(self, config: CharLMConfig) -> None:
        super().__init__()
        self.is_pooled = config.pooled_embeddings
        self.size = config.lm_vector_size * (2 if self.is_pooled else 1)
        self.mean = nn.Buffer(torch.zeros(config.lm_vector_size))
        self.scale = nn.Buffer(torch.ones(config.lm_vector_size))

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.mean)
        nn.init.ones_(self.scale)

    def fit(self, vectors: Tensor) -> None:
        """Give the features of `vectors` [count, size] a mean of 0 and a variance of about 1."""
        variance, mean = torch.var_mean(vectors, dim=0, correction=0)
        self.mean.copy_(mean)
        self.scale.copy_((variance + 1e-4).rsqrt())

    def forward(self, inputs: Mapping[str, Tensor], units: Units) -> Tensor:
        """In inference it overwrites `lm_vectors`, the batch's largest tensor."""
        vectors = inputs["lm_vectors"][:, : units.first_tokens.shape[1]].to(self.scale.dtype)
        in_place = not (torch.compiler.is_compiling() or torch.is_grad_enabled() or torch.jit.is_tracing())
        vectors = torch.addcmul(-self.mean * self.scale, vectors, self.scale, out=vectors if in_place else None)
        if not self.is_pooled:
            return vectors
        spellings = spelling_hashes(inputs["input_ids"], units)
        alike = ((spellings[:, :, None] == spellings[:, None]) & units.mask[:, None]).to(vectors.dtype)
        return torch.cat([vectors, alike / alike.sum(2, keepdim=True).clamp(min=1) @ vectors], dim=2)
