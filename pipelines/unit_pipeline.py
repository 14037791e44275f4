"""Runs a model over texts of any number and length, and gives each text one result for each of its units."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ..tokenization.given_words import Segmentations
from ..tokenization.plain_text import Text
from .pipeline_base import BatchedPipeline
from .windows import EncodedWindow, Window, encode_windows


class UnitResults(NamedTuple):
    text: Text
    spans: np.ndarray
    """[units, 2], the characters (or the pre-split words) that each unit covers."""
    values: np.ndarray
    """[units, ...], what the model says of each unit."""


class UnitPipeline(BatchedPipeline):
    def _is_single(self, inputs: Any, is_split_into_words: bool = False) -> bool:
        return is_one_text(inputs, is_split_into_words)

    @classmethod
    def split_options(
        cls, *, is_split_into_words: bool | None = None, delimiter: str | None = None, **others: Any
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        """
        Args:
            is_split_into_words: Whether each text is a list of words.
            delimiter: Joins those words into the text that offsets refer to. It is a space by default.
        """
        super().split_options(**others)
        preprocess = {} if is_split_into_words is None else {"is_split_into_words": is_split_into_words}
        return preprocess, {}, {} if delimiter is None else {"delimiter": delimiter}

    def results(self, windows: Iterable[EncodedWindow], batch_size: int | None = None) -> Iterator[UnitResults]:
        parts = []
        for part, is_last in self.result_parts(windows, batch_size):
            parts.append(part)
            if is_last:
                _, spans, values = zip(*parts, strict=True)
                yield part if len(parts) == 1 else UnitResults(part.text, np.concatenate(spans), np.concatenate(values))
                parts = []

    def result_parts(
        self, windows: Iterable[EncodedWindow], batch_size: int | None = None
    ) -> Iterator[tuple[UnitResults, bool]]:
        """The same results a window at a time, each with whether it ends its text."""
        held = None
        for encoded, values in self.run_windows(windows, batch_size):
            window = encoded.window
            part = UnitResults(window.text, encoded.spans, values)
            if window.end - window.start == len(window.text):
                yield part, True
                continue
            part = _own_part(part, window, held)
            if len(part.spans) or held is None:  # The last unit waits, since the next window may extend it.
                if held is not None:
                    yield held, False
                held = part
            if window.end == len(window.text):
                yield held, True
                held = None

    def preprocess(
        self,
        texts: Iterable[Text],
        is_split_into_words: bool = False,
        segmentations: Iterable[Segmentations | None] | None = None,
    ) -> Iterator[EncodedWindow]:
        checked = (checked_text(text, is_split_into_words) for text in texts)
        return encode_windows(self.tokenizer, checked, segmentations, pre_split=is_split_into_words)


def joined(text: Text, spans: np.ndarray, delimiter: str) -> tuple[str, np.ndarray]:
    """The text as one string, and its units' `spans` in characters."""
    if isinstance(text, str):
        return text, spans
    starts = np.cumsum([0, *(len(word) + len(delimiter) for word in text)])
    return delimiter.join(text), starts[spans] - [0, len(delimiter)]


def is_one_text(inputs: Any, pre_split: bool) -> bool:
    is_words = isinstance(inputs, (list, tuple)) and bool(inputs) and isinstance(inputs[0], str)
    return isinstance(inputs, str) or (pre_split and is_words)


def checked_text(text: Any, pre_split: bool) -> Any:
    if pre_split and not (isinstance(text, (list, tuple)) and all(isinstance(word, str) for word in text)):
        raise TypeError("With `is_split_into_words=True`, each text must be a list of strings.")
    if not pre_split and not isinstance(text, str):
        raise TypeError(f"Expected a string, not {type(text).__name__}. For words, pass `is_split_into_words=True`.")
    return text


def _own_part(results: UnitResults, window: Window, previous: UnitResults | None) -> UnitResults:
    """The units that a window adds to those before it. Each gets its value where it begins, which has context."""
    spans = results.spans.copy()
    own = (spans[:, 1] > window.start) & (spans[:, 0] < window.end)
    if previous is not None and len(previous.spans):
        # A unit that lies across the seam was seen from both sides. It is kept once, with its furthest end.
        last = previous.spans[-1]
        repeats = own & (spans[:, 0] < last[1])
        last[1] = spans[repeats, 1].max(initial=last[1])
        own &= ~repeats
    return UnitResults(results.text, spans[own], results.values[own])
