"""Gives each part of a text to the bundled tagger for its script."""

import logging
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import regex

from ..configuration.documents import Span
from ..pipelines.batching import chunked
from ..pipelines.tagged_text import TaggedText
from ..pipelines.tagging_pipeline import TaggingPipeline
from ..pipelines.unit_pipeline import checked_text
from ..tokenization.given_words import Segmentations, with_segmentations
from ..tokenization.layout import Layout
from ..tokenization.plain_text import Text
from .bundled import LANGUAGES, bundled_folder

logger = logging.getLogger(__name__)

_CHARACTERS_SORTED_TOGETHER = 400_000

_HAN = regex.compile(r"\p{Han}")
_FULL_WIDTH = r"\u3001-\u303f\uff00-\uffef"
_LATIN_WORD = regex.compile(rf"[\p{{Latin}}--[{_FULL_WIDTH}]]{{2}}", regex.V1)
_OTHER_LETTER = r"[\p{L}--[\p{Latin}\p{Han}\p{Common}]]"
# Japanese has Han characters among its kana. A lone letter, as in α-helix, is a symbol.
_KANA = r"[\p{Hiragana}\p{Katakana}]"
_JAPANESE = rf"(?<!\p{{Han}})\p{{Han}}*+(?:{_KANA}ー?(?:[\p{{Han}}\d、・]{{1,12}}+)?){{2,}}+\p{{Han}}*"
_UNKNOWN = regex.compile(rf"{_JAPANESE}|{_OTHER_LETTER}\p{{M}}*(?:{_OTHER_LETTER}\p{{M}}*)+", regex.V1)
# Each takes along the digits and punctuation that touch it, but not the full stop of a sentence in the other script.
_CHINESE = rf"[\p{{Han}}{_FULL_WIDTH}]"
_CHINESE_RUN = regex.compile(
    rf"(?:(?<!\S)[^\s\p{{L}}]{{1,20}})?{_CHINESE}(?:[^\s\p{{L}}]{{0,20}}{_CHINESE})*(?:[^\s\p{{L}}]{{1,20}}(?!\S))?"
)
_NOT_CHINESE = rf"[^\s\p{{Han}}{_FULL_WIDTH}]"
_SPACED_RUN = regex.compile(rf"{_NOT_CHINESE}+(?: +{_NOT_CHINESE}+)*")


def models_for(text: Text) -> list[str]:
    """The bundled models whose scripts the text has. `en` also takes a text that has no words."""
    whole = text if isinstance(text, str) else " ".join(text)
    if whole.isascii():
        return ["en"]
    known = _without(_UNKNOWN, whole)
    names = [name for name, letters in (("en", _LATIN_WORD), ("zh", _HAN)) if letters.search(known)]
    return names or ["en"] * (known == whole)


class TaggerByScript:
    """It is called as a `TaggingPipeline` is.

    Example:
        >>> [entity["word"] for entity in charword.load()("Anna left. 我在北京。")]
        ['Anna', '北京']
    """

    task = "token-classification"
    types = ("LOC", "MISC", "ORG", "PER")
    models_for = staticmethod(models_for)

    def __init__(self, load: Callable[[Path], TaggingPipeline], precision: str) -> None:
        self.precision = precision
        self.options: dict[str, Any] = {}
        self._load = load
        self._taggers: dict[str, TaggingPipeline] = {}
        self._has_warned = False

    def __call__(self, inputs: Any, *, segmentations: Any = None, **options: Any) -> Any:
        preprocess, _, postprocess = TaggingPipeline.split_options(options)

        def outputs(texts: Iterable[Text], given: Any) -> Iterator[Any]:
            return (self.postprocess(tagged, **postprocess) for tagged in self.run(texts, given, **options))

        return TaggingPipeline.shaped_like(inputs, segmentations, outputs, preprocess.get("is_split_into_words", False))

    def __reduce__(self) -> tuple[Any, ...]:
        """It pickles without its models, so `datasets` can fingerprint it, and each process loads its own."""
        return type(self), (self._load, self.precision), {"options": self.options}

    # They need only `run`, `options` and `types`.
    documents, tag_words = TaggingPipeline.documents, TaggingPipeline.tag_words
    postprocess: Any = TaggingPipeline.postprocess
    revised: Any = TaggingPipeline.revised

    def run(
        self, texts: Iterable[Text], segmentations: Any = None, documents: Any = None, **options: Any
    ) -> Iterator[TaggedText]:
        """The bundled models read no context, so `documents` change nothing."""
        preprocess, batching, _ = TaggingPipeline.split_options(options)
        return self.revised(self._run(texts, segmentations, preprocess | batching), **options)

    def _run(self, texts: Iterable[Text], segmentations: Any, options: dict[str, Any]) -> Iterator[TaggedText]:
        pre_split = options.get("is_split_into_words", False)
        checked = (_checked(text, given, pre_split) for text, given in with_segmentations(texts, segmentations))
        for chunk in chunked(checked, _CHARACTERS_SORTED_TOGETHER, lambda text: len(text) + 1):
            self._warn_of_unknown_script(chunk)
            choices = list(map(models_for, chunk))
            results = {
                name: self._tag(name, [text for text, of in zip(chunk, choices, strict=True) if name in of], options)
                for name in LANGUAGES
                if any(name in names for names in choices)
            }
            for text, names in zip(chunk, choices, strict=True):
                found = [next(results[name]) for name in names]
                yield _merged(*found) if found[1:] else found[0] if found else _untagged(text)

    def _tag(self, name: str, texts: list[Any], options: dict[str, Any]) -> Iterator[TaggedText]:
        with _loading:
            if name not in self._taggers:
                logger.info("Tagging %s text with the bundled model %s.", LANGUAGES[name], name)
                self._taggers[name] = self._load(bundled_folder(name))
        tagger = self._taggers[name]
        laid_out = (_part_for(name, tagger.layout(text)) if isinstance(text, str) else text for text in texts)
        return tagger.run(laid_out, **options)

    def _warn_of_unknown_script(self, texts: list[Text]) -> None:
        wholes = (text if isinstance(text, str) else " ".join(text) for text in texts if not self._has_warned)
        if found := next(filter(None, (_UNKNOWN.search(whole) for whole in wholes if not whole.isascii())), None):
            self._has_warned = True
            # Not the words themselves, which must stay out of a server's log.
            script = unicodedata.name(_HAN.sub("", found[0])[0], "other").split()[0].title()
            logger.warning("No bundled model knows the %s script, so such text is left untagged.", script)


