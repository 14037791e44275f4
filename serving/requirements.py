"""The packages that a saved model needs where charword is not installed."""

from importlib.metadata import requires
from typing import Any

from packaging.requirements import Requirement

# Lower than charword's own bound, since saved code holds nothing of training.
TRANSFORMERS_REQUIREMENT = "transformers>=5.20"


def own_requirement(package: str) -> str:
    """`package` with the bounds that charword puts on it."""
    bounds = (each.specifier for each in map(Requirement, requires("charword") or ()) if each.name == package)
    return f"{package}{next(bounds)}"


def installed_segmenters(tokenizer: Any) -> list[str]:
    """Those that the tokenizer runs, and that are not saved with it."""
    if hasattr(tokenizer, "speller"):
        return ["jieba"] if tokenizer.speller.word_classes else []
    return [name for name in tokenizer.segmenters if name not in tokenizer.lexicons]
