"""Scores a tagger on a corpus's sentences as people would have typed them."""

from collections.abc import Sequence
from typing import Any

from datasets import Dataset

_JOINS_LEFT = {
    ".",
    ",",
    ";",
    ":",
    "!",
    "?",
    ")",
    "]",
    "%",
    "...",
    "'",
    "'s",
    "'S",
    "n't",
    "'re",
    "'ve",
    "'ll",
    "'d",
    "'m",
}
_JOINS_RIGHT = {"(", "[", "$"}


def typed(words: Sequence[str]) -> tuple[str, list[int]]:
    """The text, and where each word starts in it."""
    text, starts, is_quoting, joins_next = "", [], False, True
    for word in words:
        is_quoting ^= word == '"'
        joins = joins_next or word in _JOINS_LEFT or (word == '"' and not is_quoting)
        text += "" if joins else " "
        starts.append(len(text))
        text += word
        joins_next = word in _JOINS_RIGHT or (word == '"' and is_quoting)
    return text, starts


def score_untokenised(tagger: Any, corpus: Dataset) -> float:
    """F1 in percent. An entity is right if its type and both its character offsets are."""
    sentences = corpus["tokens"][:]
    texts, all_starts = zip(*map(typed, sentences), strict=True)
    expected = {
        (row, starts[span["start"]], starts[span["end"] - 1] + len(words[span["end"] - 1]), span["label"])
        for row, (words, starts, spans) in enumerate(zip(sentences, all_starts, corpus["spans"][:], strict=True))
        for span in spans
    }
    found = {
        (row, entity["start"], entity["end"], entity["entity_group"])
        for row, entities in enumerate(tagger(list(texts)))
        for entity in entities
    }
    return 200 * len(expected & found) / (len(expected) + len(found))
