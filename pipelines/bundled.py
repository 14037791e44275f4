"""The taggers that are installed with the package, and the choice between them by a text's script."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import compress
from pathlib import Path
from typing import Any, TypeVar

import regex

from ..tokenization.plain_text import Text
from .batching import chunked
from .highlighting import TaggedTexts
from .tagging_pipeline import TaggingPipeline
from .unit_pipeline import checked_text, is_one_text

logger = logging.getLogger(__name__)

Item = TypeVar("Item")

LANGUAGES = {"en": "English", "zh": "Chinese"}
_HAN = regex.compile(r"\p{Han}")
_OTHER_WORD = regex.compile(r"[^\P{L}\p{Han}]+")
_CHARACTERS_SAMPLED = 10_000
_CHARACTERS_SORTED_TOGETHER = 400_000


def bundled_folder(name: str) -> Path:
    """The folder of the bundled model `"en"` or `"zh"`, for `from_pretrained`."""
    if name not in LANGUAGES:
        raise ValueError(f"The bundled models are {' and '.join(LANGUAGES)}, not {name!r}.")
    return Path(__file__).parents[1] / "pretrained" / name


def is_bundled(location: object) -> bool:
    """A model of the user's own, in a folder of the same name, comes first."""
    return isinstance(location, str) and location in LANGUAGES and not Path(location, "config.json").exists()


def locate(location: str | os.PathLike[str]) -> str | os.PathLike[str]:
    return bundled_folder(str(location)) if is_bundled(location) else location


def model_for(text: Text) -> str | None:
    """`"zh"` unless words in other scripts outnumber the Han characters, and None for a text without letters."""
    sample = text[:_CHARACTERS_SAMPLED] if isinstance(text, str) else " ".join(text[:_CHARACTERS_SAMPLED])
    if num_han := 0 if sample.isascii() else len(_HAN.findall(sample)):
        return "zh" if num_han >= len(_OTHER_WORD.findall(sample)) else "en"
    return "en" if _OTHER_WORD.search(sample) else None


class TaggerByScript:
    """Gives each text to the bundled tagger for its script. It is called as a `TaggingPipeline` is.

    Example:
        >>> [entities[0]["word"] for entities in charword.load()(["Anna left", "我在北京"])]
        ['Anna', '北京']
    """

    task = "token-classification"

    def __init__(self, load: Callable[[Path], TaggingPipeline]) -> None:
        self._load = load
        self._taggers: dict[str, TaggingPipeline] = {}
        self._announced: set[str] = set()

    def __call__(self, inputs: Any, *, is_split_into_words: bool = False, **options: Any) -> Any:
        single = is_one_text(inputs, is_split_into_words)
        texts = (checked_text(text, is_split_into_words) for text in ([inputs] if single else inputs))
        outputs = self.route(
            texts,
            lambda text: text,
            lambda tagger, _, some: tagger(some, is_split_into_words=is_split_into_words, **options),
        )
        return next(outputs) if single else TaggedTexts(outputs) if isinstance(inputs, (list, tuple)) else outputs

    def route(
        self,
        items: Iterable[Item],
        text_of: Callable[[Item], Text],
        run: Callable[[TaggingPipeline, str, list[Item]], Iterable[Any]],
    ) -> Iterator[Any]:
        """Calls `run` with each tagger, its name and a batch of its items, and gives the results in order."""
        for chunk in chunked(items, _CHARACTERS_SORTED_TOGETHER, lambda item: len(text_of(item)) + 1):
            scripts = [model_for(text_of(item)) for item in chunk]
            for name in sorted(set(filter(None, scripts)) - self._announced):
                logger.info("Tagging %s text with the bundled model %s.", LANGUAGES[name], name)
                self._announced.add(name)
            names = [script or "en" for script in scripts]
            results = {
                name: iter(run(self._tagger(name), name, list(compress(chunk, map(name.__eq__, names)))))
                for name in set(names)
            }
            yield from (next(results[name]) for name in names)

    def _tagger(self, name: str) -> TaggingPipeline:
        if name not in self._taggers:
            self._taggers[name] = self._load(bundled_folder(name))
        return self._taggers[name]