_loading = threading.Lock()


def _checked(text: Any, segmentations: Segmentations | None, pre_split: bool) -> Text:
    if segmentations:
        raise ValueError("The bundled models have no segmenters, so they take no `segmentations`.")
    return checked_text(text, pre_split)


def _part_for(name: str, layout: Layout) -> Layout:
    """The layout with line breaks in the place of other scripts."""
    if layout.readable.isascii():
        return layout
    known = _without(_UNKNOWN, layout.readable)
    if name == "en":
        return layout._replace(readable=_without(_CHINESE_RUN, known) if _HAN.search(known) else known)
    return layout._replace(readable=_without(_SPACED_RUN, known, _is_english))


def _is_english(run: Any) -> bool:
    """Chinese is read with the single terms that it borrows, as in IBM公司, but not with parts of English sentences."""
    is_spaced = " " in run.string[max(run.start() - 1, 0) : run.end() + 1]
    return is_spaced and bool(_LATIN_WORD.search(run[0])) and (" " in run[0] or run[0].islower())


def _without(pattern: Any, text: str, applies: Callable[[Any], bool] = bool) -> str:
    return pattern.sub(lambda found: "\n" * len(found[0]) if applies(found) else found[0], text)


def _merged(english: TaggedText, chinese: TaggedText) -> TaggedText:
    """Chinese has the last word on its own characters, and on all of an entity that has one."""
    is_chinese = np.array([bool(_HAN.search("".join(chinese.text[a:b]))) for a, b in chinese.units.tolist()], bool)
    chinese = chinese.with_spans(span for span in chinese.spans if is_chinese[span.start : span.end].any())
    for span in chinese.spans:
        is_chinese[span.start : span.end] = True
    is_english = ~_overlaps(english.units, chinese.units[is_chinese])
    kept = np.flatnonzero(np.append(is_english, ~_overlaps(chinese.units, english.units[is_english])))

    units = np.concatenate([english.units, chinese.units])
    order = kept[units[kept, 0].argsort()]
    places = np.full(len(units), -1)  # Of both models' units in the merged text
    places[order] = np.arange(len(order))
    spans = _moved(english, places) | _moved(chinese, places[len(english.units) :])
    merged = TaggedText(english.text, units[order], np.append(english.unit_scores, chinese.unit_scores)[order], spans)
    return merged.with_spans(sorted(spans))


def _moved(tagged: TaggedText, places: np.ndarray) -> dict[Span, float]:
    """The spans over their units' new `places`. One that loses units falls into parts, which have no score yet."""
    spans = {}
    for (start, end, label), score in tagged.spans.items():
        kept = [(place - unit, place) for unit, place in enumerate(places[start:end].tolist()) if place >= 0]
        for _, neighbours in groupby(kept, lambda pair: pair[0]):
            run = [place for _, place in neighbours]
            spans[Span(run[0], run[-1] + 1, label)] = score if len(run) == end - start else 0
    return spans


def _overlaps(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which of `spans` overlap one of `others`, which are in order."""
    return others[:, 1].searchsorted(spans[:, 0], side="right") < others[:, 0].searchsorted(spans[:, 1])


def _untagged(text: Text) -> TaggedText:
    return TaggedText(text, np.empty((0, 2), dtype=np.int64), np.empty(0), {})
