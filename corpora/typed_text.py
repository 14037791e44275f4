"""Joins a corpus's tokens into the texts that people would have typed."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import regex
from datasets import Dataset

from ..configuration.documents import Span
from ..tokenization.word_boundaries import join_words
from ..tokenization.word_splitting import natural_unit

_JOINS_LEFT = regex.compile(r"[.,;:!?%\p{Pe}\p{Pf}']+|(?i:n['’]t|['’](?:s|re|ve|ll|d|m))|\s+")
_JOINS_RIGHT = regex.compile(r"[\p{Ps}\p{Pi}\p{Sc}]|``|\s+")
_SENTENCES_SAMPLED = 1000


class TypedText(NamedTuple):
    text: str
    spans: list[Span]
    """The entities, in characters."""


def typed_texts(corpus: Dataset) -> Iterator[TypedText]:
    sentences = corpus["tokens"][:]
    is_chinese = natural_unit("".join(map("".join, islice(sentences, _SENTENCES_SAMPLED)))) == "character"
    for tokens, spans in zip(sentences, corpus["spans"][:], strict=True):
        text, starts = join_words(tokens) if is_chinese else _spaced(tokens)
        in_characters = [
            Span(starts[span["start"]], starts[span["end"] - 1] + len(tokens[span["end"] - 1]), span["label"])
            for span in spans
        ]
        yield TypedText(text, in_characters)


def _spaced(words: Sequence[str]) -> tuple[str, list[int]]:
    """The text, with no space before a comma or after a bracket, and where each word starts in it."""
    parts, starts, length, is_quoting, joins_next = [], [], 0, False, True
    for word in words:
        is_quoting ^= word == '"'
        joins = joins_next or _JOINS_LEFT.fullmatch(word) or (word == '"' and not is_quoting)
        parts.append(word if joins else f" {word}")
        length += len(parts[-1])
        starts.append(length - len(word))
        joins_next = bool(_JOINS_RIGHT.fullmatch(word)) or (word == '"' and is_quoting)
    return "".join(parts), starts
