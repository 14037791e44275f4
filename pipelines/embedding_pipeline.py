"""The feature-extraction pipeline of character language models."""

from typing import Any

import numpy as np
from torch import Tensor

from .unit_pipeline import UnitPipeline, UnitResults, joined
from .windows import EncodedWindow


class EmbeddingPipeline(UnitPipeline):
    """Gives each word (in Chinese, each character) its contextual string embedding and its offsets.

    Example:
        >>> embedder("Anna left")
        [{'word': 'Anna', 'start': 0, 'end': 4, 'vector': array([...])}, {'word': 'left', 'start': 5, ...}]
    """

    def _forward(self, batch: dict[str, Tensor], model: Any) -> Tensor:
        """[batch, units, size]."""
        return model.base_model.embed(**batch).float()

    def _read(self, values: np.ndarray, encoded: EncodedWindow) -> np.ndarray:
        return values[encoded.unit_tokens.searchsorted(encoded.tokens)]

    def postprocess(self, results: UnitResults, *, delimiter: str = " ") -> list[dict[str, Any]]:
        text, offsets = joined(results.text, results.spans, delimiter)
        return [
            {"word": text[start:end], "start": start, "end": end, "vector": vector}
            for (start, end), vector in zip(offsets.tolist(), results.values, strict=True)
        ]
