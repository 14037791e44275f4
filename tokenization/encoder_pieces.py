"""Gives a character model's tokens the word pieces of the encoder that is stacked with it."""

import numpy as np
from tokenizers import Tokenizer

from .offset_encoding import OffsetEncoding
from .plain_text import Text
from .spelling import Memo, SpeltText

SLOTS = 5
"""The most pieces that one character can become: one for each of its bytes, and the mark of a word's start."""
CHARACTERS_PER_PIECE = {"word": 3, "character": 1}
"""A little under what usual text has, so that a window of characters fits the encoder."""


class EncoderPieces:
    """A unit's pieces fill the slots of its characters' tokens in order, so padding and truncation treat them alike.

    A slot holds 1 + the piece's id, or 0 if it is empty.

    Args:
        tokenizer: The encoder's, as JSON.
        unknown_id: The piece of a unit that `tokenizer` drops, such as a soft hyphen. With `None` it has no piece.
        spaced: Whether each unit but a text's first is read with a space before it, as in running text.
    """

    def __init__(self, tokenizer: str, unknown_id: int | None, spaced: bool = False) -> None:
        self.backend, self.space = Tokenizer.from_str(tokenizer), " " * spaced
        self.unknown = [] if unknown_id is None else [unknown_id]
        self._of_unit = Memo(self._encode)
        framed = self.backend.encode("a")
        first, last = framed.sequence_ids.index(0), framed.sequence_ids[::-1].index(0)
        self.opening, self.closing = (_filled(ids, 1) for ids in (framed.ids[:first], framed.ids[len(framed) - last :]))

    def table(self, text: Text, units: SpeltText, gap: int) -> np.ndarray:
        """[symbols, slots], for `units` with `gap` symbols after each."""
        places = zip(units.words, units.starts, units.ends, strict=True)
        typed = [(text if isinstance(text, str) else text[word])[start:end] for word, start, end in places]
        slots = [
            slot
            for index, (unit, symbols) in enumerate(zip(typed, units.symbols, strict=True))
            for slot in _filled(self._of_unit[self.space + unit if index else unit], len(symbols)) + [0] * SLOTS * gap
        ]
        return np.array(slots, dtype=np.int64).reshape(-1, SLOTS)

    def of_row(self, row: OffsetEncoding, table: np.ndarray) -> np.ndarray:
        """[tokens, slots]. The row's special tokens hold the encoder's own."""
        slots = row.by_token(table)
        if len(specials := np.flatnonzero(np.logical_and(row.special_tokens_mask, row.attention_mask))):
            slots[specials[[0, -1]]] = self.opening, self.closing
        return slots

    def _encode(self, unit: str) -> list[int]:
        self.backend.encode_special_tokens = True  # `[SEP]` in a user's text stays text. Pickling forgets it.
        return self.backend.encode(unit, add_special_tokens=False).ids or self.unknown


def _filled(ids: list[int], symbols: int) -> list[int]:
    size = symbols * SLOTS
    return [id + 1 for id in ids[:size]] + [0] * (size - len(ids))
