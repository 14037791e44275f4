"""The two forms in which text arrives."""

import re
from collections.abc import Sequence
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
