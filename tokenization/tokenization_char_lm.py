"""The tokenizer of character language models: one token for each character or stroke."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
from tokenizers import Tokenizer, decoders, models, processors
from transformers import BatchEncoding

from .encoder_pieces import SLOTS, EncoderPieces
from .offset_encoding import OffsetEncoding, token_tables
from .plain_text import Text
from .spelling import Memo, Speller, SpeltText, WordRows
from .tokenization_base import CharwordTokenizer

UNKNOWN, PADDING, NEWLINE, SPACE = "<unk>", "<pad>", "\n", " "


class CharLMTokenizer(CharwordTokenizer):
    """Encodes a text as a newline, its words joined by single spaces, and a space. Adds `token_roles` [tokens].

    Raw text is split into words first, so it gives the same tokens as those words pre-split. `word_ids()` counts the
    words, and a space belongs to the word before it. Offsets always point into the caller's text.

    Args:
        unit: `"word"`, or `"character"` for Chinese, whose characters need no spaces between them.
        normalize: Whether text is put in NFKC with plain quotes. Converted Flair models read text as it is.
        strokes: Each character's strokes. Characters are then spelt in strokes, with a space between them.
        words: The rows of a tagger's static vectors, from row 1. The tokenizer then adds `word_vector_ids` [tokens].
        further_words: The same for each further table. `word_vector_ids` are then [tokens, tables].
        word_classes: Instead of `words`, a Chinese character's row is its place in jieba's word, and that word's class.
        encoder: The arguments of `EncoderPieces`, for a stacked encoder. Adds `encoder_pieces` [tokens, slots].
    """

    vocab_files_names: ClassVar = {"tokenizer_file": "tokenizer.json", "tables_file": "tokenizer_tables.json"}

    def __init__(
        self,
        *,
        unit: str = "word",
        normalize: bool = True,
        strokes: Mapping[str, str] | None = None,
        words: Iterable[str] = (),
        further_words: Iterable[list[str]] = (),
        word_classes: bool = False,
        encoder: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self.speller = Speller(unit, normalize=normalize, strokes=strokes, words=list(words), word_classes=word_classes)
        self.field_padding = {"token_roles": 0, "word_vector_ids": 0} if self.speller.words else {"token_roles": 0}
        self._further_words = list(further_words)
        self._further_rows = [Memo(WordRows(each, tries_names=normalize)) for each in self._further_words]
        self.field_padding |= {"word_vector_ids": [0] * (1 + len(self._further_rows))} if self._further_rows else {}
        self._encoder = encoder
        self.pieces = EncoderPieces(**encoder) if encoder else None
        self.field_padding |= {"encoder_pieces": [0] * SLOTS} if encoder else {}
        kwargs["model_input_names"] = ["input_ids", "attention_mask", *self.field_padding]
        super().__init__(unit=unit, normalize=normalize, word_classes=word_classes, **kwargs)

    @classmethod
    def from_symbols(cls, symbols: Iterable[str], *, newline: str = NEWLINE, **options: Any) -> "CharLMTokenizer":
        """A new tokenizer. The ids are those of `<unk>`, `<pad>`, the newline and the space, then of `symbols`."""
        tokens = dict.fromkeys([UNKNOWN, PADDING, newline, SPACE, *symbols])
        vocabulary = {symbol: id for id, symbol in enumerate(tokens)}
        backend = Tokenizer(models.BPE(vocabulary, merges=[], unk_token=UNKNOWN))  # With no merges, BPE is a table.
        backend.decoder = decoders.Fuse()
        markers = {"start": newline, "end": SPACE}
        special = [{"id": name, "ids": [vocabulary[text]], "tokens": [text]} for name, text in markers.items()]
        backend.post_processor = processors.TemplateProcessing(single="start $A end", special_tokens=special)
        options.update(unk_token=UNKNOWN, pad_token=PADDING, bos_token=newline, eos_token=newline)
        return cls(tokenizer_object=backend, **options)

    def extended(self, *, symbols: Iterable[str] = (), **features: Any) -> "CharLMTokenizer":
        """A copy with more `symbols` after the present ones. It has only the `features` given, such as `words`."""
        spelling = {"unit": self.unit, "normalize": self.speller.normalize, "strokes": self.speller.strokes}
        return self.from_symbols([*self.symbols, *symbols], newline=self.bos_token, **spelling, **features)

    @property
    def symbols(self) -> list[str]:
        """The vocabulary, in the order of its ids."""
        return self.convert_ids_to_tokens(list(range(len(self))))

    def add_tokens(self, new_tokens: Any, special_tokens: bool = False) -> int:
        tokens = new_tokens if isinstance(new_tokens, (list, tuple)) else [new_tokens or ""]
        if not special_tokens and any(len(str(token)) > 1 and not getattr(token, "special", False) for token in tokens):
            raise ValueError("A character LM's tokens are single characters.")
        return super().add_tokens(new_tokens, special_tokens)

    def _encode_samples(self, samples: list[tuple[Text, ...]], **options: Any) -> BatchEncoding:
        """The backend makes a token of each symbol, truncates and pads. The tables say what each stands for."""
        self._check_call(samples, options)
        texts, separator = [self.speller.units(text) for (text,) in samples], self.speller.separator
        batch = self._encode_with_backend(
            [(separator.join(text.symbols),) for text in texts],
            **options | {"is_split_into_words": False, "return_offsets_mapping": False},
        )
        tables = token_tables(texts, gap=len(separator))
        text_of_row = batch.get("overflow_to_sample_mapping", range(len(texts)))
        rows = [OffsetEncoding(row, tables[text]) for row, text in zip(batch.encodings, text_of_row, strict=True)]

        batch["token_roles"] = [row.records["role"].tolist() for row in rows]
        if self._further_rows:
            ids = [self._rows_in_tables(text, len(separator)) for text in texts]
            placed = zip(rows, text_of_row, strict=True)
            batch["word_vector_ids"] = [row.by_token(ids[text]).tolist() for row, text in placed]
        elif self.speller.words:
            batch["word_vector_ids"] = [row.records["vector_id"].tolist() for row in rows]
        if self.pieces:
            pieces = [
                self.pieces.table(text, units, len(separator)) for (text,), units in zip(samples, texts, strict=True)
            ]
            placed = zip(rows, text_of_row, strict=True)
            batch["encoder_pieces"] = [self.pieces.of_row(row, pieces[text]).tolist() for row, text in placed]
        if options.get("return_offsets_mapping"):
            batch["offset_mapping"] = [row.offsets for row in rows]
        return BatchEncoding(batch.data, rows)

    def _rows_in_tables(self, text: SpeltText, gap: int) -> np.ndarray:
        """[symbols, tables], for units with `gap` symbols after each."""
        rows = [text.vector_ids, *([table[word] for word in text.symbols] for table in self._further_rows)]
        return np.array(rows, dtype=np.int64).T.repeat([len(word) + gap for word in text.symbols], axis=0)

    def _check_call(self, samples: list[tuple[Text, ...]], options: dict[str, Any]) -> None:
        if any(len(sample) > 1 for sample in samples):
            raise ValueError("A character LM reads single texts, not pairs.")
        if options.get("segmentations"):
            raise ValueError("A character LM has no segmenters, so it takes no `segmentations`.")
        if options.get("split_special_tokens", self.split_special_tokens) is False:
            raise ValueError("A character LM spells out all of a text, so `split_special_tokens` cannot be False.")

    def _tables(self) -> dict[str, Any]:
        words = {"words": self.speller.words, "further_words": self._further_words}
        return {"strokes": self.speller.strokes, **words, "encoder": self._encoder}

    @staticmethod
    def _parse_tables(content: str) -> dict[str, Any]:
        tables = json.loads(content)
        words = {"words": list(tables["words"]), "further_words": list(tables.get("further_words", ()))}
        return {"strokes": dict(tables["strokes"]), **words, "encoder": tables.get("encoder")}
