"""A `tokenizers.Encoding` whose offsets point into the caller's text, not into the symbols that were encoded."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from tokenizers import Encoding

Offsets = tuple[int, int]


class OffsetEncoding:
    """Serves `BatchEncoding.char_to_token` and its kin. Everything that involves no offset comes from `encoding`."""

    def __init__(self, encoding: Encoding, find_offsets: Callable[[], list[Offsets]]) -> None:
        self._encoding = encoding
        self._find_offsets = find_offsets

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Unpickling asks for hooks before `_encoding` is set.
            raise AttributeError(name)
        return getattr(self._encoding, name)

    def __len__(self) -> int:
        return len(self._encoding)

    @cached_property
    def offsets(self) -> list[Offsets]:
        return self._find_offsets()

    def token_to_chars(self, token_index: int) -> Offsets | None:
        return None if self.token_to_word(token_index) is None else self.offsets[token_index]

    def word_to_chars(self, word_index: int, sequence_index: int = 0) -> Offsets | None:
        tokens = self.word_to_tokens(word_index, sequence_index)
        return None if tokens is None else (self.offsets[tokens[0]][0], self.offsets[tokens[1] - 1][1])

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        return next((token for token, (start, end) in enumerate(self.offsets) if start <= char_pos < end), None)

    def char_to_word(self, char_pos: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char_pos)
        return None if token is None else self.token_to_word(token)
