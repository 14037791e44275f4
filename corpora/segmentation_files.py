"""Reads the words that segmenters gave elsewhere, and finds those of a text."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from ..tokenization.given_words import Segmentations, spelling
from ..tokenization.plain_text import Text, without_surrogates
from .reading import Reading, ReadOptions, as_object
from .sources import Source
from .text_files import InputError

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class SegmentationFiles:
    """JSON or JSON Lines with a record `{name: words}` for each text, in any order.

    A record belongs to the text that one of its word lists spells, or that its field `text` gives.
    """

    def __init__(self, files: Files) -> None:
        self.files = [files] if isinstance(files, (str, os.PathLike)) else list(files)
        self._title = ", ".join(map(str, self.files))
        self.names: list[str] = []
        self.records: list[Segmentations] = []
        self._by_spelling: dict[str, Segmentations] = {}
        for file in self.files:
            reading = Reading(os.fspath(file), ReadOptions())
            for line, record in Source(file).json_records:
                self._add(as_object(record, line, reading), line, reading)
        if not self.records:
            raise InputError(self._title, None, "holds no segmentations.")

    def find(self, texts: Iterable[Text]) -> Segmentations:
        """The words of a text, or of both texts of a pair in turn."""
        found = []
        for text in filter(spelling, texts):
            if spelling(text) not in self._by_spelling:
                raise InputError(self._title, None, f"has no words for the text {''.join(text)[:60]!r}.")
            found.append(self._by_spelling[spelling(text)])
        return {name: [word for record in found for word in record[name]] for name in self.names}

    def _add(self, record: dict[str, Any], line: int, reading: Reading) -> None:
        words = {
            name: without_surrogates(value)
            for name, value in record.items()
            if isinstance(value, list) and all(isinstance(word, str) for word in value)
        }
        self.names = self.names or list(words)
        if not words or words.keys() != set(self.names):
            expected = ", ".join(self.names) or "each segmenter"
            raise reading.error(line, f"expected a list of words for {expected}, but found {str(record)[:80]}.")
        self.records.append(words)
        for text in (str(record.get("text", "")), *words.values()):
            self._by_spelling.setdefault(spelling(text), words)
