"""Classification of texts and of pairs."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from datasets import Dataset

from ...evaluation.metrics import ClassMetric
from ...inference.loading import BertWordAlignedForSequenceClassification
from ...pipelines.passages import Passage, by_input, encode_passages
from ...tokenization.given_words import Segmentations
from .base import Example, Mistake, Task


class Classification(Task):
    name = "classification"
    pipeline_task = "text-classification"
    word_aligned_model = BertWordAlignedForSequenceClassification
    word_aligned_epochs = 2

    def config_options(self, corpus: Dataset) -> dict[str, Any]:
        labels = set(corpus["label"][:])
        if len(labels) < 2:
            raise ValueError("The training data has only one class. `charword inspect` shows how it is read.")
        # Numbers keep their order, so that a class numbered from 0 has that id.
        ordered = sorted(labels, key=lambda label: (len(label) if label.isdecimal() else np.inf, label))
        return {
            "id2label": dict(enumerate(ordered)),
            "problem_type": "single_label_classification",
            "reads_pairs": "text_pair" in corpus.column_names,
        }

    def check_fit(self, config: Any, corpus: Dataset) -> None:
        kinds, has_pairs = {True: "pairs of texts", False: "single texts"}, "text_pair" in corpus.column_names
        if config.reads_pairs not in (None, has_pairs):
            raise ValueError(f"The model is for {kinds[not has_pairs]}, but the data has {kinds[has_pairs]}.")
        if (labels := set(corpus["label"][:])).isdisjoint(config.labels):
            known, found = (", ".join(sorted(each)[:10]) for each in (config.labels, labels))
            raise ValueError(f"The model's classes are {known}, but the data's are {found}. See --label-names.")

    def labelled(self, windows: list[Passage], corpus: Dataset, config: Any) -> list[Example]:
        """Every passage of a long text has that text's class."""
        return [
            {**passage.inputs, "labels": np.array(config.label2id[label])}
            for passages, label in zip(by_input(windows), corpus["label"][:], strict=True)
            for passage in passages
        ]

    def main_score(self, config: Any) -> str:
        return "accuracy"

    def _encode(self, tokenizer: Any, texts: list[Any], segmentations: list[Segmentations] | None) -> Iterator[Any]:
        return encode_passages(tokenizer, texts, segmentations)

    def _score(self, pipeline: Any, results: Iterable[Any], corpus: Dataset) -> dict[str, Any]:
        predictions = [pipeline.postprocess(result)["label"] for result in results]
        return ClassMetric().compute(predictions=predictions, references=corpus["label"][:])

    def _mistakes(self, pipeline: Any, results: list[Any], corpus: Dataset) -> Iterator[Mistake]:
        for row, (result, label) in enumerate(zip(results, corpus["label"][:], strict=True)):
            if (found := pipeline.postprocess(result))["label"] != label:
                yield Mistake(row, " / ".join(result.passages[0].texts), label, found["label"], found["score"])
