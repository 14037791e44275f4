"""The built-in segmenters. Each function imports its package and returns a function from a text to its words."""

import importlib
import io
import re
import threading
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from types import ModuleType

from huggingface_hub import hf_hub_download

Segmenter = Callable[[str], Iterable[str]]

PACKAGES = {
    "jieba": ["rjieba"],
    "icu": ["icu4py"],
    "thulac": ["thulac"],
    "ltp": ["ltp-extension"],
    "hanlp": ["hanlp"],
    "nlpir": ["pynlpir"],
}

# Whole sentences where possible, and never more than a neural segmenter reads at once.
_PIECE = re.compile(r"[^\n\0]{1,500}(?![^\n\0])|[^\n\0]{0,499}[。！？；!?;，,\s]|[^\n\0]{500}")


def install_command(segmenter: str) -> str:
    return f"pip install {' '.join(PACKAGES[segmenter])}"


def _import(module: str, segmenter: str) -> ModuleType:
    # transformers refuses remote code that has an import statement for a missing package, even an unused one.
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"{segmenter!r} needs a package ({error}). Run: {install_command(segmenter)}") from error


def _in_pieces(segmenter: Segmenter) -> Segmenter:
    """For segmenters that drop the end of a long text, take quadratic time on it, or fail on a blank one."""
    return lambda text: [word for piece in _PIECE.findall(text) if piece.strip() for word in segmenter(piece)]


def _one_at_a_time(package: ModuleType, segmenter: Segmenter) -> Segmenter:
    """For segmenters that keep the text in hand as their own state."""
    # Each model that is loaded as remote code has its own copy of this module, and all of them share the package.
    lock = vars(package).setdefault("_charword_lock", threading.Lock())

    def cut(text: str) -> list[str]:
        with lock:
            return list(segmenter(text))

    return cut


def _jieba() -> Segmenter:
    return _import("rjieba", "jieba").cut


def _icu() -> Segmenter:
    breakers = _import("icu4py.breakers", "icu")
    return lambda text: breakers.WordBreaker(text, "zh")


def _thulac() -> Segmenter:
    thulac = _import("thulac", "thulac")
    with redirect_stdout(io.StringIO()):  # It announces its model among the results.
        model = thulac.thulac(seg_only=True)
    return _in_pieces(_one_at_a_time(thulac, lambda text: [word for word, _ in model.cut(text)]))


def _ltp() -> Segmenter:
    """LTP's perceptron. Its neural models, and its own downloader, need transformers 4."""
    perceptron = _import("ltp_extension.perceptron", "ltp")
    return _in_pieces(perceptron.CWSModel.load(hf_hub_download("LTP/legacy", "cws_model.bin")).predict)


def _hanlp() -> Segmenter:
    hanlp = _import("hanlp", "hanlp")
    return _in_pieces(_one_at_a_time(hanlp, hanlp.load("FINE_ELECTRA_SMALL_ZH", verbose=False)))


def _nlpir() -> Segmenter:
    pynlpir = _import("pynlpir", "nlpir")
    try:
        pynlpir.open(encoding_errors="replace")
    except (pynlpir.LicenseError, RuntimeError) as error:
        raise OSError(f"NLPIR did not start. It needs a current licence, from `pynlpir update`: {error}") from error
    return _in_pieces(_one_at_a_time(pynlpir, lambda text: pynlpir.segment(text, pos_tagging=False)))


ADAPTERS = {
    "jieba": _jieba,
    "icu": _icu,
    "thulac": _thulac,
    "ltp": _ltp,
    "hanlp": _hanlp,
    "nlpir": _nlpir,
}
