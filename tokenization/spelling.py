"""Turns raw text into units, and each unit into the symbols that a character LM reads."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from .word_classes import WORD_CLASS_ROWS
from .word_splitting import unit_splitter

Value = TypeVar("Value")

_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
_DIGIT = re.compile(r"\d")
_MAX_REMEMBERED = 100_000
_MAX_REMEMBERED_LENGTH = 40


class Memo(dict[str, Value]):
    """A function's results for short strings, within a fixed size. Unlike `lru_cache` on a method, it pickles."""

    def __init__(self, function: Callable[[str], Value]) -> None:
        self.function = function

    def __missing__(self, key: str) -> Value:
        value = self.function(key)
        if len(key) <= _MAX_REMEMBERED_LENGTH:
            if len(self) >= _MAX_REMEMBERED:
                self.clear()
            self[key] = value
        return value


class Unit(NamedTuple):
    symbols: str
    word_vector_id: int
    """With word classes, which depend on the neighbours, the character's code point until those are known."""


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
        self.normalize = normalize
        self.strokes = dict(strokes or {})
        self.word_classes = word_classes
        self.words = WORD_CLASS_ROWS if word_classes else words or []
        # Chinese characters need nothing between them, until they are spelt as strokes.
        self.separator = " " if unit == "word" or self.strokes else ""
        self._splitter = unit_splitter(unit)
        self._stroke_table = str.maketrans(self.strokes)
        self._word_ids = {word: index for index, word in reversed(list(enumerate(self.words, 1)))}
        self.splits = Memo(self._split)
        self.wholes = Memo(self._whole)
        self._spellings = Memo(self._spell_chunk)

    def spell(self, text: str) -> str:
        """The symbols for a whole text. Most runs between spaces have been seen before, which makes this quick."""
        return self.separator.join(filter(None, map(self._spellings.__getitem__, text.split())))

    def normalized(self, word: str) -> str:
        return unicodedata.normalize("NFKC", word).translate(_PLAIN_QUOTES) if self.normalize else word

    def _spell_chunk(self, chunk: str) -> str:
        return self.separator.join([unit.symbols for unit, _, _ in self._split(chunk)])

    def _split(self, chunk: str) -> list[tuple[Unit, int, int]]:
        """The units of a run of text, each with its offsets."""
        return [(self._unit(word), start, end) for word, (start, end) in self._splitter.pre_tokenize_str(chunk)]

    def _whole(self, word: str) -> list[tuple[Unit, int, int]]:
        """A pre-split word as the one unit that it is, unless it is blank."""
        return [(self._unit(word), 0, len(word))] if word.strip() else []

    def _unit(self, word: str) -> Unit:
        word = self.normalized(word)
        vector_id = ord(word[0]) if self.word_classes else self._word_id(word) if self.words else 0
        return Unit(word.translate(self._stroke_table), vector_id)

    def _word_id(self, word: str) -> int:
        lower = word.lower()
        as_name = word.title() if self.normalize and word.isupper() else word  # Flair does not try this one.
        forms = (word, as_name, lower, _DIGIT.sub("#", lower), _DIGIT.sub("0", lower))
        return next((self._word_ids[form] for form in forms if form in self._word_ids), 0)
