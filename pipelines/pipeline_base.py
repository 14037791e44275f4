"""Runs a model over texts of any number and length, and gives each text one result for each of its units."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import Pipeline

from ..modeling.kernels import check_precision
from ..tokenization.plain_text import Text
from .batching import batches_by_length, chunked, pad_rows
from .windows import EncodedWindow, Window, encode_windows

# Windows with this many tokens in all are sorted by length together. It bounds both padding and memory.
_TOKENS_SORTED_TOGETHER = 200_000


class UnitResults(NamedTuple):
    text: Text
    spans: np.ndarray
    """[units, 2], the characters (or the pre-split words) that each unit covers."""
    values: np.ndarray
    """[units, ...], what the model says of each unit."""


class UnitPipeline(Pipeline):
    """Replaces the stock loop, which pads texts in the order given, with batching by length across texts.

    A subclass gives `_forward`, from a padded batch to values, `_read`, which picks one window's values from them, and
    `postprocess`, from one text's `UnitResults` to its output.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, *args: Any, precision: str = "fp32", **kwargs: Any) -> None:
        """`precision` is `"fp32"`, which is exact, or `"bf16"` or `"int8"`, which are faster."""
        check_precision(precision)
        self.precision = precision
        super().__init__(*args, **kwargs)

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:
        """One text gives its result, a list gives a list, and any other iterable is read lazily and gives an iterator.

        With `is_split_into_words=True`, a text is a list of words. `batch_size` caps the rows of a batch.
        """
        preprocess, _, postprocess = self._sanitize_parameters(**options)
        pre_split = {**self._preprocess_params, **preprocess}.get("is_split_into_words", False)
        is_list = isinstance(inputs, (list, tuple))
        single = isinstance(inputs, str) or (pre_split and is_list and bool(inputs) and isinstance(inputs[0], str))
        if isinstance(inputs, Mapping) or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")):
            raise TypeError(f"Expected a text or an iterable of texts, not {type(inputs).__name__}.")

        results = self.unit_results(self.preprocess([inputs] if single else inputs, pre_split), batch_size)
        outputs = (self.postprocess(result, **{**self._postprocess_params, **postprocess}) for result in results)
        return next(outputs) if single else list(outputs) if is_list else outputs

    def _sanitize_parameters(
        self, *, is_split_into_words: bool | None = None, delimiter: str | None = None, **others: Any
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        """`delimiter` joins pre-split words into the text that offsets refer to. It is a space by default."""
        if unknown := others.keys() - {"local_files_only", "num_workers"}:
            raise TypeError(f"Unknown pipeline options: {', '.join(sorted(unknown))}.")
        preprocess = {} if is_split_into_words is None else {"is_split_into_words": is_split_into_words}
        return preprocess, {}, {} if delimiter is None else {"delimiter": delimiter}

    def unit_results(self, windows: Iterable[EncodedWindow], batch_size: int | None = None) -> Iterator[UnitResults]:
        """The results for each text, from the output of `preprocess`."""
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

    def preprocess(self, texts: Iterable[Text], is_split_into_words: bool = False) -> Iterator[EncodedWindow]:
        checked = (_checked(text, is_split_into_words) for text in texts)
        return encode_windows(self.tokenizer, checked, pre_split=is_split_into_words)

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def _read(self, values: np.ndarray, encoded: EncodedWindow) -> np.ndarray:
        raise NotImplementedError

    def run_windows(
        self, windows: Iterable[EncodedWindow], batch_size: int | None = None
    ) -> Iterator[tuple[EncodedWindow, np.ndarray]]:
        """Each window with the values at its `tokens`, in order."""
        max_rows = batch_size or self._batch_size
        max_tokens = self.model.batch_tokens * (1 if self.device.type == "cpu" else 8)
        padding = {"input_ids": self.tokenizer.pad_token_id}
        for chunk in chunked(windows, _TOKENS_SORTED_TOGETHER, lambda window: window.num_tokens):
            results = {}
            lengths = [window.num_tokens for window in chunk]
            for batch in batches_by_length(lengths, max_tokens=max_tokens, max_rows=max_rows):
                values = self._infer(pad_rows([chunk[index].inputs for index in batch], padding))
                results.update({index: self._read(row, chunk[index]) for index, row in zip(batch, values, strict=True)})
            yield from ((window, results[index]) for index, window in enumerate(chunk))

    def _infer(self, batch: dict[str, Any]) -> np.ndarray:
        if self.model.training:  # As it is when it comes straight from a Trainer.
            self.model.eval()
        with self.model.precision(self.precision):
            return self.forward(batch).numpy()


def joined(results: UnitResults, delimiter: str) -> tuple[str, np.ndarray]:
    """The text as one string, and its units' spans in characters."""
    if isinstance(results.text, str):
        return results.text, results.spans
    starts = np.cumsum([0, *(len(word) + len(delimiter) for word in results.text)])
    return delimiter.join(results.text), starts[results.spans] - [0, len(delimiter)]


def _checked(text: Any, pre_split: bool) -> Text:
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
