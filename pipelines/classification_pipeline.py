"""The text-classification pipeline of word-aligned models."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..tokenization.given_words import Segmentations
from .passage_pipeline import PassagePipeline, PassageResults, check_count
from .passages import Passage, Texts, encode_passages

_FUNCTIONS = {"softmax": lambda logits: logits.softmax(0), "sigmoid": torch.sigmoid, "none": lambda logits: logits}


class ClassificationPipeline(PassagePipeline):
    """Classifies texts, or pairs given as `{"text": ..., "text_pair": ...}`, with the stock pipeline's results.

    A text that is too long for the encoder is read in equal passages, whose logits are averaged.

    Example:
        >>> classifier(["房间很干净", "再也不来了"])
        [{'label': '1', 'score': 0.99}, {'label': '0', 'score': 0.98}]
    """

    def __call__(self, inputs: Any, **options: Any) -> Any:
        result = super().__call__(inputs, **options)
        return [result] if isinstance(inputs, str) and "top_k" not in options else result  # As the stock class does

    def _sanitize_parameters(
        self,
        *,
        function_to_apply: str | None = None,
        truncation: Any = None,
        padding: Any = None,
        max_length: int | None = None,
        **others: Any,
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        """
        Args:
            top_k: Gives a list of this many labels, or with `None` of all, the likeliest first.
            function_to_apply: `"softmax"`, `"sigmoid"` or `"none"`. By default it follows the config's `problem_type`.
            truncation, padding, max_length: Accepted for code written for the stock class. Texts are read whole.
        """
        postprocess = {}
        if "top_k" in others:
            check_count("top_k", top_k := others.pop("top_k"))
            postprocess["top_k"] = top_k or self.model.config.num_labels
        if function_to_apply is not None:
            postprocess["function"] = getattr(function_to_apply, "value", function_to_apply).lower()
            if postprocess["function"] not in _FUNCTIONS:
                raise ValueError(f"`function_to_apply` must be one of {list(_FUNCTIONS)}, not {function_to_apply!r}.")
        return *super()._sanitize_parameters(**others)[:2], postprocess

    def preprocess(
        self, inputs: Iterable[Any], segmentations: Iterable[Segmentations | None] | None = None
    ) -> Iterator[Passage]:
        return encode_passages(self.tokenizer, map(_texts, inputs), segmentations)

    def _forward(self, batch: dict[str, Tensor], model: Any) -> Tensor:
        """[batch, labels]."""
        return model(**batch, return_dict=True).logits.float()

    def _read(self, values: np.ndarray, window: Passage) -> np.ndarray:
        return values

    def postprocess(self, results: PassageResults, *, top_k: int | None = None, function: str | None = None) -> Any:
        logits = torch.from_numpy(np.mean(results.values, axis=0))
        scores, order = _FUNCTIONS[function or self._usual_function()](logits).sort(descending=True, stable=True)
        labels = self.model.config.id2label
        ranked = [{"label": labels[i], "score": p} for i, p in zip(order.tolist(), scores.tolist(), strict=True)]
        return ranked[:top_k] if top_k else ranked[0]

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
