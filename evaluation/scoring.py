"""Scores a model on a corpus, through the same pipeline that serves it."""

import logging
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from heapq import nlargest
from typing import Any

import numpy as np

from ..corpora.lm_text import text_lines
from ..corpora.reader import Data, load_corpus
from ..corpora.reading import ReadOptions
from ..corpora.segmentation_files import Files, SegmentationFiles
from ..corpora.splits import without_rows_of
from ..corpora.type_maps import TypeMap, corpus_types, type_list
from ..inference.loading import Location, load
from ..pipelines.pipeline_base import BatchedPipeline
from .bootstrap import interval, resampled_gains
from .lm_scoring import score_text
from .scorers import SCORERS, raw_f1

logger = logging.getLogger(__name__)

Model = Location | BatchedPipeline


def evaluate(
    model: Model | Sequence[Model] | Mapping[str, Model],
    data: Data,
    *,
    read_options: ReadOptions | None = None,
    exclude: Data | None = None,
    segmentations: Files | None = None,
    errors: int = 0,
) -> dict[str, Any]:
    """Score a saved model, or a pipeline from `load`. Of a dataset with several splits, `test` is the default.

    The scores are those of `EntityMetric`, `ClassMetric` or `AnswerMetric`. Entities also get `raw_f1`, for which the
    tokens are joined as people write them and tagged as any text is. Nested entities count in every layer, and
    `outer_f1` is of the outer one. A character LM gets `perplexity` and `bits_per_character` on plain text, and the
    same by `directions`.

    A list of models, or a mapping from their names, gives `models`: each one's scores, with its `model` and
    `examples_per_second`. After the first, each has the `difference` of its main score from the first's, and the 95%
    `interval` of that, from a paired bootstrap over the examples.

    Args:
        exclude: A corpus, such as the training set, whose texts are left out of the score.
        segmentations: Files with the texts' words, from segmenters that ran elsewhere.
        errors: Adds `errors`, that many mistakes, those of which the model was surest first. Each has `row`, `context`,
            `expected`, `found` and `confidence`.
    """
    score = partial(_score, data, read_options or ReadOptions(), exclude, segmentations, errors)
    if isinstance(model, (str, os.PathLike, BatchedPipeline)):
        return score(model)[0]
    named = model.items() if isinstance(model, Mapping) else ((_name(each), each) for each in model)
    results, baseline = [], None
    for name, each in named:
        scores, shares, speed = score(each)
        if shares is None:
            raise ValueError(f"{name} is a language model, and those are scored one at a time.")
        results.append({"model": name, **scores, "examples_per_second": speed})
        if baseline is None:
            baseline = shares
        else:
            difference = main_score(scores) - main_score(results[0])
            results[-1] |= {"difference": difference, "interval": interval(resampled_gains(shares, baseline))}
    return {"models": results}


def main_score(scores: Mapping[str, Any]) -> float:
    return scores["f1" if "f1" in scores else "accuracy"]


def _name(model: Model) -> str:
    return model.tokenizer.name_or_path if isinstance(model, BatchedPipeline) else os.fspath(model)


def _score(
    data: Data, options: ReadOptions, exclude: Data | None, segmentations: Files | None, errors: int, model: Model
) -> tuple[dict[str, Any], np.ndarray | None, float]:
    """The scores, each row's share of the main one as [1, rows, 2], and the examples done in a second."""
    pipeline = model if isinstance(model, BatchedPipeline) else load(model)
    if hasattr(pipeline.model, "decoders"):
        if exclude is not None or segmentations or errors or options.map:
            raise ValueError(
                "A language model is scored on plain text, without --exclude, --errors, --map or --segmentations."
            )
        return score_text(pipeline.model, pipeline.tokenizer, text_lines(data, options, "test")), None, 0
    if pipeline.task not in SCORERS:
        raise ValueError("This model has neither a task's head nor a decoder, so there is nothing to score.")

    types, config = TypeMap(options.map), pipeline.model.config
    scorer = SCORERS[pipeline.task](types.for_model())
    corpus, _, _, written_types = load_corpus(data, options, "test", scorer.name)
    types.check(written_types | scorer.own_types(config))
    if exclude is not None:
        seen = load_corpus(exclude, replace(options, map=None), "train", scorer.name).dataset
        size, corpus = len(corpus), without_rows_of(corpus, seen)
        logger.info("%d of %d examples stand in the excluded corpus, and are not scored.", size - len(corpus), size)
        if not len(corpus):
            raise ValueError("Every example is excluded, so there is nothing to score.")
    scorer.check_fit(config, corpus)
    if unknown := corpus_types(corpus) - scorer.model_types(config):
        logger.warning("The model never finds the data's %s. --map renames or drops types.", type_list(unknown))
    given = SegmentationFiles(segmentations) if segmentations else None
    # The first call packs weights and loads dictionaries, which is no part of a model's speed.
    scorer.compare(pipeline, scorer.encode(first := corpus.take(1), pipeline.tokenizer, given), first)
    start = time.perf_counter()
    scores, mistakes, shares = scorer.compare(pipeline, scorer.encode(corpus, pipeline.tokenizer, given), corpus)
    speed = len(corpus) / (time.perf_counter() - start)
    if errors:
        scores["errors"] = [each._asdict() for each in nlargest(errors, mistakes, lambda each: each.confidence)]
    if scorer.name == "tagging" and "f1" in scores:
        scores["raw_f1"] = raw_f1(pipeline, corpus, scorer.types, given)
    return scores, np.array([list(shares)], dtype=float), speed
