"""Finds the user's own list of names in a text, and joins them with a model's entities."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from ahocorasick_rs import AhoCorasick

from ..configuration.documents import Span, outer_layer
from ..corpora.table_rows import table_rows
from ..corpora.text_files import InputError
from ..corpora.text_spans import cuts_word
from ..pipelines.tagged_text import TaggedText
from ..tokenization.plain_text import without_surrogates
from ..tokenization.word_boundaries import join_words
from ..tokenization.wrapping import unwrap

TermSource = str | os.PathLike[str] | Mapping[str, str]

_TITLES = ({"term", "terms", "name", "text", "word", "entity", "pattern"}, {"type", "label", "tag", "category"})


class Terms:
    """Names with their types, from a mapping or from a table of those two columns."""

    def __init__(self, source: TermSource, encoding: str | None = None) -> None:
        pairs = source if isinstance(source, Mapping) else _read(source, encoding)
        if not all(isinstance(part, str) and part.strip() for pair in pairs.items() for part in pair):
            raise ValueError("Each of the `terms` is a name with its type, and neither can be empty.")
        self.types = {" ".join(name.split()): label for name, label in pairs.items()}
        self._labels, self._matcher = list(self.types.values()), AhoCorasick(list(self.types))
        self.distinct_types = set(self._labels)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self.types,)

    def joined_with(self, tagged: TaggedText) -> TaggedText:
        """A term replaces the entities that it overlaps, unless one of them holds it and is longer."""
        if not tagged.has_entities:
            raise ValueError("Terms are entities, and this model gives each word a plain tag.")
        if not (matches := self._matches(tagged.text)):
            return tagged
        tagged = _with_units_for(matches, tagged)
        firsts, stops = ({edge: unit for unit, edge in enumerate(edges)} for edges in tagged.units.T.tolist())
        whole = [Span(firsts[a], stops[b] + 1, label) for a, b, label in matches if a in firsts and b in stops]
        around = {unit: span for span in outer_layer(tagged.spans) for unit in range(span.start, span.end)}
        terms = [term for term in outer_layer(whole) if not _holds(around.get(term.start, term), term)]
        is_taken = np.zeros(len(tagged.units), dtype=bool)
        for start, end, _ in terms:
            is_taken[start:end] = True
        kept = {span: score for span, score in tagged.spans.items() if not is_taken[span.start : span.end].any()}
        spans = sorted((kept | dict.fromkeys(terms, 1.0)).items(), key=lambda item: (item[0].start, -item[0].end))
        return tagged._replace(spans=dict(spans))

    def _matches(self, text: Any) -> list[Span]:
        """Over the text's characters, or its pre-split words. A name may lie across a line that only wraps."""
        if isinstance(text, str):
            unwrapped = unwrap(text)
            matches = list(self._found_in(unwrapped.text))
            places = unwrapped.original_spans(np.array([match[:2] for match in matches], dtype=int).reshape(-1, 2))
            return [Span(start, end, match.label) for (start, end), match in zip(places.tolist(), matches, strict=True)]
        whole, starts = join_words(text)
        firsts = {start: word for word, start in enumerate(starts)}
        stops = {start + len(text[word]): word + 1 for word, start in enumerate(starts)}
        return [Span(firsts[a], stops[b], label) for a, b, label in self._found_in(whole) if a in firsts and b in stops]

    def _found_in(self, text: str) -> Iterator[Span]:
        searched = without_surrogates(text).replace("\u00a0", " ")
        for index, start, end in self._matcher.find_matches_as_indexes(searched, overlapping=True):
            if not cuts_word(text, start, end):
                yield Span(start, end, self._labels[index])


def _holds(span: Span, term: Span) -> bool:
    return span.start <= term.start and term.end <= span.end and span[:2] != term[:2]


def _with_units_for(matches: list[Span], tagged: TaggedText) -> TaggedText:
    """A match in a part that no model has read, as in another script, becomes a unit."""
    starts, ends = tagged.units.T
    unread = outer_layer(
        [each for each in matches if ends.searchsorted(each.start, "right") == starts.searchsorted(each.end)]
    )
    if not unread:
        return tagged
    places = starts.searchsorted([match.start for match in unread])
    moved = (np.arange(len(starts)) + places.searchsorted(np.arange(len(starts)), "right")).tolist()
    return tagged._replace(
        units=np.insert(tagged.units, places, [match[:2] for match in unread], axis=0),
        unit_scores=np.insert(tagged.unit_scores, places, 1.0),
        spans={Span(moved[a], moved[b - 1] + 1, label): score for (a, b, label), score in tagged.spans.items()},
    )


def _read(source: str | os.PathLike[str], encoding: str | None) -> dict[str, str]:
    types: dict[str, str] = {}
    for line, row in table_rows(source, encoding):
        cells = [cell for cell in (" ".join(str("" if each is None else each).split()) for each in row) if cell]
        if not cells or (not types and len(cells) == 2 and all(map(set.__contains__, _TITLES, map(str.lower, cells)))):
            continue
        if len(cells) != 2:
            raise InputError(source, line, f"expected a name and its type, but found {str(cells)[:80]}.")
        if types.setdefault(*cells) != cells[1]:
            raise InputError(source, line, f"{cells[0]!r} is already listed as {types[cells[0]]}.")
    if not types:
        raise InputError(source, None, "holds no terms.")
    return types
