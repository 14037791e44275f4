"""Encodes a text or a pair whole, and cuts its tokens into passages that an encoder can read."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from ..tokenization.given_words import Segmentations, with_segmentations
from .batching import Item, chunked

MAX_CHARACTERS = 1_000_000
_CHARACTERS_PER_TOKENIZER_CALL = 20_000

Texts = tuple[str, ...]
"""One text, or a pair."""


class Passage(NamedTuple):
    texts: Texts
    inputs: dict[str, np.ndarray]
    """The model's inputs, each [tokens, ...]."""
    spans: np.ndarray
    """[tokens, 2], the characters of the last text that each token covers, and -1 for other tokens."""
    is_last: bool
    """Whether it is the last passage of its texts."""


def encode_passages(
    tokenizer: Any,
    samples: Iterable[Texts],
    segmentations: Iterable[Segmentations | None] | None = None,
    *,
    overlap: float = 0,
    whole_first: bool = False,
) -> Iterator[Passage]:
    """The passages of `samples`, lazily and in order. Together they hold every token.

    Args:
        overlap: The share of a passage's room that the next one repeats.
        whole_first: Whether the first text of a pair, a question, has to be whole in every passage.
    """
    checked = with_segmentations(map(_within_limit, samples), segmentations)
    for chunk in chunked(checked, _CHARACTERS_PER_TOKENIZER_CALL, lambda item: 1 + sum(map(len, item[0]))):
        texts, given = zip(*chunk, strict=True)
        batch = tokenizer([each if each[1:] else each[0] for each in texts], segmentations=given, verbose=False)
        for row, encoding in enumerate(batch.encodings):
            inputs = {name: np.array(batch[name][row], dtype=np.int32) for name in tokenizer.model_input_names}
            owners = np.where(encoding.special_tokens_mask, -1, np.array(encoding.sequence_ids, dtype=float))
            spans = np.array(encoding.offsets, dtype=np.int32).reshape(-1, 2)
            spans[owners != len(texts[row]) - 1] = -1
            special, *by_text = (np.flatnonzero(owners == owner) for owner in range(-1, len(texts[row])))
            room = tokenizer.model_max_length - len(special)
            parts = _parts(by_text, room, overlap)
            if whole_first and len(parts[0][0]) < len(by_text[0]):
                limit = f"Beside a long context, a question may have {room // 2} tokens"
                raise ValueError(f"{limit}, and {texts[row][0][:30]!r} has {len(by_text[0])}.")
            for number, part in enumerate(parts, 1):
                kept = np.sort(np.concatenate([special, *part]))
                yield Passage(texts[row], _select(inputs, kept), spans[kept], number == len(parts))


def by_input(items: Iterable[Item], passage: Callable[[Item], Any] = lambda item: item) -> Iterator[list[Item]]:
    """Passages, or items that each have a `passage`, in one list for each text or pair."""
    return chunked(items, 1, lambda item: passage(item).is_last)


def _within_limit(texts: Texts) -> Texts:
    if (longest := max(map(len, texts))) > MAX_CHARACTERS:
        raise ValueError(f"A text of {longest:,} characters is over the limit of {MAX_CHARACTERS:,}.")
    return texts


def _parts(by_text: list[np.ndarray], room: int, overlap: float) -> list[tuple[np.ndarray, ...]]:
    """Each passage's tokens of each text. A short text is repeated whole, and two long ones are read side by side."""
    total = sum(map(len, by_text))
    cuts = [_cut(tokens, max(room - (total - len(tokens)), room // 2), overlap) for tokens in by_text]
    count = max(map(len, cuts))
    return [tuple(cut[index * len(cut) // count] for cut in cuts) for index in range(count)]


def _cut(tokens: np.ndarray, size: int, overlap: float) -> list[np.ndarray]:
    """As few and as short runs as can cover `tokens`."""
    if len(tokens) <= size:
        return [tokens]
    repeated = int(size * overlap)
    count = ceil((len(tokens) - repeated) / (size - repeated))
    edges = [(len(tokens) - repeated) * index // count for index in range(count + 1)]
    return [tokens[start : end + repeated] for start, end in pairwise(edges)]


def _select(inputs: dict[str, np.ndarray], kept: np.ndarray) -> dict[str, np.ndarray]:
    selected = {name: values[kept] for name, values in inputs.items()}
    if (word_ids := selected.get("segmenter_word_ids")) is not None:  # They count from 1 in each passage.
        selected["segmenter_word_ids"] = (np.diff(word_ids, axis=0, prepend=0) != 0).cumsum(0, dtype=np.int32)
    return selected
