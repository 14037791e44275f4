"""Word segmenters by name. A saved tokenizer holds only these names, so loading it can import nothing else."""

import sys
from functools import cache
from pathlib import Path

from ..configuration.configuration_word_aligned import source_name
from .segmenter_adapters import ADAPTERS, Segmenter

BUNDLED_LEXICONS = {"news": Path(__file__).with_name("news_lexicon.json")}

registered: dict[str, Segmenter] = {}


def register_segmenter(name: str, segmenter: Segmenter) -> None:
    """Make `segmenter`, a function from a text to its words, available to tokenizers as `name`.

    Example:
        >>> register_segmenter("spaces", str.split)
    """
    if name in ADAPTERS or name in BUNDLED_LEXICONS:
        raise ValueError(f"{name!r} is a built-in segmenter. Choose another name.")
    if source_name(name) != name:
        raise ValueError(f"{name!r} would be taken for a lexicon's file. Choose a name without slashes.")
    registered[name] = segmenter


def segmenter_names() -> list[str]:
    return [*ADAPTERS, *_all_registered()]


def get_segmenter(name: str) -> Segmenter:
    if name in ADAPTERS:
        return _built_in(name)
    if (segmenter := _all_registered().get(name)) is None:
        known = ", ".join([*BUNDLED_LEXICONS, *segmenter_names()])
        raise ValueError(
            f"Unknown segmenter {name!r}. Choose from {known}, or name a lexicon's file. For one of your own, call "
            "`register_segmenter`, or give its words as `segmentations`."
        )
    return segmenter


@cache
def _built_in(name: str) -> Segmenter:
    return ADAPTERS[name]()


def _all_registered() -> dict[str, Segmenter]:
    # A copy of this module that was loaded as remote code also sees what was registered with the installed package.
    return getattr(sys.modules.get("charword.tokenization.segmenters"), "registered", {}) | registered
