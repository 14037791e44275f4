"""Segmentations that were computed elsewhere."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any
from unicodedata import normalize

from .plain_text import Text
from .word_boundaries import cut_at, join_words, locate_words

Segmentations = Mapping[str, Sequence[str]]
"""Each segmenter's words for one text, or for both texts of a pair in turn."""

# Segmenters drop or change a few characters. Words that share less than this with a text are another text's.
_MIN_SHARED = 0.8


class GivenWords:
    """Segmentations, located in the text that they cut."""

    def __init__(self, text: Text, segmentations: Segmentations) -> None:
        if not isinstance(segmentations, Mapping) or any(isinstance(words, str) for words in segmentations.values()):
            raise TypeError("A text's `segmentations` map each segmenter's name to a list of words.")
        self._item_starts: Sequence[int]
        self.text, self._item_starts = (text, range(len(text))) if isinstance(text, str) else join_words(text)
        self.starts = {}
        for name, words in segmentations.items():
            if not spells(words, self.text):
                raise ValueError(f"The words from {name!r} ({'/'.join(words)[:40]}) do not spell {self.text[:40]!r}.")
            self.starts[name] = locate_words(self.text, words)

    def within(self, start: int, end: int) -> dict[str, list[str]]:
        """The segmentations of the text's items, characters or pre-split words, from `start` to `end`."""
        start, end = (self._item_starts[at] if at < len(self._item_starts) else len(self.text) for at in (start, end))
        return {name: cut_at(self.text[start:end], starts) for name, starts in self.starts_within(start, end).items()}

    def starts_within(self, start: int, end: int) -> dict[str, list[int]]:
        """Where words begin in the characters from `start` to `end`, counted from `start`."""
        return {
            name: [0, *(place - start for place in starts[bisect_right(starts, start) : bisect_left(starts, end)])]
            for name, starts in self.starts.items()
        }


def with_segmentations(
    texts: Iterable[Any], segmentations: Iterable[Segmentations | None] | None
) -> Iterator[tuple[Any, Segmentations | None]]:
    for text, given in zip_longest(texts, segmentations or (), fillvalue=...):
        if text is ... or (given is ... and segmentations is not None):
            raise ValueError("There must be as many `segmentations` as texts, one `{name: words}` for each.")
        yield text, None if given is ... else given


def spelling(text: Text) -> str:
    """What a text and its words have in common, whatever a segmenter did to spaces, width and case."""
    return "".join(normalize("NFKC", "".join(text)).casefold().split())


def spells(words: Sequence[str], text: str) -> bool:
    given, wanted = Counter(spelling(words)), Counter(spelling(text))
    return (given & wanted).total() >= int(_MIN_SHARED * max(given.total(), wanted.total()))
