"""Turns a corpus into labelled model inputs."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from datasets import Dataset

from ..configuration.saved_format import IGNORED_LABEL
from ..configuration.tag_schemes import OUTSIDE, bio_labels, marks_entities, split_tag
from ..pipelines.windows import EncodedWindow, encode_windows
from ..tokenization.word_splitting import natural_unit


def label_set(corpus: Dataset) -> list[str]:
    tags = set(chain.from_iterable(corpus["tags"][:]))
    if tags == {OUTSIDE}:
        raise ValueError("The training data has no entities. `charword inspect` shows how it is read.")
    return bio_labels(name for prefix, name in map(split_tag, tags) if prefix) if marks_entities(tags) else sorted(tags)


def corpus_unit(corpus: Dataset) -> str:
    return natural_unit("".join(chain.from_iterable(corpus[:2000]["tokens"])))


def encode_corpus(corpus: Dataset, tokenizer: Any) -> list[EncodedWindow]:
    """The corpus in windows, cut as the pipeline cuts text."""
    return list(encode_windows(tokenizer, corpus["tokens"][:], pre_split=True))


def labelled(windows: list[EncodedWindow], corpus: Dataset, labels: Sequence[str]) -> list[dict[str, np.ndarray]]:
    """Each window's inputs, with `labels` on the first token of each word."""
    label_ids = {label: index for index, label in enumerate(labels)}
    sentence_tags = iter(corpus["tags"][:])
    examples = []
    for encoded in windows:
        if encoded.window.start == 0:
            tags = np.array([label_ids[tag] for tag in next(sentence_tags)], dtype=np.int32)
        token_labels = np.full(encoded.num_tokens, IGNORED_LABEL, dtype=np.int32)
        token_labels[encoded.tokens] = tags[encoded.spans[:, 0]]
        examples.append({**encoded.inputs, "labels": token_labels})
    return examples
