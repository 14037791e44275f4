"""A document with spans: what a corpus holds, what a pipeline gives, and what a metric compares."""

from collections.abc import Sequence
from typing import NamedTuple


class Span(NamedTuple):
    """An entity over the items `start` to `end`, the end excluded."""

    start: int
    end: int
    label: str


class Document(NamedTuple):
    text: str | Sequence[str]
    """A string, whose spans count characters, or words, whose spans count words."""
    spans: Sequence[Span]
    """They may nest or overlap. Where each word has a class, such as its part of speech, each word is a span."""
    scores: Sequence[float] = ()
    """The probability of each span, if a model found them."""
