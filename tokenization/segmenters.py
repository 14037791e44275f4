"""Word segmenters by name. A saved tokenizer holds only these names, so loading it can import nothing else."""

import importlib
import sys
from collections.abc import Callable, Iterable
from functools import cache
from types import ModuleType

Segmenter = Callable[[str], Iterable[str]]

registered: dict[str, Segmenter] = {}


def register_segmenter(name: str, segmenter: Segmenter) -> None:
    """Make `segmenter`, a function from a text to its words, available to tokenizers as `name`.

    Example:
        >>> register_segmenter("spaces", str.split)
    """
    if name in _BUILT_IN:
        raise ValueError(f"{name!r} is a built-in segmenter. Choose another name.")
    registered[name] = segmenter


def get_segmenter(name: str) -> Segmenter:
    if name in _BUILT_IN:
        return _BUILT_IN[name]()
    # A copy of this module that was loaded as remote code also sees what was registered with the installed package.
    known = getattr(sys.modules.get("charword.tokenization.segmenters"), "registered", {}) | registered
    if name not in known:
        raise ValueError(
            f"Unknown segmenter {name!r}. Choose from {', '.join([*_BUILT_IN, *known])}, "
            "or add your own with `register_segmenter`."
        )
    return known[name]


def _import(module: str, *, package: str) -> ModuleType:
    # transformers refuses remote code that has an import statement for a missing package, even an unused one.
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"A segmenter needs the package {package}. Install it with: pip install {package}") from error


@cache
def _jieba() -> Segmenter:
    return _import("rjieba", package="rjieba").cut


@cache
def _icu() -> Segmenter:
    breakers = _import("icu4py.breakers", package="icu4py")
    return lambda text: breakers.WordBreaker(text, "zh")


_BUILT_IN = {"jieba": _jieba, "icu": _icu}
