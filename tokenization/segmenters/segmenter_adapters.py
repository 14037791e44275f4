"""What a built-in segmenter's file uses to adapt a package."""

import importlib
import re
import threading
from collections.abc import Callable, Iterable
from types import ModuleType

Segmenter = Callable[[str], Iterable[str]]
Loader = Callable[[ModuleType], Segmenter]

ADAPTERS: dict[str, Callable[[], Segmenter]] = {}
PACKAGES: dict[str, list[str]] = {}
# Whole sentences where possible, and never more than a neural segmenter reads at once.
_PIECE = re.compile(r"[^\n\0]{1,500}(?![^\n\0])|[^\n\0]{0,499}[。！？；!?;，,\s]|[^\n\0]{500}")


def built_in(name: str, *, module: str, package: str) -> Callable[[Loader], Loader]:
    """Decorates a function that makes the segmenter `name` from `module`, which is imported on first use."""

    def register(load: Loader) -> Loader:
        PACKAGES[name], ADAPTERS[name] = [package], lambda: load(import_for(name, module))
        return load

    return register


def install_command(segmenter: str) -> str:
    return f"pip install {' '.join(PACKAGES[segmenter])}"


def import_for(segmenter: str, module: str) -> ModuleType:
    # transformers refuses remote code that has an import statement for a missing package, even an unused one.
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f"{segmenter!r} needs a package ({error}). Run: {install_command(segmenter)}") from error


def in_pieces(segmenter: Segmenter) -> Segmenter:
    """For segmenters that drop the end of a long text, take quadratic time on it, or fail on a blank one."""
    return lambda text: [word for piece in _PIECE.findall(text) if piece.strip() for word in segmenter(piece)]


def one_at_a_time(package: ModuleType, segmenter: Segmenter) -> Segmenter:
    """For segmenters that keep the text in hand as their own state."""
    # Each model that is loaded as remote code has its own copy of this module, and all of them share the package.
    lock = vars(package).setdefault("_charword_lock", threading.Lock())

    def cut(text: str) -> list[str]:
        with lock:
            return list(segmenter(text))

    return cut
