"""Reads the train and dev sets of a run, and says what they hold."""

import logging

import numpy as np
from datasets import Dataset

from .reader import Data, load_corpus
from .sentences import ReadOptions
from .summary import in_brief, summarize

logger = logging.getLogger(__name__)

_DEV_SHARE = 0.1
_MIN_DOCUMENTS = 5
_MIN_BLOCKS = 50


def read_splits(train: Data, dev: Data | None, options: ReadOptions | None) -> tuple[Dataset, Dataset]:
    train_set = _read(train, options, "train")
    if dev is None:
        train_set, dev_set = hold_out(train_set)
    else:
        dev_set = _read(dev, options, "validation")
    seen = set(map(tuple, train_set["tokens"][:]))
    repeated = sum(tuple(tokens) in seen for tokens in dev_set["tokens"][:])
    logger.info(
        "%d of %d dev sentences (%.1f%%) also stand in train.", repeated, len(dev_set), 100 * repeated / len(dev_set)
    )
    return train_set, dev_set


def hold_out(corpus: Dataset) -> tuple[Dataset, Dataset]:
    """A fixed tenth of the corpus as dev, in whole documents: sentences of one document share their names."""
    if len(corpus) < 2:
        raise ValueError("The training data is a single sentence, so no dev set can be held out. Give --dev.")
    groups, kind = np.array(corpus["document"][:]), "whole documents"
    if len(np.unique(groups)) < _MIN_DOCUMENTS:
        groups, kind = np.arange(len(corpus)) * _MIN_BLOCKS // len(corpus), "runs of neighbours (it marks no documents)"
    ids = np.unique(groups)
    is_dev = np.isin(groups, np.random.default_rng(0).permutation(ids)[: max(round(len(ids) * _DEV_SHARE), 1)])
    logger.info("No dev set was given, so %d sentences of train are held out, in %s.", is_dev.sum(), kind)
    return corpus.select(np.flatnonzero(~is_dev)), corpus.select(np.flatnonzero(is_dev))


def _read(data: Data, options: ReadOptions | None, split: str) -> Dataset:
    corpus = load_corpus(data, options or ReadOptions(), split)
    logger.info("%s", in_brief(summarize(corpus)))
    return corpus.dataset
