"""What a model got wrong, in a form that a person can read."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from ..configuration.documents import Document, Span

_CONTEXT_WORDS = 8


class Mistake(NamedTuple):
    row: int
    """The example's place in the corpus, from 0."""
    context: str
    expected: str
    found: str
    confidence: float
    """The probability that the model gave to what it found."""


def differences(expected: Document, found: Document, space: str) -> Iterator[tuple[int, int, list[str]]]:
    """Each stretch of words on which the two differ: its start, its end, and its context and both sides as text."""
    words, sides = expected.text, (sorted(expected.spans), sorted(found.spans))
    for start, end in _stretches({*expected.spans} ^ {*found.spans}):
        context = space.join(words[max(start - _CONTEXT_WORDS, 0) : end + _CONTEXT_WORDS])
        within = (spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))] for spans in sides)
        listed = (", ".join(f"{space.join(words[a:b])} ({label})" for a, b, label in spans) for spans in within)
        yield start, end, [context, *listed]


def _stretches(spans: set[Span]) -> list[tuple[int, int]]:
    """Spans that overlap one another are one stretch."""
    merged: list[tuple[int, int]] = []
    for start, end, _ in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
