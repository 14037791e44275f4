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

_RESAMPLES = 2000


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
    """[resamples], the gain in mean F1. Both sides get the same draw of sentences, and each a draw of its own runs."""
    random, sentences = np.random.default_rng(0), ours.shape[1]
    weights = random.multinomial(sentences, np.full(sentences, 1 / sentences), _RESAMPLES)

    def mean_f1(counts: np.ndarray) -> np.ndarray:
        right, total = np.einsum("ds,rsc->cdr", weights, counts)  # each [resamples, runs]
        runs = random.integers(len(counts), size=right.shape)
        return 100 * np.take_along_axis(right / total.clip(min=1), runs, 1).mean(1)

    return mean_f1(ours) - mean_f1(baseline)


def interval(gains: np.ndarray) -> str:
    return "{:+.2f} to {:+.2f}".format(*np.percentile(gains, [2.5, 97.5]))


def mean_and_deviation(values: Sequence[float]) -> str:
    return f"{fmean(values):.2f}" + (f" ± {stdev(values):.2f}" if values[1:] else "")


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Result:
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return {"table": "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])}
