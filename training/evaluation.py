"""Scores a model on a corpus, through the same pipeline that serves it."""

from typing import Any

from tqdm.auto import tqdm

from ..pipelines.loading import Location, load
from ..pipelines.tagging_pipeline import TaggingPipeline
from .corpus import Data, read_corpus
from .metrics import EntityMetric


def evaluate(model: Location | TaggingPipeline, data: Data) -> dict[str, Any]:
    """Precision, recall and F1 (or accuracy alone, for plain tags), with the same for each of the `labels`."""
    corpus = read_corpus(data).to_dict()
    tagger = model if isinstance(model, TaggingPipeline) else load(model)
    sentences = corpus["tokens"]
    tagged = tqdm(tagger.tag_words(sentences), "Tagging", len(sentences), leave=False, unit=" sentences", disable=None)
    return EntityMetric().compute(predictions=list(tagged), references=corpus["tags"])
