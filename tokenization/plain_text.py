"""The two forms in which text arrives."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

Text = str | Sequence[str]
"""Raw text, whose items are characters, or pre-split text, whose items are words."""

# Python strings can hold these, and the Rust tokenizers, the segmenters and Arrow refuse them.
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def without_surrogates(text: Text) -> Any:
    """`text` with each lone surrogate replaced by one character, so that offsets hold."""
    if isinstance(text, str):
        return _LONE_SURROGATE.sub("\ufffd", text)
    return [without_surrogates(word) for word in text] if _LONE_SURROGATE.search("".join(text)) else text


def as_samples(text: Any, text_pair: Any, is_split_into_words: bool) -> tuple[list[tuple[Text, ...]], bool]:
    """A tokenizer's arguments as a list of single texts or pairs, and whether they were a batch."""

    def is_single(candidate: Any) -> bool:
        if is_split_into_words and isinstance(candidate, (list, tuple)):
            return not candidate or isinstance(candidate[0], str)
        if is_split_into_words or not isinstance(candidate, (str, list, tuple)):
            expected = "a list of words" if is_split_into_words else "a string"
            raise ValueError(f"Expected {expected} or a batch of them, not {type(candidate).__name__}.")
        return isinstance(candidate, str)

    samples: Iterable[Sequence[Text]]
    if is_single(text):
        samples = [(text, text_pair) if text_pair else (text,)]
    elif text_pair is not None:
        samples = zip(text, text_pair, strict=True)
    else:
        samples = [(sample,) if is_single(sample) else sample for sample in text]
    return [tuple(map(without_surrogates, sample)) for sample in samples], not is_single(text)
