"""Lets neighbouring sentences of a document share a row, so that each is tagged with the others in view."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np

from ..configuration.documents import Span
from ..modeling.heads.head import FoundSpans
from .windows import EncodedWindow

# A long document is shared out in stretches of about this many rows, so that it is never held whole.
_ROWS_PLANNED_TOGETHER = 16


def neighbours(windows: Iterable[EncodedWindow], max_tokens: int) -> Iterator[list[EncodedWindow]]:
    """Runs of windows that each `follow` the one before, of even size and at most `max_tokens` (or one window)."""
    stretch: list[EncodedWindow] = []
    size = 0
    for window in windows:
        if stretch and (not window.follows or size > _ROWS_PLANNED_TOGETHER * max_tokens):
            yield from _evenly(stretch, max_tokens)
            stretch, size = [], 0
        stretch.append(window)
        size += window.num_tokens
    yield from _evenly(stretch, max_tokens)


def _evenly(windows: list[EncodedWindow], max_tokens: int) -> Iterator[list[EncodedWindow]]:
    run: list[EncodedWindow] = []
    size, left = 0, sum(window.num_tokens for window in windows)
    for window in windows:
        fair_share = left / ceil(left / max_tokens)
        if run and (size + window.num_tokens > max_tokens or size + window.num_tokens / 2 > fair_share):
            yield run
            run, size, left = [], 0, left - size
        run.append(window)
        size += window.num_tokens
    if run:
        yield run


def in_one_row(sentences: Sequence[Mapping[str, np.ndarray]], tokenizer: Any) -> dict[str, np.ndarray]:
    """The inputs of `sentences`, one after another. An encoder's `[CLS]` stands only before the first."""
    first, *rest = sentences
    skipped = int(first["input_ids"][0] == tokenizer.cls_token_id) if rest else 0
    row = {name: np.concatenate([first[name], *(each[name][skipped:] for each in rest)]) for name in first}
    if rest and "segmenter_word_ids" in row:  # They count on from the sentence before.
        begins = [np.diff(each["segmenter_word_ids"], axis=0, prepend=0) for each in sentences]
        row["segmenter_word_ids"] = np.concatenate([begins[0], *(each[skipped:] for each in begins[1:])]).cumsum(0)
    return row


def shared_out(found: FoundSpans, windows: Sequence[EncodedWindow]) -> Iterator[FoundSpans]:
    """What a head found in their row, for each of `windows`. A span across two is cut."""
    ends = np.cumsum([len(window.unit_tokens) for window in windows]).tolist()
    starts = [0, *ends[:-1]]
    parts = [FoundSpans([], [], found.unit_scores[start:end]) for start, end in zip(starts, ends, strict=True)]
    for (first, stop, label), score in zip(found.spans, found.scores, strict=True):
        for index in range(bisect_left(ends, first + 1), bisect_left(starts, stop)):
            start = starts[index]
            parts[index].spans.append(Span(max(first, start) - start, min(stop, ends[index]) - start, label))
            parts[index].scores.append(score)
    return iter(parts)
