"""Tagging: entities, chunks or parts of speech."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, ClassVar

import numpy as np
from datasets import Dataset

from ...configuration.documents import Span
from ...configuration.saved_format import IGNORED_LABEL
from ...configuration.tag_schemes import OUTSIDE, bio_labels, marks_entities, split_tag
from ...corpora.segmentation_files import SegmentationFiles
from ...corpora.typed_text import TypedText, typed_texts
from ...evaluation.metrics import EntityMetric, scored_spans, span_scores
from ...inference.loading import BertWordAlignedForTokenClassification
from ...pipelines.windows import EncodedWindow, encode_windows
from ...tokenization.given_words import Segmentations
from ..reading_options import reading_options
from .base import Example, Mistake, Task

_CONTEXT_TOKENS = 8


class Tagging(Task):
    name = "tagging"
    pipeline_task = "token-classification"
    word_aligned_model = BertWordAlignedForTokenClassification
    word_aligned_epochs = 3
    training_options: ClassVar = {"loss_only": True}

    def config_options(self, corpus: Dataset) -> dict[str, Any]:
        return {"id2label": dict(enumerate(label_set(corpus))), **reading_options(corpus)}

    def check_fit(self, config: Any, corpus: Dataset) -> None:
        kinds = {True: "entities", False: "plain tags, such as parts of speech"}
        model, data = marks_entities(config.labels), marks_entities(_tags(corpus))
        if model != data:
            raise ValueError(
                f"The model's labels are {kinds[model]}, but the data has {kinds[data]}. See --tag-column."
            )

    def labelled(self, windows: list[EncodedWindow], corpus: Dataset, config: Any) -> list[Example]:
        """`labels` are on the first token of each word."""
        label_ids = {label: index for index, label in enumerate(config.labels)}
        sentence_tags = iter(corpus["tags"][:])
        examples = []
        for encoded in windows:
            if encoded.window.start == 0:
                tags = np.array([label_ids[tag] for tag in next(sentence_tags)], dtype=np.int32)
            token_labels = np.full(encoded.num_tokens, IGNORED_LABEL, dtype=np.int32)
            token_labels[encoded.tokens] = tags[encoded.spans[:, 0]]
            examples.append({**encoded.inputs, "labels": token_labels})
        return examples

    def main_score(self, config: Any) -> str:
        return "f1" if marks_entities(config.labels) else "accuracy"

    def raw_scores(self, pipeline: Any, corpus: Dataset, given: SegmentationFiles | None) -> dict[str, float]:
        return {"raw_f1": raw_f1(pipeline, list(typed_texts(corpus)), given)} if marks_entities(_tags(corpus)) else {}

    def _encode(self, tokenizer: Any, texts: list[Any], segmentations: list[Segmentations] | None) -> Iterator[Any]:
        return encode_windows(tokenizer, (list(tokens) for (tokens,) in texts), segmentations, pre_split=True)

    def _score(self, pipeline: Any, results: Iterable[Any], corpus: Dataset) -> dict[str, Any]:
        return EntityMetric().compute(
            predictions=[pipeline.tagged(result).word_tags() for result in results],
            references=corpus["tags"][:],
            reference_spans=[[Span(**span) for span in row] for row in corpus["spans"][:]],
        )

    def _mistakes(self, pipeline: Any, results: list[Any], corpus: Dataset) -> Iterator[Mistake]:
        """One for each stretch of words on which entities that overlap one another are wrong or missing."""
        has_entities = marks_entities(pipeline.model.config.labels)
        join = ("" if pipeline.tokenizer.unit == "character" else " ").join
        for row, (result, tags) in enumerate(zip(results, corpus["tags"][:], strict=True)):
            words, tagged = result.text, pipeline.tagged(result)
            expected, found = (sorted(scored_spans(each, has_entities)) for each in (tags, tagged.word_tags()))
            unit_words = tagged.spans[:, 0].tolist()
            for start, end in _stretches({*expected} ^ {*found}):
                sides = (
                    ", ".join(f"{join(words[a:b])} ({label})" for a, b, label in _starting_in(side, start, end))
                    for side in (expected, found)
                )
                chances = tagged.scores[bisect_left(unit_words, start) : bisect_left(unit_words, end)]
                context = join(words[max(start - _CONTEXT_TOKENS, 0) : end + _CONTEXT_TOKENS])
                yield Mistake(row, context, next(sides), next(sides), float(chances.min(initial=1)))


def raw_f1(tagger: Any, texts: list[TypedText], given: SegmentationFiles | None = None) -> float:
    """Through the call that users make. An entity is right if its type and both its character offsets are."""
    segmentations = given and [given.find([text]) for text, _ in texts]
    found = (
        {Span(entity["start"], entity["end"], entity["entity_group"]) for entity in entities}
        for entities in tagger((text for text, _ in texts), segmentations=segmentations)
    )
    return span_scores(zip(found, (set(spans) for _, spans in texts), strict=True))["f1"]


def _starting_in(spans: list[Span], start: int, end: int) -> list[Span]:
    """`spans` are in order."""
    return spans[bisect_left(spans, (start,)) : bisect_left(spans, (end,))]


def _stretches(spans: set[Span]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end, _ in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def label_set(corpus: Dataset) -> list[str]:
    if (tags := _tags(corpus)) == {OUTSIDE}:
        raise ValueError("The training data has no entities. `charword inspect` shows how it is read.")
    return bio_labels(name for prefix, name in map(split_tag, tags) if prefix) if marks_entities(tags) else sorted(tags)


def _tags(corpus: Dataset) -> set[str]:
    return set(chain.from_iterable(corpus["tags"][:]))
