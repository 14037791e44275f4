"""Joins a corpus's tokens into the texts that people would have typed."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import regex
from datasets import Dataset

from ..configuration.documents import Document, Span
from ..tokenization.word_boundaries import join_words
from .tagged import corpus_entities
from .text_spans import is_by_character

_JOINS_LEFT = regex.compile(r"[.,;:!?%\p{Pe}\p{Pf}']+|(?i:n['’]t|['’](?:s|re|ve|ll|d|m))|\s+")
_JOINS_RIGHT = regex.compile(r"[\p{Ps}\p{Pi}\p{Sc}]|``|\s+")


def typed_texts(corpus: Dataset) -> Iterator[Document]:
    """Each row as a string, with its entities in characters."""
    sentences = corpus["tokens"][:]
    is_chinese = is_by_character(sentences)
    for tokens, spans in zip(sentences, corpus_entities(corpus), strict=True):
        text, starts = join_words(tokens) if is_chinese else _spaced(tokens)
        yield Document(text, [Span(starts[a], starts[b - 1] + len(tokens[b - 1]), label) for a, b, label in spans])


def as_lines(texts: Sequence[Document]) -> Document:
    starts = accumulate((len(each.text) + 1 for each in texts), initial=0)
    spans = [Span(a + at, b + at, label) for each, at in zip(texts, starts, strict=False) for a, b, label in each.spans]
    return Document("\n".join(str(each.text) for each in texts), spans)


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
