"""What a tagger asks of each source of features."""

from collections.abc import Mapping

from torch import Tensor

from ..named_parts import NamedPart
from ..units import Units


class Embedder(NamedPart):
    """Is built from the model's config. Weights that a layer of its own does not hold need `reset_parameters`."""

    size: int

    def forward(self, inputs: Mapping[str, Tensor], units: Units) -> Tensor:
        """[batch, units, size], from the model's `inputs` by their names."""
        raise NotImplementedError
