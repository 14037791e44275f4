"""What differs between tagging, classification and question answering in training."""

import logging
from abc import abstractmethod
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import Any, ClassVar

import numpy as np
from datasets import Dataset

from ..configuration.documents import Span, in_layers
from ..configuration.saved_format import IGNORED_LABEL
from ..configuration.tag_schemes import OUTSIDE, bio_labels, marks_entities, split_tag, tags_from_spans
from ..corpora.questions import NOT_FOUND
from ..corpora.tagged import corpus_entities, corpus_tags
from ..evaluation.scorers import AnswerScorer, ClassScorer, Scorer, TagScorer
from ..inference import loading
from ..pipelines.passages import by_input
from ..pipelines.windows import EncodedWindow
from .reading_options import reading_options

logger = logging.getLogger(__name__)

Example = dict[str, np.ndarray]

_NO_ANSWER = (0, 0)


class Task(Scorer):
    """A scorer that also labels the windows that it encodes."""

    word_aligned_model: ClassVar[Any]
    word_aligned_epochs: ClassVar[int] = 2
    label_field: ClassVar[str] = "labels"
    training_options: ClassVar[dict[str, Any]] = {}
    """Passed to the model in each training step."""

    @abstractmethod
    def config_options(self, corpus: Dataset) -> dict[str, Any]:
        """What a new model has to know of its training data, such as the labels."""

    @abstractmethod
    def labelled(self, windows: list[Any], corpus: Dataset, config: Any) -> list[Example]:
        """The model's inputs for each window, with what it has to learn."""

    @abstractmethod
    def main_score(self, config: Any) -> str:
        """The score that chooses the best checkpoint."""


class Tagging(TagScorer, Task):
    word_aligned_model = loading.BertWordAlignedForTokenClassification
    word_aligned_epochs = 3
    training_options: ClassVar = {"loss_only": True}

    def config_options(self, corpus: Dataset) -> dict[str, Any]:
        depth = _depth(corpus_entities(corpus))
        nested = {"head": "nested", "span_layers": depth} if depth > 1 else {}
        return {"id2label": dict(enumerate(label_set(corpus))), **nested, **reading_options(corpus)}

    def labelled(self, windows: list[EncodedWindow], corpus: Dataset, config: Any) -> list[Example]:
        """`labels` are on the first token of each word, and have a column for each layer if the head is nested."""
        label_ids = {label: index for index, label in enumerate(config.labels)}
        sentences, examples = _layers_of_tags(corpus, config.span_layers if config.head == "nested" else 1), []
        for encoded in windows:
            if encoded.window.start == 0:
                tags = np.array([[label_ids[tag] for tag in layer] for layer in next(sentences)], dtype=np.int32).T
            labels = np.full((encoded.num_tokens, tags.shape[1]), IGNORED_LABEL, dtype=np.int32)
            labels[encoded.tokens] = tags[encoded.spans[:, 0]]
            examples.append({**encoded.inputs, "labels": labels if tags.shape[1] > 1 else labels[:, 0]})
        return examples

    def main_score(self, config: Any) -> str:
        return "f1" if marks_entities(config.labels) else "accuracy"


class Classification(ClassScorer, Task):
    word_aligned_model = loading.BertWordAlignedForSequenceClassification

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

    def labelled(self, windows: list[EncodedWindow], corpus: Dataset, config: Any) -> list[Example]:
        """Every passage of a long text has that text's class."""
        return [
            {**passage.inputs, "labels": np.array(config.label2id[label])}
            for passages, label in zip(by_input(windows), corpus["label"][:], strict=True)
            for passage in passages
        ]

    def main_score(self, config: Any) -> str:
        return "accuracy"


class Answering(AnswerScorer, Task):
    word_aligned_model = loading.BertWordAlignedForQuestionAnswering
    label_field = "start_positions"

    def config_options(self, corpus: Dataset) -> dict[str, Any]:
        return {"has_unanswerable": not all(answers["text"] for answers in corpus["answers"][:])}

    def labelled(self, windows: list[EncodedWindow], corpus: Dataset, config: Any) -> list[Example]:
        """Each passage learns the first answer that it holds whole, or else that it has none."""
        examples, left_out = [], 0
        for passages, answers in zip(by_input(windows), corpus["answers"][:], strict=True):
            located = zip(answers["text"], answers["answer_start"], strict=True)
            spans = [(start, start + len(text)) for text, start in located if start != NOT_FOUND]
            edges = [_answer_tokens(passage, spans) for passage in passages]
            if answers["text"] and set(edges) == {_NO_ANSWER}:
                left_out += 1
                continue
            examples += [
                {**passage.inputs, "start_positions": np.array(first), "end_positions": np.array(last)}
                for passage, (first, last) in zip(passages, edges, strict=True)
            ]
        if left_out == len(corpus):
            raise ValueError("No answer of the training data is in its context. `charword inspect` lists them.")
        if left_out:
            logger.info("%d questions are left out of training: no passage of their context holds an answer.", left_out)
        return examples

    def main_score(self, config: Any) -> str:
        return "f1"


TASKS: dict[str, Task] = {task.name: task for task in (Tagging(), Classification(), Answering())}


def label_set(corpus: Dataset) -> list[str]:
    if (tags := corpus_tags(corpus)) == {OUTSIDE}:
        raise ValueError("The training data has no entities. `charword inspect` shows how it is read.")
    return bio_labels(name for prefix, name in map(split_tag, tags) if prefix) if marks_entities(tags) else sorted(tags)


def _depth(entities: list[list[Span]]) -> int:
    return max(len(list(in_layers(spans))) for spans in entities)


def _layers_of_tags(corpus: Dataset, most: int) -> Iterator[list[list[str]]]:
    """Each row's tags, from the outer layer in. A corpus says nothing of the layers beyond its own depth."""
    entities = corpus_entities(corpus) if most > 1 else [[]] * len(corpus)
    depth = max(min(most, _depth(entities)), 1)
    for tags, spans in zip(corpus["tags"][:], entities, strict=True):
        inner = islice(chain(in_layers(spans), repeat([])), 1, depth)
        yield [tags, *(tags_from_spans(layer, len(tags)) for layer in inner)]


def _answer_tokens(passage: EncodedWindow, answers: list[tuple[int, int]]) -> tuple[int, int]:
    starts, ends = passage.spans.T
    for start, end in answers:
        covered = np.flatnonzero((starts < end) & (ends > start))
        if len(covered) and starts[0] <= start and end <= ends[-1]:
            return int(passage.tokens[covered[0]]), int(passage.last_tokens[covered[-1]])
    return _NO_ANSWER
