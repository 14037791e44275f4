"""Scores for tag sequences, as an `evaluate` metric that needs no download."""

from collections import Counter
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import datasets
import evaluate

from ..configuration.tag_schemes import Span, marks_entities, spans_from_tags


class EntityMetric(evaluate.Metric):
    """Entity precision, recall and F1, overall and for each type, and the accuracy of the tags.

    Tags that mark no entities, such as parts of speech, count as one span for each word.

    Example:
        >>> EntityMetric().compute(predictions=[["B-LOC", "O"]], references=[["B-LOC", "B-PER"]])["recall"]
        0.5
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"keep_in_memory": True, "experiment_id": uuid4().hex, **kwargs})

    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.List(datasets.Value("string"))
        return evaluate.MetricInfo(
            description="Entity precision, recall and F1, as conlleval counts them.",
            citation="",
            features=datasets.Features({"predictions": tags, "references": tags}),
        )

    def _compute(
        self,
        predictions: Sequence[Sequence[str]],
        references: Sequence[Sequence[str]],
        reference_spans: Sequence[Sequence[Span]] | None = None,
    ) -> dict[str, Any]:
        """`reference_spans` stand in for the references' entities, where tags cannot hold them all."""
        predictions, references = list(predictions), list(references)
        has_entities = marks_entities({tag for tags in references for tag in tags})
        found: Counter[str] = Counter()
        expected: Counter[str] = Counter()
        correct: Counter[str] = Counter()
        right_tags = 0
        for row, (predicted, reference) in enumerate(zip(predictions, references, strict=True)):
            if len(predicted) != len(reference):
                raise ValueError(f"Sentence {row} has {len(predicted)} predicted tags for {len(reference)} words.")
            right_tags += sum(map(str.__eq__, predicted, reference))
            guessed = _spans(predicted, has_entities)
            gold = set(reference_spans[row]) if reference_spans and has_entities else _spans(reference, has_entities)
            for counter, spans in ((found, guessed), (expected, gold), (correct, guessed & gold)):
                counter.update(span.label for span in spans)
        return {
            **(_scores(correct.total(), found.total(), expected.total()) if has_entities else {}),
            "accuracy": right_tags / max(sum(map(len, references)), 1),
            "labels": {
                label: _scores(correct[label], found[label], expected[label]) for label in sorted(found | expected)
            },
        }


def _spans(tags: Sequence[str], has_entities: bool) -> set[Span]:
    return set(spans_from_tags(tags)) if has_entities else {Span(word, word + 1, tag) for word, tag in enumerate(tags)}


def _scores(correct: int, found: int, expected: int) -> dict[str, float]:
    return {
        "precision": correct / max(found, 1),
        "recall": correct / max(expected, 1),
        "f1": 2 * correct / max(found + expected, 1),
        "support": expected,
    }
