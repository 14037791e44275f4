"""A text with a tag for each of its units, and the forms in which users get it."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ..configuration.documents import Span
from ..configuration.tag_schemes import OUTSIDE, as_first, spans_from_tags, split_tag, tags_from_spans
from ..tokenization.marks import ADDRESS, Mark
from ..tokenization.plain_text import Text
from .highlighting import Entities
from .unit_pipeline import joined


class TaggedText(NamedTuple):
    text: Text
    spans: np.ndarray
    """[units, 2], the characters (or the pre-split words) that each unit covers."""
    tags: list[str]
    scores: np.ndarray
    """[units], the probability of each tag."""
    has_entities: bool = True
    """False where the tags class each word, as parts of speech do."""

    def entities(
        self, *, delimiter: str = " ", aggregate: bool = True, ignore_labels: Collection[str] = (OUTSIDE,)
    ) -> Entities:
        groups = [group for group in self._groups(aggregate) if group.label not in ignore_labels]
        text, offsets = joined(self.text, self.spans, delimiter)
        if not groups:
            return Entities([], text)
        firsts, stops = np.array([group[:2] for group in groups]).T
        totals = np.append(0, self.scores.cumsum(dtype=np.float64))
        scores = ((totals[stops] - totals[firsts]) / (stops - firsts)).clip(0, 1)
        found = zip(groups, scores.tolist(), offsets[firsts, 0].tolist(), offsets[stops - 1, 1].tolist(), strict=True)
        entities = (
            {
                **({"entity_group": group.label} if aggregate else {"entity": group.label, "index": group.start}),
                "score": score,
                "word": text[start:end],
                "start": start,
                "end": end,
            }
            for group, score, start, end in found
        )
        return Entities(entities, text)

    def word_tags(self) -> list[str]:
        """One tag for each pre-split word, or for each unit of raw text, with entities in well-formed BIO."""
        groups, count = self._groups(), len(self.spans)
        if not isinstance(self.text, str):
            # A word that has no tokens, such as a space, is outside unless an entity spans it.
            words, count = self.spans[:, 0].tolist(), len(self.text)
            groups = [Span(words[first], words[stop - 1] + 1, label) for first, stop, label in groups]
        if self.has_entities:
            return tags_from_spans(groups, count)
        tags = {group.start: group.label for group in groups}
        return [tags.get(word, OUTSIDE) for word in range(count)]

    def cut_at(self, marks: Iterable[Mark], marks_in_entities: Mapping[str, Collection[str]]) -> "TaggedText":
        """The same, with no entity over a mark of a kind that its type never holds.

        Of a type that is not in `marks_in_entities` nothing is known, so it may be an address, but not part of one.
        """
        tags = list(self.tags)
        starts, ends = np.ascontiguousarray(self.spans.T)
        for start, end, kind in marks:
            first, stop = int(ends.searchsorted(start, side="right")), int(starts.searchsorted(end))
            is_whole = kind == ADDRESS and [span[:2] for span in spans_from_tags(tags[first:stop])] == [
                (0, stop - first)
            ]
            for unit in range(first, min(stop + 1, len(tags))):
                if kind not in marks_in_entities.get(split_tag(tags[unit])[1], [ADDRESS] if is_whole else []):
                    tags[unit] = OUTSIDE if unit < stop else as_first(tags[unit])
        return self._replace(tags=tags)

    def _groups(self, aggregate: bool = True) -> list[Span]:
        if aggregate and self.has_entities:
            return spans_from_tags(self.tags)
        return [Span(unit, unit + 1, tag) for unit, tag in enumerate(self.tags)]
