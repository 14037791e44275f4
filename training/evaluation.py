"""Scores a model on a corpus, through the same pipeline that serves it."""

from collections.abc import Iterable
from typing import Any

from datasets import Dataset
from tqdm.auto import tqdm

from ..configuration.tag_schemes import Span, marks_entities
from ..pipelines.loading import Location, load
from ..pipelines.pipeline_base import UnitPipeline
from .corpora.lm_text import text_lines
from .corpora.reader import Data, load_corpus
from .corpora.sentences import ReadOptions
from .lm_scoring import score_text
from .metrics import EntityMetric


def evaluate(model: Location | UnitPipeline, data: Data, *, read_options: ReadOptions | None = None) -> dict[str, Any]:
    """Score a saved model, or a pipeline from `load`. Of a dataset with several splits, `test` is the default.

    A tagger gets `precision`, `recall` and `f1` (for entities) and `accuracy`, with the first three for each of its
    `labels`. A character LM gets `perplexity` and `bits_per_character` on plain text, and the same by `directions`.
    """
    options = read_options or ReadOptions()
    pipeline = model if isinstance(model, UnitPipeline) else load(model)
    if hasattr(pipeline.model, "decoders"):
        return score_text(pipeline.model, pipeline.tokenizer, text_lines([data], options, "test"))
    if pipeline.task != "token-classification":
        raise ValueError("This model has neither a tagging head nor a decoder, so there is nothing to score.")
    corpus = load_corpus(data, options, "test").dataset
    check_labels_fit(pipeline.model.config.labels, corpus)
    return score_tags(pipeline.tag_words(corpus["tokens"][:]), corpus)


def check_labels_fit(labels: tuple[str, ...], corpus: Dataset) -> None:
    kinds = {True: "entities", False: "plain tags, such as parts of speech"}
    model, data = marks_entities(labels), marks_entities({tag for tags in corpus["tags"][:] for tag in tags})
    if model != data:
        raise ValueError(f"The model's labels are {kinds[model]}, but the data has {kinds[data]}. See --tag-column.")


def score_tags(predictions: Iterable[list[str]], corpus: Dataset) -> dict[str, Any]:
    predictions = tqdm(predictions, "Tagging", len(corpus), leave=False, unit=" sentences", disable=None)
    spans = [[Span(**span) for span in row] for row in corpus["spans"][:]]
    return EntityMetric().compute(predictions=list(predictions), references=corpus["tags"][:], reference_spans=spans)
