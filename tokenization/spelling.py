"""Turns raw text into units, and each unit into the symbols that a character LM reads."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .plain_text import Text
from .segmenters.word_classes import WORD_CLASS_ROWS, word_class_ids
from .word_splitting import unit_splitter

_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
_CHUNK = re.compile(r"\S+")
_DIGIT = re.compile(r"\d")
_MAX_REMEMBERED = 100_000
_MAX_REMEMBERED_LENGTH = 40


class Memo(dict[str, Any]):
    """A function's results for short strings, within a fixed size. Unlike `lru_cache` on a method, it pickles."""

    def __init__(self, function: Callable[[str], Any]) -> None:
        self.function = function

    def __missing__(self, key: str) -> Any:
        value = self.function(key)
        if len(key) <= _MAX_REMEMBERED_LENGTH:
            if len(self) >= _MAX_REMEMBERED:
                self.clear()
            self[key] = value
        return value


class SpeltText(NamedTuple):
    """A text's units, with an item for each in every field. A pre-split text's offsets are relative to each word."""

    symbols: Sequence[str]
    vector_ids: Sequence[int]
    starts: Sequence[int]
    ends: Sequence[int]
    words: Sequence[int]


class WordRows:
    """Finds a word's row in a table of static vectors, trying plainer forms in turn. Row 0 is for unknown words."""

    def __init__(self, words: list[str], *, tries_names: bool) -> None:
        self.tries_names = tries_names
        self._rows = {word: row for row, word in reversed(list(enumerate(words, 1)))}

    def __call__(self, word: str) -> int:
        lower = word.lower()
        as_name = word.title() if self.tries_names and word.isupper() else word  # Flair does not try this one.
        forms = (word, as_name, lower, _DIGIT.sub("#", lower), _DIGIT.sub("0", lower))
        return next((self._rows[form] for form in forms if form in self._rows), 0)


class Speller:
    """See `CharLMTokenizer` for the options."""

    def __init__(
        self,
        unit: str,
        *,
        normalize: bool,
        strokes: Mapping[str, str] | None = None,
        words: list[str] | None = None,
        word_classes: bool = False,
    ) -> None:
        if word_classes and (unit != "character" or words not in (None, [], WORD_CLASS_ROWS)):
            raise ValueError("`word_classes` need `unit='character'`, and take the place of `words`.")
        self.normalize = normalize
        self.strokes = dict(strokes or {})
        self.word_classes = word_classes
        self.words = WORD_CLASS_ROWS if word_classes else words or []
        # Chinese characters need nothing between them, until they are spelt as strokes.
        self.separator = " " if unit == "word" or self.strokes else ""
        self._splitter = unit_splitter(unit)
        self._stroke_table = str.maketrans(self.strokes)
        self._word_id = WordRows(self.words, tries_names=normalize)
        self._units = Memo(self._spell_unit)
        self._chunk_units = Memo(self._split)
        self._word_units = self._chunk_units if unit == "character" else Memo(self._keep_whole)
        self._spellings = Memo(self._spell_chunk)

    def spell(self, text: str) -> str:
        """The symbols for a whole text. Most runs between spaces have been seen before, which makes this quick."""
        return self.separator.join(filter(None, map(self._spellings.__getitem__, text.split())))

    def units(self, text: Text) -> SpeltText:
        if isinstance(text, str):
            units = [
                (symbols, vector_id, chunk.start() + start, chunk.start() + end)
                for chunk in _CHUNK.finditer(text)
                for symbols, vector_id, start, end in self._chunk_units[chunk[0]]
            ]
            words = list(range(len(units)))
        else:
            units = [unit for word in text for unit in self._word_units[word]]
            words = [index for index, word in enumerate(text) for _ in self._word_units[word]]
        symbols, vector_ids, starts, ends = zip(*units, strict=True) if units else [()] * 4
        in_context = word_class_ids("".join(map(chr, vector_ids))) if self.word_classes else vector_ids
        return SpeltText(symbols, in_context, starts, ends, words)

    def normalized(self, word: str) -> str:
        return unicodedata.normalize("NFKC", word).translate(_PLAIN_QUOTES) if self.normalize else word

    def _spell_chunk(self, chunk: str) -> str:
        return self.separator.join([symbols for symbols, *_ in self._split(chunk)])

    def _split(self, chunk: str) -> list[tuple[str, int, int, int]]:
        """The symbols, vector id, start and end of each unit in a run of text."""
        return [self._units[unit] + offsets for unit, offsets in self._splitter.pre_tokenize_str(chunk)]

    def _keep_whole(self, word: str) -> list[tuple[str, int, int, int]]:
        return [(*self._spell_unit(word), 0, len(word))] if word.strip() else []

    def _spell_unit(self, unit: str) -> tuple[str, int]:
        """Its symbols and vector id. A word class depends on the neighbours, so the code point stands in for it."""
        unit = self.normalized(unit)
        vector_id = ord(unit[0]) if self.word_classes else self._word_id(unit) if self.words else 0
        return unit.translate(self._stroke_table), vector_id
