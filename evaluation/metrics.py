"""Scores for tags, classes and answers, as `evaluate` metrics that need no download."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import starmap
from statistics import fmean
from typing import Any, ClassVar
from uuid import uuid4

import datasets
import evaluate
import regex

from ..configuration.documents import Document, Span
from ..configuration.tag_schemes import marks_entities
from ..corpora.tags import tagged_document

Tags = Sequence[Sequence[str]]

_STRING = datasets.Value("string")
_ANSWER_TOKEN = regex.compile(r"\p{Han}|[^\s\p{Han}]+")
_PUNCTUATION = regex.compile(r"[\p{P}$+<=>^`|~]")
_ARTICLES = ("a", "an", "the")


class _LocalMetric(evaluate.Metric):
    prediction: ClassVar[Any] = _STRING
    reference: ClassVar[Any] = _STRING

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"keep_in_memory": True, "experiment_id": uuid4().hex, **kwargs})

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features({"predictions": self.prediction, "references": self.reference})
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)


class EntityMetric(_LocalMetric):
    """Entity precision, recall and F1, overall and for each type, and the accuracy of the tags.

    Tags that mark no entities, such as parts of speech, count as one span for each word.

    Example:
        >>> EntityMetric().compute(predictions=[["B-LOC", "O"]], references=[["B-LOC", "B-PER"]])["recall"]
        0.5
    """

    prediction = reference = datasets.List(_STRING)

    def _compute(
        self, predictions: Tags, references: Tags, reference_spans: Sequence[Sequence[Span]] | None = None
    ) -> dict[str, Any]:
        """`reference_spans` stand in for the references' entities, where tags cannot hold them all."""
        predictions, references = list(predictions), list(references)
        has_entities = _mark_entities(references)
        found, expected = (
            [tagged_document(tags, tags, has_entities) for tags in side] for side in (predictions, references)
        )
        if reference_spans and has_entities:
            expected = [each._replace(spans=spans) for each, spans in zip(expected, reference_spans, strict=True)]
        return with_accuracy(span_scores(found, expected), predictions, references)


class ClassMetric(_LocalMetric):
    """Accuracy, and each class's precision, recall and F1, whose mean over the classes is `macro_f1`.

    Example:
        >>> ClassMetric().compute(predictions=["good", "good"], references=["good", "bad"])["accuracy"]
        0.5
    """

    def _compute(self, predictions: Sequence[str], references: Sequence[str]) -> dict[str, Any]:
        correct = Counter(guess for guess, gold in zip(predictions, references, strict=True) if guess == gold)
        labels = _by_label(correct, Counter(predictions), Counter(references))
        return {
            "accuracy": correct.total() / len(references),
            "macro_f1": fmean(scores["f1"] for scores in labels.values()),
            "support": len(references),
            "labels": labels,
        }


class AnswerMetric(_LocalMetric):
    """SQuAD's `exact_match` and `f1` against the best of a question's answers, with each Han character as a word.

    Case, punctuation and English articles do not count. A question without answers expects `""`.

    Example:
        >>> AnswerMetric().compute(predictions=["北京"], references=[["北京市。", "首都"]])["f1"]
        0.8
    """

    reference = datasets.List(_STRING)

    def _compute(self, predictions: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, Any]:
        pairs = list(zip(predictions, references, strict=True))
        exact, overlap = (fmean(starmap(score, pairs)) for score in (is_exact_match, answer_f1))
        return {"exact_match": exact, "f1": overlap, "support": len(references)}


def answer_f1(prediction: str, answers: Sequence[str]) -> float:
    guess, golds = _answer_tokens(prediction), [_answer_tokens(answer) for answer in answers or [""]]
    shared = (((Counter(guess) & Counter(gold)).total(), len(guess), len(gold)) for gold in golds)
    return float(guess in golds or max(_scores(*counts)["f1"] for counts in shared))


def is_exact_match(prediction: str, answers: Sequence[str]) -> bool:
    return _answer_tokens(prediction) in map(_answer_tokens, answers or [""])


def _answer_tokens(answer: str) -> list[str]:
    tokens = _ANSWER_TOKEN.findall(_PUNCTUATION.sub("", answer.lower()))
    return tokens if regex.search(r"\p{Han}", answer) else [token for token in tokens if token not in _ARTICLES]


def span_scores(predictions: Iterable[Document], references: Iterable[Document]) -> dict[str, Any]:
    """Overall and in `labels`. A span is right if its start, its end and its label are."""
    found, expected, correct = Counter[str](), Counter[str](), Counter[str]()
    for prediction, reference in zip(predictions, references, strict=True):
        guessed, gold = set(prediction.spans), set(reference.spans)
        for counter, spans in ((found, guessed), (expected, gold), (correct, guessed & gold)):
            counter.update(span.label for span in spans)
    return {**_scores(correct.total(), found.total(), expected.total()), "labels": _by_label(correct, found, expected)}


def with_accuracy(scores: dict[str, Any], predictions: Tags, references: Tags) -> dict[str, Any]:
    """`span_scores` with the share of tags that are right, which for plain tags replaces the overall scores."""
    right = 0
    for row, (predicted, reference) in enumerate(zip(predictions, references, strict=True)):
        if len(predicted) != len(reference):
            raise ValueError(f"Sentence {row} has {len(predicted)} predicted tags for {len(reference)} words.")
        right += sum(map(str.__eq__, predicted, reference))
    overall = {name: value for name, value in scores.items() if name != "labels"} if _mark_entities(references) else {}
    return {**overall, "accuracy": right / max(sum(map(len, references)), 1), "labels": scores["labels"]}


def _mark_entities(sentences: Tags) -> bool:
    return marks_entities({tag for tags in sentences for tag in tags})


def _by_label(correct: Counter[str], found: Counter[str], expected: Counter[str]) -> dict[str, dict[str, float]]:
    return {label: _scores(correct[label], found[label], expected[label]) for label in sorted(found | expected)}


def _scores(correct: int, found: int, expected: int) -> dict[str, float]:
    return {
        "precision": correct / max(found, 1),
        "recall": correct / max(expected, 1),
        "f1": 2 * correct / max(found + expected, 1),
        "support": expected,
    }
