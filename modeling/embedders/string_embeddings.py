"""A character LM's word vectors, as a tagger reads them."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from ...configuration.configuration_char_lm import CharLMConfig
from ..units import Units
from .embedder import Embedder


class StringEmbeddings(Embedder, name="standardisation"):
    """Shifts and scales each feature by fixed amounts. An LM's states differ widely in both, which slows learning."""

    def __init__(self, config: CharLMConfig) -> None:
        super().__init__()
        self.size = config.lm_vector_size
        self.mean = nn.Buffer(torch.zeros(self.size))
        self.scale = nn.Buffer(torch.ones(self.size))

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
        return torch.addcmul(-self.mean * self.scale, vectors, self.scale, out=vectors if in_place else None)
