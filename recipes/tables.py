"""Scores the predictions of finished runs, and writes the tables."""

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev

import numpy as np
from runs import main_score, test_tags
from stages import Result, Workshop

import charword
import corpora
from charword.configuration.documents import Span
from charword.configuration.tag_schemes import spans_from_tags
from charword.evaluation import bootstrap


def scores(shop: Workshop, corpus: str, stages: Sequence[str]) -> tuple[list[float], list[float]]:
    """Each run's score on dev, and on test."""
    test = corpora.splits(shop, corpus).test
    gold = {"references": test["tags"][:], "reference_spans": [[Span(**s) for s in row] for row in test["spans"][:]]}
    results = (charword.EntityMetric().compute(predictions=test_tags(shop, stage), **gold) for stage in stages)
    return [shop.result(stage)["dev"] for stage in stages], list(map(main_score, results))


def entity_counts(shop: Workshop, corpus: str, stages: Sequence[str]) -> np.ndarray:
    """[runs, test sentences, 2]: twice the entities that are right, and those found plus those expected."""
    gold = [{Span(**span) for span in row} for row in corpora.splits(shop, corpus).test["spans"][:]]
    found = ([set(spans_from_tags(tags)) for tags in test_tags(shop, stage)] for stage in stages)
    return np.array([[(2 * len(a & b), len(a) + len(b)) for a, b in zip(run, gold, strict=True)] for run in found])


def bootstrap_gains(ours: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    return 100 * bootstrap.resampled_gains(ours, baseline)


def interval(gains: np.ndarray) -> str:
    return "{:+.2f} to {:+.2f}".format(*bootstrap.interval(gains))


def mean_and_deviation(values: Sequence[float]) -> str:
    return f"{fmean(values):.2f}" + (f" ± {stdev(values):.2f}" if values[1:] else "")


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Result:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return {"table": "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])}
