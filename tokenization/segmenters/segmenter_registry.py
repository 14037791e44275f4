"""Word segmenters by name. A saved tokenizer holds only these names, so loading it can import nothing else."""

import sys
import threading
from pathlib import Path
from typing import Any

from ...configuration.configuration_word_aligned import source_name
from .chinese_segmenters import load_jieba  # noqa: F401  An import registers a file's segmenters, and has it saved.
from .segmenter_adapters import ADAPTERS, Segmenter

BUNDLED_LEXICONS = {"news": Path(__file__).with_name("news_lexicon.json")}

registered: dict[str, Segmenter] = {}
_loaded: dict[str, Segmenter] = {}
_loading = threading.Lock()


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


def known_segmenters() -> dict[str, Any]:
    # A copy of this module that was loaded as remote code also sees what was registered with the installed package.
    return ADAPTERS | getattr(sys.modules.get("charword.tokenization.segmenters"), "registered", {}) | registered


def get_segmenter(name: str) -> Segmenter:
    if name in ADAPTERS:
        if name not in _loaded:  # Those that are loaded do not wait for one that is loading.
            with _loading:
                _loaded[name] = _loaded.get(name) or ADAPTERS[name]()
        return _loaded[name]
    if (segmenter := known_segmenters().get(name)) is not None:
        return segmenter
    if name == "lac":  # Models of format 1 can name it.
        raise ValueError(
            "The segmenter 'lac' is no longer built in, since LAC does not install on current Pythons. Give its words "
            "as `segmentations`, or put a lexicon in its place with `tokenizer.use_lexicon('lac', FILE)`. "
            "`charword lexicon --segmenter lac --segmentations WORDS --output FILE` makes one from its words."
        )
    known = ", ".join([*BUNDLED_LEXICONS, *known_segmenters()])
    raise ValueError(
        f"Unknown segmenter {name!r}. Choose from {known}, or name a lexicon's file. For one of your own, call "
        "`register_segmenter`, or give its words as `segmentations`."
    )
