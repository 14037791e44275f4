"""Encodes the texts and pairs that get one result as a whole: a class, or an answer."""

from collections.abc import Iterable, Iterator
from typing import Any

from .batching import chunked
from .windows import EncodedWindow, encode_windows

# All of an input's windows are held until its result is known.
MAX_CHARACTERS = 1_000_000

Texts = tuple[str, ...]
"""One text, or a pair."""


def encode_passages(
    tokenizer: Any, samples: Iterable[Texts], segmentations: Any = None, *, overlap: float = 0, **cutting: Any
) -> Iterator[EncodedWindow]:
    """Windows that are by default as long as the encoder allows."""
    cutting["max_length"] = cutting.get("max_length") or tokenizer.model_max_length
    return encode_windows(tokenizer, map(_within_limit, samples), segmentations, overlap=overlap, **cutting)


def by_input(windows: Iterable[EncodedWindow]) -> Iterator[list[EncodedWindow]]:
    return chunked(windows, 1, lambda window: window.is_last)


def _within_limit(texts: Texts) -> Texts:
    if (longest := max(map(len, texts))) > MAX_CHARACTERS:
        raise ValueError(f"A text of {longest:,} characters is over the limit of {MAX_CHARACTERS:,}.")
    return texts
