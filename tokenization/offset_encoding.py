"""Ties each symbol that a character LM reads to the caller's text: its role, word and offsets."""

from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from tokenizers import Encoding

from ..configuration.saved_format import TokenRole
from .spelling import SpeltText

Offsets = tuple[int, int]
_TOKEN = np.dtype([(field, np.int64) for field in ("role", "vector_id", "word", "start", "end")])


def token_tables(texts: list[SpeltText], gap: int) -> list[np.ndarray]:
    """For each text, a record for each of its symbols. `gap` symbols, 0 or 1, follow each unit."""
    symbols, *columns = (chain.from_iterable(column) for column in zip(*texts, strict=True))
    lengths = np.fromiter(map(len, symbols), np.int64)  # [units], of all the texts in turn
    vector_ids, starts, ends, words = (np.fromiter(column, np.int64) for column in columns)
    roles = np.where(np.diff(words, prepend=-1) != 0, TokenRole.WORD, TokenRole.UNIT)
    first_tokens = np.append(0, np.cumsum(lengths + gap))  # [units + 1]

    unit = np.repeat(np.arange(len(lengths)), lengths + gap)  # [tokens]
    place = np.arange(len(unit)) - first_tokens[unit]  # [tokens], within the unit
    is_gap = place == lengths[unit]
    is_as_typed = (ends - starts == lengths)[unit] & ~is_gap

    tokens = np.empty(len(unit), _TOKEN)
    tokens["role"] = np.where(is_gap, TokenRole.GAP, np.where(place > 0, TokenRole.PIECE, roles[unit]))
    tokens["vector_id"], tokens["word"] = vector_ids[unit], words[unit]
    # A symbol points at its own character, or at the whole unit if that was respelt. A gap is empty.
    tokens["start"] = np.where(is_gap, ends[unit], starts[unit] + place * is_as_typed)
    tokens["end"] = np.where(is_as_typed, tokens["start"] + 1, ends[unit])
    return np.split(tokens, first_tokens[np.cumsum([len(text.words) for text in texts])])[:-1]


class OffsetEncoding:
    """An `encoding` of a text's symbols, with the words and offsets of the text, for `BatchEncoding.word_ids` and kin.

    `table` is the text's, and `records` the part that `encoding` holds, with zeros for special tokens and padding.
    """

    def __init__(self, encoding: Encoding, table: np.ndarray) -> None:
        self._encoding = encoding
        is_special = encoding.special_tokens_mask
        self.records = np.zeros(len(is_special), _TOKEN)
        self.tokens_of_text = self.symbols = slice(0)
        if count := is_special.count(0):
            first = is_special.index(0)
            symbol, _ = encoding.token_to_chars(first) or (0, 0)  # Past 0 in an overflow window
            self.tokens_of_text, self.symbols = slice(first, first + count), slice(symbol, symbol + count)
            self.records[self.tokens_of_text] = table[self.symbols]
            if (roles := self.records["role"])[first] != TokenRole.GAP:  # A window may begin inside a word.
                roles[first] = TokenRole.WORD

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Unpickling asks for hooks before `_encoding` is set.
            raise AttributeError(name)
        return getattr(self._encoding, name)

    def __len__(self) -> int:
        return len(self._encoding)

    def by_token(self, values: np.ndarray) -> np.ndarray:
        """From `values` [symbols, ...] of the text to [tokens, ...], with zeros for special tokens and padding."""
        placed = np.zeros((len(self), *values.shape[1:]), values.dtype)
        placed[self.tokens_of_text] = values[self.symbols]
        return placed

    @cached_property
    def offsets(self) -> list[Offsets]:
        return list(zip(self.records["start"].tolist(), self.records["end"].tolist(), strict=True))

    @cached_property
    def word_ids(self) -> list[int | None]:
        return [word if role else None for role, word in self.records[["role", "word"]].tolist()]

    def token_to_word(self, token_index: int) -> int | None:
        return self.word_ids[token_index] if token_index < len(self) else None

    def token_to_chars(self, token_index: int) -> Offsets | None:
        return None if self.token_to_word(token_index) is None else self.offsets[token_index]

    def word_to_tokens(self, word_index: int, sequence_index: int = 0) -> tuple[int, int] | None:
        tokens = np.flatnonzero((self.records["word"] == word_index) & (self.records["role"] != TokenRole.NONE))
        return (int(tokens[0]), int(tokens[-1]) + 1) if len(tokens) else None

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> Offsets | None:
        tokens = self.word_to_tokens(word_index)
        return None if tokens is None else (self.offsets[tokens[0]][0], self.offsets[tokens[1] - 1][1])

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        return next((token for token, (start, end) in enumerate(self.offsets) if start <= char_pos < end), None)

    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char_pos)
        return None if token is None else self.token_to_word(token)
