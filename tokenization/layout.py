"""Lays raw text out as a tagger reads it: in lines that each stand alone, without the marks that would mislead it."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from .given_words import GivenWords, Segmentations
from .marks import ADDRESS, LINE_BREAK, Mark, blanked, find_marks
from .word_boundaries import cut_at
from .word_splitting import sentence_starts
from .wrapping import NEWLINES, Unwrapped, unwrap

# The cells of a table are lines too. A wide space also pads a short Chinese name, which has one character on each side.
_BREAK = regex.compile(rf"(?:[\t{NEWLINES}|]|   |(?<=\p{{Han}}{{2}})\u3000|\u3000(?=\p{{Han}}{{2}}))\s*")
_TWO_HAN = regex.compile(r"\p{Han}{2}")
_LINE = regex.compile(r"\S[^\n]*")
# Byte-level vocabularies would make these part of a word.
_INVISIBLE = regex.compile(r"[[\p{Cc}\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]--\s]", regex.V1)


class Layout(NamedTuple):
    original: str
    unwrapped: Unwrapped
    """`readable` and `marks` have the offsets of its text."""
    readable: str
    """What the model sees, with a newline wherever it starts afresh."""
    marks: list[Mark]
    sentence_starts: list[int]

    @classmethod
    def of(cls, text: str, visible: Collection[str] = (), *, in_sentences: bool = True) -> "Layout":
        """`visible` are the kinds of marks to leave in view. An address always is, since it stands for a word."""
        unwrapped = unwrap(text)
        marks = find_marks(unwrapped.text)
        breaks = [Mark(found.start(), found.end(), LINE_BREAK) for found in _BREAK.finditer(unwrapped.text)]
        hidden = [mark for mark in marks if mark.kind not in (ADDRESS, *visible)]
        readable = blanked(unwrapped.text, hidden, " ")
        readable = blanked(readable, [mark for mark in hidden if _parts_chinese(mark, unwrapped.text)], "。")
        readable = _INVISIBLE.sub(" ", blanked(readable, breaks, " " if LINE_BREAK in visible else "\n"))
        return cls(text, unwrapped, readable, sorted(marks + breaks), sentence_starts(readable) if in_sentences else [])

    @property
    def line_spans(self) -> list[tuple[int, int]]:
        """Where the parts of `readable` lie that are read alone. A blank text has one, which is empty."""
        sentences = pairwise([0, *self.sentence_starts, len(self.readable)])
        return [found.span() for span in sentences for found in _LINE.finditer(self.readable, *span)] or [(0, 0)]

    def lines(self, segmentations: Segmentations | None = None) -> Iterator[tuple[str, Segmentations | None]]:
        """Each line, with its share of the original's `segmentations`."""
        given = GivenWords(self.original, segmentations).starts if segmentations else {}
        starts = {name: self.unwrapped.positions(places) for name, places in given.items()}
        for start, end in self.line_spans:
            line = self.readable[start:end]
            within = {name: at[at.searchsorted(start) : at.searchsorted(end)] - start for name, at in starts.items()}
            yield line, {name: cut_at(line, places.tolist()) for name, places in within.items()} or None


def _parts_chinese(mark: Mark, text: str) -> bool:
    """There an emoji stands for punctuation, and a space in its place would not be seen."""
    return mark.kind == "emoji" and bool(
        _TWO_HAN.fullmatch(text[mark.start - 1 : mark.start] + text[mark.end : mark.end + 1])
    )
