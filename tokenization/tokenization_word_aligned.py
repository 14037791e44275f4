"""An encoder's fast tokenizer, plus the words of several segmenters."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
from tokenizers import Encoding
from transformers import AutoConfig, AutoTokenizer, BatchEncoding

from ..configuration.configuration_word_aligned import DEFAULT_SEGMENTERS
from ..configuration.saved_format import TokenRole
from .encoder_backend import adapt_backend, mend_offsets
from .given_words import GivenWords, Segmentations
from .plain_text import Text, without_surrogates
from .segmenters.lexicon import Lexicon
from .segmenters.segmenter_registry import register_segmenter
from .segmenters.word_sources import WordSources
from .tokenization_base import CharwordTokenizer
from .word_boundaries import UserDictionary, join_words


class _Boundaries(NamedTuple):
    """Where things begin in one text, as character offsets."""

    pre_split_words: list[int] | None
    units: list[int]
    segmenters: list[list[int]]


class WordAlignedTokenizer(CharwordTokenizer):
    """Adds `segmenter_word_ids` [tokens, segmenters] and `token_roles` [tokens] to an encoder's inputs.

    Segmenters read the original text, and a token joins the word in which its first character lies. A call's
    `segmentations`, one `{name: words}` for each text or pair, stand in for the segmenters that they name.

    Args:
        segmenters: The names of the sources of words, in the order of the model's config.
        user_dictionary: Words that every segmenter must keep whole.
        unit: `"character"` makes a token of each character, Latin letters and digits too. `"word"` keeps the
            encoder's word pieces within each word.
    """

    vocab_files_names: ClassVar = {"tokenizer_file": "tokenizer.json", "tables_file": "tokenizer_sources.json"}
    register_segmenter = staticmethod(register_segmenter)

    def __init__(
        self,
        *,
        segmenters: Sequence[str | os.PathLike[str]] = DEFAULT_SEGMENTERS,
        lexicons: Mapping[str, Lexicon] | None = None,
        user_dictionary: Iterable[str] = (),
        unit: str = "character",
        probes: Mapping[str, list[list[str]]] | None = None,
        **kwargs: Any,
    ) -> None:
        if probes is None:
            self.sources = WordSources.create(segmenters, lexicons or {})
        else:  # A saved tokenizer's names are never taken for files.
            self.sources = WordSources(list(map(str, segmenters)), lexicons or {}, probes)
        self._dictionary = UserDictionary(user_dictionary)
        word_ids = {"segmenter_word_ids": [0] * len(self.segmenters)} if self.segmenters else {}
        self.field_padding = {"token_roles": TokenRole.NONE.value, **word_ids}
        super().__init__(segmenters=self.segmenters, user_dictionary=self.user_dictionary, unit=unit, **kwargs)
        mend_offsets(self.backend_tokenizer)  # Here, so that it reaches tokenizers that are already saved

    @classmethod
    def from_encoder(
        cls,
        encoder: str | os.PathLike[str],
        *,
        segmenters: Sequence[str | os.PathLike[str]] = DEFAULT_SEGMENTERS,
        lexicons: Mapping[str, Lexicon] | None = None,
        user_dictionary: Iterable[str] = (),
        unit: str = "character",
    ) -> "WordAlignedTokenizer":
        """A new tokenizer for a pretrained `encoder`, a Hub id or a folder.

        Args:
            segmenters: Built-in or registered segmenters by name, the keys of `lexicons`, or the files of lexicons.
        """
        config = AutoConfig.from_pretrained(encoder, trust_remote_code=False)
        base = AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
        if not base.is_fast or base.pad_token is None or len(base) <= len(base.all_special_tokens):
            raise ValueError(f"{encoder} has no fast tokenizer with a padding token, as a BERT-like encoder would.")
        positions = getattr(config, "max_position_embeddings", 512)
        return cls(
            tokenizer_object=adapt_backend(base.backend_tokenizer, unit),
            segmenters=segmenters,
            lexicons=lexicons,
            user_dictionary=user_dictionary,
            unit=unit,
            # Where the tokenizer states no limit, leave room for the two positions that RoBERTa reserves.
            model_max_length=base.model_max_length if base.model_max_length <= positions else positions - 2,
            model_input_names=base.model_input_names,
            **base.special_tokens_map,
        )

    @property
    def segmenters(self) -> list[str]:
        return self.sources.names

    @property
    def lexicons(self) -> dict[str, Lexicon]:
        return self.sources.lexicons

    def use_lexicon(self, name: str, lexicon: Lexicon | str | os.PathLike[str]) -> None:
        """From now on, and once saved, cut with `lexicon` in the place of the segmenter `name`."""
        if name not in self.segmenters:
            raise ValueError(f"The tokenizer has no segmenter {name!r}. It has: {', '.join(self.segmenters)}.")
        self.lexicons[name] = Lexicon.from_file(lexicon) if isinstance(lexicon, (str, os.PathLike)) else lexicon

    @property
    def user_dictionary(self) -> list[str]:
        return sorted(self._dictionary.words)

    def add_user_words(self, words: Iterable[str]) -> None:
        """Have every segmenter keep `words` whole. They are saved with the tokenizer."""
        self._dictionary = UserDictionary([*self._dictionary.words, *([words] if isinstance(words, str) else words)])

    def segment(self, text: str) -> dict[str, list[tuple[str, int, int]]]:
        """Each segmenter's words, with their offsets in `text`.

        Example:
            >>> tokenizer.segment("北京大学")
            {'jieba': [('北京大学', 0, 4)], 'icu': [('北京', 0, 2), ('大学', 2, 4)], 'news': ...}
        """
        return {
            name: [
                (word, start, start + len(word))
                for start, end in pairwise([*starts, len(text)])
                if (word := text[start:end].rstrip())
            ]
            for name, starts in zip(self.segmenters, self._word_starts(without_surrogates(text), {}), strict=True)
        }

    def _tables(self) -> dict[str, Any]:
        lexicons = {name: each.to_dict() for name, each in self.lexicons.items()}
        return {"lexicons": lexicons, "probes": self.sources.probes}

    @staticmethod
    def _parse_tables(content: str) -> dict[str, Any]:
        tables = json.loads(content)
        lexicons = {name: Lexicon.from_dict(each) for name, each in tables["lexicons"].items()}
        return {"lexicons": lexicons, "probes": dict(tables["probes"])}

    def _word_starts(self, text: str, given: Mapping[str, list[int]]) -> list[list[int]]:
        return self._dictionary.impose(text, self.sources.word_starts(text, given))

    def _boundaries(self, sample: tuple[Text, ...], segmentations: Segmentations | None) -> Iterator[_Boundaries]:
        """Those of a single text, or of each in a pair."""
        joined = [(text, None) if isinstance(text, str) else join_words(text) for text in sample]
        given = GivenWords("".join(text for text, _ in joined), segmentations) if segmentations else None
        split_units = self.backend_tokenizer.pre_tokenizer[0].pre_tokenize_str  # As the model was trained
        start = 0
        for text, pre_split in joined:
            units = [unit_start for _, (unit_start, _) in split_units(text)]
            word_starts = self._word_starts(text, given.starts_within(start, start + len(text)) if given else {})
            yield _Boundaries(pre_split, units, word_starts)
            start += len(text)

    def _encode_samples(self, samples: list[tuple[Text, ...]], **kwargs: Any) -> BatchEncoding:
        segmentations = kwargs.pop("segmentations", None)
        given = [segmentations] if isinstance(segmentations, Mapping) else segmentations or [None] * len(samples)
        if len(given) != len(samples):
            raise ValueError(f"There are {len(given)} `segmentations` for {len(samples)} texts.")
        batch = self._encode_with_backend(samples, **kwargs)
        boundaries = [list(self._boundaries(*pair)) for pair in zip(samples, given, strict=True)]
        sample_of_row = batch.get("overflow_to_sample_mapping", range(len(samples)))
        rows = [self._align(row, boundaries[at]) for row, at in zip(batch.encodings, sample_of_row, strict=True)]
        batch["token_roles"] = [roles.tolist() for roles, _ in rows]
        if self.segmenters:
            batch["segmenter_word_ids"] = [word_ids.tolist() for _, word_ids in rows]
        return batch

    def _align(self, encoding: Encoding, texts: list[_Boundaries]) -> tuple[np.ndarray, np.ndarray]:
        """The roles [tokens] and word ids [tokens, segmenters] of one row, which may be a pair or a window."""
        attended = np.array(encoding.attention_mask, dtype=bool)
        sequence_ids = np.array(encoding.sequence_ids, dtype=float)  # NaN for special tokens
        is_text = np.equal(encoding.special_tokens_mask, 0)
        offsets = np.array([start for start, _ in encoding.offsets], dtype=np.int64)
        roles = np.full(len(encoding), TokenRole.NONE)
        begins_word = np.repeat(attended[:, None], len(self.segmenters), axis=1)  # A special token is a word.

        for sequence, boundaries in enumerate(texts):
            tokens = np.flatnonzero(is_text & (sequence_ids == sequence))
            starts = offsets[tokens]
            words = boundaries.units
            if boundaries.pre_split_words is not None:  # Offsets are then relative to each word.
                words = boundaries.pre_split_words
                starts = starts + np.take(words, np.array(encoding.word_ids, dtype=float)[tokens].astype(np.int64))
            roles[tokens] = np.where(_begins_span(starts, boundaries.units), TokenRole.UNIT, TokenRole.PIECE)
            roles[tokens[_begins_span(starts, words)]] = TokenRole.WORD
            for column, word_starts in enumerate(boundaries.segmenters):
                begins_word[tokens, column] = _begins_span(starts, word_starts)
        return roles, begins_word.cumsum(0) * attended[:, None]


def _begins_span(token_starts: np.ndarray, span_starts: list[int]) -> np.ndarray:
    """Which tokens are the first in their span."""
    spans = np.searchsorted(span_starts, token_starts, side="right")
    begins = np.ones(len(spans), dtype=bool)
    begins[1:] = spans[1:] != spans[:-1]
    return begins
