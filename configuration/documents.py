"""A document with spans: what a corpus holds, what a pipeline gives, and what a metric compares."""

from collections.abc import Collection, Iterator, Sequence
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

    def part(self, start: int, end: int) -> "Document":
        """Those items, with the spans that lie wholly among them."""
        held = [Span(a - start, b - start, label) for a, b, label in self.spans if start <= a and b <= end]
        return Document(self.text[start:end], held)


def outer_layer(spans: Collection[Span]) -> list[Span]:
    """Of spans that overlap, the longest, and then the first. They come in order."""
    kept, taken = [], bytearray(max((span.end for span in spans), default=0))
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start)):
        if not (taken[span.start] or taken[span.end - 1]):  # It is too short to hold a whole span that was kept.
            kept.append(span)
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
    return sorted(kept)


def in_layers(spans: Collection[Span]) -> Iterator[list[Span]]:
    """The outer layer, then that of the spans which are left, and so on."""
    while spans:
        yield (layer := outer_layer(spans))
        taken = set(layer)
        spans = [span for span in spans if span not in taken]
