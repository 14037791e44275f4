"""A text with the spans that a tagger found over its units, and the forms in which users get it."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..configuration.documents import Document, Span, outer_layer
from ..configuration.tag_schemes import OUTSIDE, tags_from_spans
from ..tokenization.marks import ADDRESS, Mark
from ..tokenization.plain_text import Text
from .highlighting import Entities
from .unit_pipeline import joined


class TaggedText(NamedTuple):
    text: Text
    units: np.ndarray
    """[units, 2], the characters (or the pre-split words) that each unit covers."""
    unit_scores: np.ndarray
    """[units], the probability of each unit's own tag."""
    spans: Mapping[Span, float]
    """They count units, and each has its score."""
    has_entities: bool = True
    """False where each unit is a span, as with parts of speech."""
    types: tuple[str, ...] = ()
    """All that the tagger can give."""

    def with_spans(self, spans: Iterable[Span]) -> "TaggedText":
        """A span that was cut or joined has no score from the head, and takes the mean of its units'."""
        scores = {span: self.spans.get(span) or self.unit_scores[span.start : span.end].mean().item() for span in spans}
        return self._replace(spans=scores)

    def cut_at(self, marks: Sequence[Mark], marks_in_entities: Mapping[str, Collection[str]]) -> "TaggedText":
        """The same, with no entity over a mark of a kind that its type never holds. `marks` are in order.

        Of a type that is not in `marks_in_entities` nothing is known, so it may be an address, but not part of one.
        """
        # The units under each mark are `first` to `stop`. Where there are none, the mark lies between two.
        firsts = self.units[:, 1].searchsorted([mark.start for mark in marks], side="right").tolist()
        stops = self.units[:, 0].searchsorted([mark.end for mark in marks]).tolist()
        reached, parts = list(accumulate(stops, max)), []
        for start, end, label in self.spans:
            for index in range(bisect_right(reached, start), bisect_left(firsts, end)):
                first, stop = firsts[index], stops[index]
                held = marks_in_entities.get(label, [ADDRESS] if start <= first < stop <= end else [])
                if stop > start and marks[index].kind not in held:
                    parts.append(Span(start, first, label))
                    start = stop
            parts.append(Span(start, end, label))
        return self.with_spans(part for part in parts if part.start < part.end)

    def without_leading_stops(self) -> "TaggedText":
        """Corpora write the `5.` of a list as one word, so a stock tagger has learnt no tag for its stop."""

        def is_stop(unit: int) -> bool:
            start = self.units.item(unit, 0)
            return self.text[start : start + 2] == ". "

        parts = (Span(start + is_stop(start), end, label) for start, end, label in self.spans)
        return self.with_spans(part for part in parts if part.start < part.end)

    def document(self) -> Document:
        spans = [Span(self.units.item(start, 0), self.units.item(end - 1, 1), kind) for start, end, kind in self.spans]
        return Document(self.text, spans, list(self.spans.values()))

    def entities(
        self,
        *,
        delimiter: str | None = None,
        aggregation_strategy: str | None = None,
        ignore_labels: Collection[str] | None = None,
    ) -> Entities:
        """As the stock pipeline gives them. Its strategies other than `"none"` all agree, since a word has one tag."""
        text, offsets = joined(self.text, self.units, delimiter)
        spans, by_unit = self.spans, aggregation_strategy == "none"
        if by_unit:
            tags = enumerate(self._tags(spans, len(offsets)))
            spans = {Span(unit, unit + 1, tag): self.unit_scores.item(unit) for unit, tag in tags}
        entities = Entities([], text, self.types)
        for (first, stop, label), score in spans.items():
            if label not in ([OUTSIDE] if ignore_labels is None else ignore_labels):
                start, end = offsets.item(first, 0), offsets.item(stop - 1, 1)
                named = {"entity": label, "index": first} if by_unit else {"entity_group": label}
                entities.append(
                    {**named, "score": min(score, 1.0), "word": text[start:end], "start": start, "end": end}
                )
        return entities

    def word_tags(self) -> list[str]:
        """One tag for each unit of raw text, or for each pre-split word, even one that has no tokens."""
        if isinstance(self.text, str):
            return self._tags(self.spans, len(self.units))
        return self._tags(self.document().spans, len(self.text))

    def _tags(self, spans: Collection[Span], count: int) -> list[str]:
        """Entities are in BIO, which holds only the outer layer of those that nest."""
        if not self.has_entities:
            labels = {span.start: span.label for span in spans}
            return [labels.get(place, OUTSIDE) for place in range(count)]
        return tags_from_spans(outer_layer(spans), count)
