"""The text-classification pipeline of word-aligned models."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from .passages import Texts, encode_passages
from .pipeline_base import BatchedPipeline
from .windows import EncodedWindow

_FUNCTIONS = {"softmax": lambda logits: logits.softmax(0), "sigmoid": torch.sigmoid, "none": lambda logits: logits}


class ClassificationPipeline(BatchedPipeline):
    """Classifies texts, or pairs given as `{"text": ..., "text_pair": ...}`, with the stock pipeline's results.

    A text that is too long for the encoder is read in equal windows, whose logits are averaged.

    Example:
        >>> classifier(["房间很干净", "再也不来了"])
        [{'label': '1', 'score': 0.99}, {'label': '0', 'score': 0.98}]
    """

    preprocess_options = (*BatchedPipeline.preprocess_options, "truncation")
    postprocess_options = ("top_k", "function_to_apply")
    choices: ClassVar = {"function_to_apply": _FUNCTIONS}

    def __call__(self, inputs: Any, **options: Any) -> Any:
        result = super().__call__(inputs, **options)
        return [result] if isinstance(inputs, str) and "top_k" not in options else result  # As the stock class does

    def preprocess(self, inputs: Iterable[Any], segmentations: Any = None, **cutting: Any) -> Iterator[EncodedWindow]:
        return encode_passages(self.tokenizer, map(_texts, inputs), segmentations, **cutting)

    def _forward(self, batch: dict[str, Tensor], model: Any) -> np.ndarray:
        """[batch, labels]."""
        return model(**batch, return_dict=True).logits.float().cpu().numpy()

    def postprocess(
        self, parts: list[tuple[EncodedWindow, Any]], *, top_k: int | None = 0, function_to_apply: str | None = None
    ) -> Any:
        """`top_k` gives a list of that many labels, or with `None` of all, the likeliest first."""
        logits = torch.from_numpy(np.mean([values for _, values in parts], axis=0))
        function = _FUNCTIONS[function_to_apply or self._usual_function()]
        scores, order = function(logits).sort(descending=True, stable=True)
        labels = self.model.config.id2label
        ranked = [{"label": labels[i], "score": p} for i, p in zip(order.tolist(), scores.tolist(), strict=True)]
        return ranked[0] if top_k == 0 else ranked[:top_k]

    def _usual_function(self) -> str:
        config = self.model.config
        if config.problem_type == "regression":
            return "none"
        return "sigmoid" if config.problem_type == "multi_label_classification" or config.num_labels == 1 else "softmax"


def _texts(item: Any) -> Texts:
    texts = [item]
    if isinstance(item, Mapping):
        texts = [item.get("text"), *([] if item.get("text_pair") is None else [item["text_pair"]])]
    if not all(isinstance(text, str) for text in texts):
        raise TypeError(f"Expected a string or {{'text': ..., 'text_pair': ...}}, not {str(item)[:80]}.")
    return tuple(texts)
