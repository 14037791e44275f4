"""Gives each part of a text to the bundled tagger for its script."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import regex

from ..configuration.tag_schemes import as_first, spans_from_tags, tags_from_spans
from ..pipelines.batching import chunked
from ..pipelines.highlighting import TaggedTexts
from ..pipelines.tagged_text import TaggedText
from ..pipelines.tagging_pipeline import TaggingPipeline
from ..pipelines.unit_pipeline import checked_text, is_one_text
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

    def __init__(self, load: Callable[[Path], TaggingPipeline], precision: str) -> None:
        self.precision = precision
        self._load = load
        self._taggers: dict[str, TaggingPipeline] = {}
        self._has_warned = False

    def __call__(self, inputs: Any, *, batch_size: int | None = None, segmentations: Any = None, **options: Any) -> Any:
        preprocess, _, postprocess = TaggingPipeline.split_options(**options)
        single = is_one_text(inputs, preprocess.get("is_split_into_words", False))
        texts, segmentations = ([inputs], [segmentations]) if single else (inputs, segmentations)
        outputs = (
            tagged.entities(**postprocess) for tagged in self.run(texts, segmentations, batch_size, **preprocess)
        )
        return next(outputs) if single else TaggedTexts(outputs) if isinstance(inputs, (list, tuple)) else outputs

    def run(
        self,
        texts: Iterable[Text],
        segmentations: Iterable[Segmentations | None] | None = None,
        batch_size: int | None = None,
        is_split_into_words: bool = False,
    ) -> Iterator[TaggedText]:
        checked = (
            _checked(text, given, is_split_into_words) for text, given in with_segmentations(texts, segmentations)
        )
        for chunk in chunked(checked, _CHARACTERS_SORTED_TOGETHER, lambda text: len(text) + 1):
            self._warn_of_unknown_script(chunk)
            choices = list(map(models_for, chunk))
            results = {
                name: self._tag(
                    name, [text for text, names in zip(chunk, choices, strict=True) if name in names], batch_size
                )
                for name in LANGUAGES
                if any(name in names for names in choices)
            }
            for text, names in zip(chunk, choices, strict=True):
                found = [next(results[name]) for name in names]
                yield _merged(*found) if found[1:] else found[0] if found else _untagged(text)

    def _tag(self, name: str, texts: list[Any], batch_size: int | None) -> Iterator[TaggedText]:
        with _loading:
            if name not in self._taggers:
                logger.info("Tagging %s text with the bundled model %s.", LANGUAGES[name], name)
                self._taggers[name] = self._load(bundled_folder(name))
        tagger = self._taggers[name]
        if not isinstance(texts[0], str):
            return tagger.run(texts, batch_size=batch_size, is_split_into_words=True)
        return tagger.run_layouts(((_part_for(name, tagger.layout(text)), None) for text in texts), batch_size)

    def _warn_of_unknown_script(self, texts: list[Text]) -> None:
        wholes = (text if isinstance(text, str) else " ".join(text) for text in texts if not self._has_warned)
        if found := next(filter(None, (_UNKNOWN.search(whole) for whole in wholes if not whole.isascii())), None):
            self._has_warned = True
            logger.warning("No bundled model knows the script of %r, so such text is left untagged.", found[0][:20])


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

    def has_han(tagged: TaggedText, first: int, stop: int) -> bool:
        return bool(_HAN.search("".join(tagged.text[tagged.spans[first, 0] : tagged.spans[stop - 1, 1]])))

    is_chinese = np.array([has_han(chinese, unit, unit + 1) for unit in range(len(chinese.tags))], dtype=bool)
    entities = [entity for entity in spans_from_tags(chinese.tags) if is_chinese[entity.start : entity.end].any()]
    for entity in entities:
        is_chinese[entity.start : entity.end] = True
    english = _only(english, ~_overlaps(english.spans, chinese.spans[is_chinese]))
    chinese = chinese._replace(tags=tags_from_spans(entities, len(chinese.tags)))
    chinese = _only(chinese, ~_overlaps(chinese.spans, english.spans))
    spans, tags = np.concatenate([english.spans, chinese.spans]), english.tags + chinese.tags
    order = spans[:, 0].argsort()
    scores = np.concatenate([english.scores, chinese.scores])[order]
    return TaggedText(english.text, spans[order], [tags[unit] for unit in order.tolist()], scores)


def _only(tagged: TaggedText, kept: np.ndarray) -> TaggedText:
    """The units that are `kept`. An entity that loses its first units begins at the next."""
    follows_gap = np.append(False, ~kept[:-1])
    tags = [as_first(tagged.tags[unit]) if follows_gap[unit] else tagged.tags[unit] for unit in np.flatnonzero(kept)]
    return tagged._replace(spans=tagged.spans[kept], tags=tags, scores=tagged.scores[kept])


def _overlaps(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which of `spans` overlap one of `others`, which are in order."""
    return others[:, 1].searchsorted(spans[:, 0], side="right") < others[:, 0].searchsorted(spans[:, 1])


def _untagged(text: Text) -> TaggedText:
    return TaggedText(text, np.empty((0, 2), dtype=np.int64), [], np.empty(0))
