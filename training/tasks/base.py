"""What a task gives to the trainer and to `evaluate`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from heapq import nlargest
from typing import Any, ClassVar, NamedTuple

import numpy as np
from datasets import Dataset
from tqdm.auto import tqdm

from ...corpora.reader import corpus_texts
from ...corpora.segmentation_files import SegmentationFiles
from ...tokenization.given_words import Segmentations

Example = dict[str, np.ndarray]


class Mistake(NamedTuple):
    row: int
    """The example's place in the corpus, from 0."""
    context: str
    expected: str
    found: str
    confidence: float
    """The probability that the model gave to what it found."""


class Task(ABC):
    """Training and scoring both read a corpus as the pipeline reads text: a long row is several windows."""

    name: ClassVar[str]
    pipeline_task: ClassVar[str]
    word_aligned_model: ClassVar[Any]
    word_aligned_epochs: ClassVar[int]
    label_field: ClassVar[str] = "labels"
    training_options: ClassVar[dict[str, Any]] = {}
    """Passed to the model in each training step."""

    @abstractmethod
    def config_options(self, corpus: Dataset) -> dict[str, Any]:
        """What a new model has to know of its training data, such as the labels."""

    @abstractmethod
    def check_fit(self, config: Any, corpus: Dataset) -> None:
        """Refuse data on which the model's score would mean nothing."""

    @abstractmethod
    def labelled(self, windows: list[Any], corpus: Dataset, config: Any) -> list[Example]:
        """The model's inputs for each window, with what it has to learn."""

    @abstractmethod
    def main_score(self, config: Any) -> str:
        """The score that chooses the best checkpoint."""

    def encode(self, corpus: Dataset, tokenizer: Any, given: SegmentationFiles | None = None) -> Iterator[Any]:
        texts = corpus_texts(corpus)
        return self._encode(tokenizer, texts, None if given is None else list(map(given.find, texts)))

    def score(self, pipeline: Any, windows: Iterable[Any], corpus: Dataset, errors: int = 0) -> dict[str, Any]:
        """With `errors`, the scores include that many mistakes, those of which the model was surest first."""
        results = tqdm(pipeline.results(windows), "Scoring", len(corpus), leave=False, disable=None)
        if not errors:
            return self._score(pipeline, results, corpus)
        kept = list(results)
        worst = nlargest(errors, self._mistakes(pipeline, kept, corpus), key=lambda mistake: mistake.confidence)
        return {**self._score(pipeline, kept, corpus), "errors": [mistake._asdict() for mistake in worst]}

    def raw_scores(self, pipeline: Any, corpus: Dataset, given: SegmentationFiles | None) -> dict[str, float]:
        """Further scores on the corpus as raw text, for a task that `score` reads in another form."""
        return {}

    @abstractmethod
    def _mistakes(self, pipeline: Any, results: list[Any], corpus: Dataset) -> Iterator[Mistake]: ...

    @abstractmethod
    def _encode(self, tokenizer: Any, texts: list[Any], segmentations: list[Segmentations] | None) -> Iterator[Any]: ...

    @abstractmethod
    def _score(self, pipeline: Any, results: Iterable[Any], corpus: Dataset) -> dict[str, Any]: ...
