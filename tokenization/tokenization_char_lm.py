"""The tokenizer of character language models: one token for each character or stroke."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from tokenizers import Encoding, Tokenizer, decoders, models, processors
from transformers import BatchEncoding

from ..configuration.saved_format import TokenRole
from .offset_encoding import OffsetEncoding, Offsets
from .plain_text import Text
from .spelling import Speller
from .tokenization_base import CharwordTokenizer
from .word_classes import word_class_ids

UNKNOWN, PADDING, NEWLINE, SPACE = "<unk>", "<pad>", "\n", " "
_WORD, _UNIT = TokenRole.WORD.value, TokenRole.UNIT.value
_CHUNK = re.compile(r"\S+")


class _Spelt(NamedTuple):
    """A text as the backend will encode it: one string for each word, and one token for each of their symbols."""

    words: list[str]
    units: list[int]
    """For each unit in turn: its role, word vector id, start, end and number of symbols."""


class CharLMTokenizer(CharwordTokenizer):
    """Encodes a text as a newline, its words joined by single spaces, and a space. Adds `token_roles` [tokens].

    Raw text is split into words first, so it gives the same tokens as those words pre-split. `word_ids()` counts the
    words, and a space belongs to the word before it. Offsets always point into the caller's text.

    Args:
        unit: `"word"`, or `"character"` for Chinese, whose characters need no spaces between them.
        normalize: Whether text is put in NFKC with plain quotes. Converted Flair models read text as it is.
        strokes: Each character's strokes. Characters are then spelt in strokes, with a space between them.
        words: The rows of a tagger's static vectors, from row 1. The tokenizer then adds `word_vector_ids` [tokens].
        word_classes: Instead of `words`, a Chinese character's row is its place in jieba's word, and that word's class.
    """

    vocab_files_names: ClassVar = {"tokenizer_file": "tokenizer.json", "tables_file": "tokenizer_tables.json"}

    def __init__(
        self,
        *,
        unit: str = "word",
        normalize: bool = True,
        strokes: Mapping[str, str] | None = None,
        words: Iterable[str] = (),
        word_classes: bool = False,
        tables_file: str | None = None,
        **kwargs: Any,
    ) -> None:
        tables: dict[str, Any] = {"strokes": strokes, "words": list(words)}
        if "tokenizer_file" in kwargs:
            if tables_file is None:
                raise FileNotFoundError(f"{kwargs.get('name_or_path')} lacks {self.vocab_files_names['tables_file']}.")
            tables = json.loads(Path(tables_file).read_text(encoding="utf-8"))
        self.speller = Speller(unit, normalize=normalize, word_classes=word_classes, **tables)
        super().__init__(unit=unit, normalize=normalize, word_classes=word_classes, **kwargs)
        self.model_input_names = ["input_ids", "attention_mask", *self.field_padding]

    @classmethod
    def from_symbols(cls, symbols: Iterable[str], *, newline: str = NEWLINE, **options: Any) -> "CharLMTokenizer":
        """A new tokenizer. The ids are those of `<unk>`, `<pad>`, the newline and the space, then of `symbols`."""
        vocabulary = {
            symbol: id for id, symbol in enumerate(dict.fromkeys([UNKNOWN, PADDING, newline, SPACE, *symbols]))
        }
        backend = Tokenizer(models.BPE(vocabulary, merges=[], unk_token=UNKNOWN))  # With no merges, BPE is a table.
        backend.decoder = decoders.Fuse()
        markers = {"start": newline, "end": SPACE}
        backend.post_processor = processors.TemplateProcessing(
            single="start $A end",
            special_tokens=[
                {"id": name, "ids": [vocabulary[text]], "tokens": [text]} for name, text in markers.items()
            ],
        )
        options.update(unk_token=UNKNOWN, pad_token=PADDING, bos_token=newline, eos_token=newline)
        return cls(tokenizer_object=backend, **options)

    def extended(self, *, symbols: Iterable[str] = (), **features: Any) -> "CharLMTokenizer":
        """A copy with more `symbols` after the present ones. It has only the `words` or `word_classes` given."""
        return self.from_symbols(
            [*self.symbols, *symbols],
            newline=self.bos_token,
            unit=self.unit,
            normalize=self.speller.normalize,
            strokes=self.speller.strokes,
            **features,
        )

    @property
    def symbols(self) -> list[str]:
        """The vocabulary, in the order of its ids."""
        return self.convert_ids_to_tokens(list(range(len(self))))

    @property
    def field_padding(self) -> dict[str, Any]:
        return {"token_roles": TokenRole.NONE.value, **({"word_vector_ids": 0} if self.speller.words else {})}

    def _add_tokens(self, new_tokens: list[Any], special_tokens: bool = False) -> int:
        ordinary = [token for token in new_tokens if not (special_tokens or getattr(token, "special", False))]
        if any(len(str(token)) > 1 for token in ordinary):
            raise ValueError("A character LM's tokens are single characters.")
        return super()._add_tokens(new_tokens, special_tokens)

    def _encode_samples(self, samples: list[tuple[Text, ...]], **kwargs: Any) -> BatchEncoding:
        if any(len(sample) > 1 for sample in samples):
            raise ValueError("A character LM reads single texts, not pairs.")
        if kwargs.pop("segmentations", None):
            raise ValueError("A character LM has no segmenters, so it takes no `segmentations`.")
        texts = [self._spell(text) for (text,) in samples]
        # One token for each symbol is what lines the backend's output up with the table below.
        fixed = {"is_split_into_words": True, "split_special_tokens": True, "return_offsets_mapping": False}
        batch = self._encode_with_backend([(text.words,) for text in texts], **{**kwargs, **fixed})

        gap = len(self.speller.separator)
        table = _token_table(
            np.fromiter(chain.from_iterable(text.units for text in texts), np.int64).reshape(-1, 5), gap
        )
        starts = list(accumulate((sum(text.units[4::5]) + gap * len(text.units) // 5 for text in texts), initial=0))
        text_of_row = batch.get("overflow_to_sample_mapping", range(len(texts)))
        rows = [
            _row(encoding, texts[text].words, table[starts[text] :])
            for encoding, text in zip(batch.encodings, text_of_row, strict=True)
        ]
        batch["token_roles"] = [row[:, 0].tolist() for row in rows]
        if self.speller.words:
            batch["word_vector_ids"] = [row[:, 1].tolist() for row in rows]
        encodings = [
            OffsetEncoding(encoding, partial(_offsets, row))
            for encoding, row in zip(batch.encodings, rows, strict=True)
        ]
        if kwargs.get("return_offsets_mapping"):
            batch["offset_mapping"] = [encoding.offsets for encoding in encodings]
        return BatchEncoding(batch.data, encodings)

    def _spell(self, text: Text) -> _Spelt:
        speller, separator = self.speller, self.speller.separator
        words: list[str] = []
        units: list[int] = []
        if isinstance(text, str):
            for chunk in _CHUNK.finditer(text):
                offset = chunk.start()
                for (symbols, vector_id), start, end in speller.splits[chunk[0]]:
                    words.append(symbols + separator)
                    units += _WORD, vector_id, offset + start, offset + end, len(symbols)
        else:  # Offsets are then relative to each word.
            parts_of = speller.splits if self.unit == "character" else speller.wholes
            for word in text:
                spelt = ""
                for (symbols, vector_id), start, end in parts_of[word]:
                    units += _UNIT if spelt else _WORD, vector_id, start, end, len(symbols)
                    spelt += symbols + separator
                words.append(spelt)
        if speller.word_classes:
            units[1::5] = word_class_ids("".join(map(chr, units[1::5])))
        if separator and units:  # The final space is a special token.
            last = next(index for index in reversed(range(len(words))) if words[index])
            words[last] = words[last][:-1]
        return _Spelt(words, units)

    def _save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> tuple[str, ...]:
        tables = Path(save_directory, self.vocab_files_names["tables_file"])
        content = {"strokes": self.speller.strokes, "words": self.speller.words}
        tables.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
        return (*super()._save_pretrained(save_directory, *args, **kwargs), str(tables))


def _token_table(units: np.ndarray, gap: int) -> np.ndarray:
    """[tokens, 4]: each token's role, word vector id, start and end, from rows of `_Spelt.units`."""
    widths = units[:, 4] + gap
    roles, vector_ids, starts, ends, lengths = np.repeat(units, widths, axis=0).T
    steps = np.arange(len(roles)) - np.repeat(widths.cumsum() - widths, widths)
    is_gap = steps == lengths
    roles = np.where(is_gap, TokenRole.GAP, np.where(steps > 0, TokenRole.PIECE, roles))
    # A symbol points at its own character, or at the whole unit if that was respelt. A gap is empty.
    one_for_one = ends - starts == lengths
    token_starts = np.where(is_gap, ends, starts + steps * one_for_one)
    token_ends = np.where(one_for_one & ~is_gap, token_starts + 1, ends)
    return np.stack([roles, vector_ids, token_starts, token_ends], axis=1)


def _row(encoding: Encoding, words: list[str], table: np.ndarray) -> np.ndarray:
    """The part of a text's `table` that `encoding` holds, with zeros for its special tokens and padding."""
    special = encoding.special_tokens_mask
    row = np.zeros((len(special), 4), dtype=np.int64)
    if count := special.count(0):
        first = special.index(0)
        word, (within_word, _) = encoding.token_to_word(first), encoding.token_to_chars(first) or (0, 0)
        start = sum(map(len, words[:word])) + within_word
        row[first : first + count] = table[start : start + count]
        if start and row[first, 0] != TokenRole.GAP:  # An overflow window that begins inside a word.
            row[first, 0] = TokenRole.WORD
    return row


def _offsets(row: np.ndarray) -> list[Offsets]:
    return list(zip(row[:, 2].tolist(), row[:, 3].tolist(), strict=True))
