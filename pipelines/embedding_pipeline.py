"""The feature-extraction pipeline of character language models."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .batching import chunked
from .unit_pipeline import UnitPipeline, joined
from .windows import EncodedWindow


class EmbeddingPipeline(UnitPipeline):
    """Gives each word (in Chinese, each character) its contextual string embedding and its offsets.

    Example:
        >>> embedder("Anna left")
        [{'word': 'Anna', 'start': 0, 'end': 4, 'vector': array([...])}, {'word': 'left', 'start': 5, ...}]
    """

    preprocess_options = (*UnitPipeline.preprocess_options, "truncation")
    postprocess_options = ("delimiter", "return_tensors")

    def _forward(self, batch: dict[str, Tensor], model: Any) -> np.ndarray:
        """[batch, units, size]."""
        return model.base_model.embed(**batch).float().cpu().numpy()

    def read(self, values: np.ndarray, window: EncodedWindow) -> np.ndarray:
        return values[window.unit_tokens.searchsorted(window.tokens)]

    def results(self, windows: Iterable[EncodedWindow], **batching: Any) -> Iterator[Any]:
        return chunked(self.result_parts(windows, **batching), 1, lambda part: part[0].is_last)

    def postprocess(
        self, parts: list[tuple[EncodedWindow, Any]], *, delimiter: str | None = None, return_tensors: bool = False
    ) -> list[dict[str, Any]]:
        text, offsets = joined(parts[0][0].window.text, np.concatenate([each.spans for each, _ in parts]), delimiter)
        vectors = (row for _, rows in parts for row in (torch.from_numpy(rows) if return_tensors else rows))
        return [
            {"word": text[start:end], "start": start, "end": end, "vector": vector}
            for (start, end), vector in zip(offsets.tolist(), vectors, strict=True)
        ]
