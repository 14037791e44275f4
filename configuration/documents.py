"""A document with spans: what a corpus holds, what a pipeline gives, and what a metric compares."""

from collections.abc import Iterable, Sequence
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


def in_layers(spans: Iterable[Span]) -> list[list[Span]]:
    """Layers in which no spans overlap, each in order. The longest span, and then the first, takes the outermost."""
    layers: list[list[Span]] = []
    taken: list[bytearray] = []
    ordered = sorted(spans, key=lambda span: (span.start - span.end, span))
    size = max((span.end for span in ordered), default=0)
    for span in ordered:
        depth = next((depth for depth, items in enumerate(taken) if items.find(1, *span[:2]) < 0), len(layers))
        if depth == len(layers):
            layers.append([])
            taken.append(bytearray(size))
        layers[depth].append(span)
        taken[depth][span.start : span.end] = b"\1" * (span.end - span.start)
    return [sorted(layer) for layer in layers]
