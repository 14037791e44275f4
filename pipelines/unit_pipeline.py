"""Runs a model over raw or pre-split texts, and gives each of their units one result."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..tokenization.plain_text import Text
from .columns import as_list, is_missing
from .pipeline_base import BatchedPipeline
from .windows import EncodedWindow, encode_windows, without_repeats


class UnitPipeline(BatchedPipeline):
    preprocess_options = (*BatchedPipeline.preprocess_options, "is_split_into_words")

    def preprocess(
        self, texts: Iterable[Text], is_split_into_words: bool = False, segmentations: Any = None, **cutting: Any
    ) -> Iterator[EncodedWindow]:
        checked = (checked_text(text, is_split_into_words) for text in texts)
        return encode_windows(self.tokenizer, checked, segmentations, pre_split=is_split_into_words, **cutting)

    def result_parts(self, windows: Iterable[EncodedWindow], **batching: Any) -> Iterator[tuple[EncodedWindow, Any]]:
        """Windows with their values, among which each unit stands once."""
        return self.run_windows(without_repeats(windows), **batching)


def joined(text: Text, spans: np.ndarray, delimiter: str | None) -> tuple[str, np.ndarray]:
    """The text as one string, and its `spans` [n, 2] in characters. By default a space joins pre-split words."""
    if isinstance(text, str):
        return text, spans
    delimiter = " " if delimiter is None else delimiter
    starts = np.cumsum([0, *(len(word) + len(delimiter) for word in text)])
    return delimiter.join(text), starts[spans] - [0, len(delimiter)]


def checked_text(text: Any, pre_split: bool) -> Any:
    """A missing value is read as an empty text."""
    if is_missing(text := as_list(text)):
        return [] if pre_split else ""
    if pre_split and not (isinstance(text, (list, tuple)) and all(isinstance(word, str) for word in text)):
        raise TypeError("With `is_split_into_words=True`, each text must be a list of strings.")
    if not pre_split and not isinstance(text, str):
        raise TypeError(f"Expected a string, not {type(text).__name__}. For words, pass `is_split_into_words=True`.")
    return text
