"""Tagging: entities, chunks or parts of speech."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, ClassVar

import numpy as np
from datasets import Dataset

from ...configuration.saved_format import IGNORED_LABEL
from ...configuration.tag_schemes import OUTSIDE, Span, bio_labels, marks_entities, split_tag
from ...pipelines.loading import BertWordAlignedForTokenClassification
from ...pipelines.windows import EncodedWindow, encode_windows
from ...tokenization.given_words import Segmentations
from ..metrics import EntityMetric, scored_spans
from .base import Example, Mistake, Task

_CONTEXT_TOKENS = 8


class Tagging(Task):
    name = "tagging"
    pipeline_task = "token-classification"
    word_aligned_model = BertWordAlignedForTokenClassification
    word_aligned_epochs = 3
    training_options: ClassVar = {"loss_only": True}

    def config_options(self, corpus: Dataset) -> dict[str, Any]:
        return {"id2label": dict(enumerate(label_set(corpus)))}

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

    def _encode(self, tokenizer: Any, texts: list[Any], segmentations: list[Segmentations] | None) -> Iterator[Any]:
        return encode_windows(tokenizer, (list(tokens) for (tokens,) in texts), segmentations, pre_split=True)

    def _score(self, pipeline: Any, results: Iterable[Any], corpus: Dataset) -> dict[str, Any]:
        return EntityMetric().compute(
            predictions=list(map(pipeline.word_tags, results)),
            references=corpus["tags"][:],
            reference_spans=[[Span(**span) for span in row] for row in corpus["spans"][:]],
        )

    def _mistakes(self, pipeline: Any, results: list[Any], corpus: Dataset) -> Iterator[Mistake]:
        """One for each stretch of words on which entities that overlap one another are wrong or missing."""
        has_entities = marks_entities(pipeline.model.config.labels)
        join = ("" if pipeline.tokenizer.unit == "character" else " ").join
        for row, (result, tags) in enumerate(zip(results, corpus["tags"][:], strict=True)):
            words = result.text
            expected, found = (scored_spans(each, has_entities) for each in (tags, pipeline.word_tags(result)))
            for start, end in _stretches(expected ^ found):
                sides = (
                    ", ".join(f"{join(words[a:b])} ({label})" for a, b, label in sorted(side) if start <= a < end)
                    for side in (expected, found)
                )
                chances = result.values[(start <= result.spans[:, 0]) & (result.spans[:, 0] < end), 1]
                context = join(words[max(start - _CONTEXT_TOKENS, 0) : end + _CONTEXT_TOKENS])
                yield Mistake(row, context, next(sides), next(sides), float(chances.min(initial=1)))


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
