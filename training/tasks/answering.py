"""Extractive question answering."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from datasets import Dataset

from ...corpora.questions import NOT_FOUND
from ...evaluation.metrics import AnswerMetric, is_exact_match
from ...inference.loading import BertWordAlignedForQuestionAnswering
from ...pipelines.answering_pipeline import encode_questions
from ...pipelines.passages import Passage, by_input
from ...tokenization.given_words import Segmentations
from .base import Example, Mistake, Task

logger = logging.getLogger(__name__)

_NO_ANSWER = (0, 0)


class Answering(Task):
    name = "qa"
    pipeline_task = "question-answering"
    word_aligned_model = BertWordAlignedForQuestionAnswering
    word_aligned_epochs = 2
    label_field = "start_positions"

    def config_options(self, corpus: Dataset) -> dict[str, Any]:
        return {"has_unanswerable": not all(answers["text"] for answers in corpus["answers"][:])}

    def check_fit(self, config: Any, corpus: Dataset) -> None:
        if not any(answers["text"] for answers in corpus["answers"][:]):
            raise ValueError("No question in the data has an answer, as in a test set that withholds them.")

    def labelled(self, windows: list[Passage], corpus: Dataset, config: Any) -> list[Example]:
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

    def _encode(self, tokenizer: Any, texts: list[Any], segmentations: list[Segmentations] | None) -> Iterator[Any]:
        return encode_questions(tokenizer, texts, segmentations)

    def _score(self, pipeline: Any, results: Iterable[Any], corpus: Dataset) -> dict[str, Any]:
        return AnswerMetric().compute(
            predictions=[pipeline.postprocess(result)["answer"] for result in results],
            references=[answers["text"] for answers in corpus["answers"][:]],
        )

    def _mistakes(self, pipeline: Any, results: list[Any], corpus: Dataset) -> Iterator[Mistake]:
        for row, (result, answers) in enumerate(zip(results, corpus["answers"][:], strict=True)):
            if not is_exact_match((found := pipeline.postprocess(result))["answer"], answers["text"]):
                question, expected = result.passages[0].texts[0], " / ".join(dict.fromkeys(answers["text"]))
                yield Mistake(row, question, expected, found["answer"], found["score"])


def _answer_tokens(passage: Passage, answers: list[tuple[int, int]]) -> tuple[int, int]:
    starts, ends = passage.spans.T
    context = np.flatnonzero(starts >= 0)
    for start, end in answers:
        covered = np.flatnonzero((starts < end) & (ends > start))
        if len(covered) and starts[context[0]] <= start and end <= ends[context[-1]]:
            return int(covered[0]), int(covered[-1])
    return _NO_ANSWER
