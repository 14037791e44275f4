"""Reads the train and dev sets of a run, and says what they hold."""

import logging

import numpy as np
from datasets import Dataset

from .reader import Corpus, Data, corpus_texts, load_corpus
from .reading import ReadOptions
from .summary import in_brief, summarize
from .type_maps import TypeMap

logger = logging.getLogger(__name__)

_DEV_SHARE = 0.1
_MIN_DOCUMENTS = 5
_MIN_BLOCKS = 50


def read_splits(
    train: Data, dev: Data | None, options: ReadOptions | None, task: str | None
) -> tuple[Dataset, Dataset, str]:
    """The train and dev sets, and their task."""
    corpus = _read(train, options, "train", task)
    dev_corpus = corpus if dev is None else _read(dev, options, "validation", corpus.task)
    TypeMap(corpus.reading.options.map).check(corpus.written_types | dev_corpus.written_types)
    train_set, dev_set = hold_out(corpus.dataset) if dev is None else (corpus.dataset, dev_corpus.dataset)
    if train_set.column_names != dev_set.column_names:
        raise ValueError("One of the train and dev sets has pairs of texts, and the other single texts.")
    repeated = len(dev_set) - len(without_rows_of(dev_set, train_set))
    kind = "sentences" if corpus.task == "tagging" else "examples"
    share = 100 * repeated / len(dev_set)
    logger.info("%d of %d dev %s (%.1f%%) also stand in train.", repeated, len(dev_set), kind, share)
    return train_set, dev_set, corpus.task


def without_rows_of(corpus: Dataset, other: Dataset) -> Dataset:
    """The rows of `corpus` whose texts do not stand in `other`."""
    seen = set(corpus_texts(other))
    return corpus.select([row for row, texts in enumerate(corpus_texts(corpus)) if texts not in seen])


def hold_out(corpus: Dataset) -> tuple[Dataset, Dataset]:
    """A fixed tenth of the corpus as dev, in whole documents: sentences of one document share their names."""
    if len(corpus) < 2:
        raise ValueError("The training data is a single example, so no dev set can be held out. Give --dev.")
    documents = np.array(corpus["document"][:])
    is_dev, kind = _share_of(documents), "whole documents"
    # Files that mark no documents are one each, and can differ in size by any factor.
    if len(np.unique(documents)) < _MIN_DOCUMENTS or not _DEV_SHARE / 3 <= is_dev.mean() <= _DEV_SHARE * 3:
        is_dev = _share_of(np.arange(len(corpus)) * _MIN_BLOCKS // len(corpus))
        kind = "runs of neighbours (its documents are too few or too uneven)"
    logger.info("No dev set was given, so %d examples of train are held out, in %s.", is_dev.sum(), kind)
    return corpus.select(np.flatnonzero(~is_dev)), corpus.select(np.flatnonzero(is_dev))


def _share_of(groups: np.ndarray) -> np.ndarray:
    ids = np.unique(groups)
    return np.isin(groups, np.random.default_rng(0).permutation(ids)[: max(round(len(ids) * _DEV_SHARE), 1)])


def _read(data: Data, options: ReadOptions | None, split: str, task: str | None) -> Corpus:
    corpus = load_corpus(data, options or ReadOptions(), split, task)
    logger.info("%s", in_brief(summarize(corpus)))
    return corpus
