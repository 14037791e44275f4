"""Turns a corpus into labelled model inputs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import regex
from datasets import Dataset

from ..configuration.saved_format import IGNORED_LABEL
from ..configuration.tag_schemes import bio_labels, marks_entities, split_tag
from ..pipelines.windows import encode_windows

_UNSPACED_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")


def label_set(*corpora: Dataset) -> list[str]:
    tags = {tag for corpus in corpora for row in corpus["tags"] for tag in row}
    return bio_labels(name for prefix, name in map(split_tag, tags) if prefix) if marks_entities(tags) else sorted(tags)


def label_options(labels: Sequence[str]) -> dict[str, Any]:
    return {"id2label": dict(enumerate(labels)), "label2id": {label: index for index, label in enumerate(labels)}}


def natural_unit(text: str) -> str:
    """`"character"` where a fair share of the text is Chinese (or Japanese), and otherwise `"word"`."""
    return "character" if len(_UNSPACED_SCRIPT.findall(text)) > len(text) / 5 else "word"


def encode_corpus(corpus: Dataset, tokenizer: Any, labels: Sequence[str]) -> Dataset:
    """One row for each window, as the pipeline would cut it, with `labels` on the first token of each word."""
    label_ids = label_options(labels)["label2id"]
    columns = corpus.select_columns(["tokens", "tags"]).to_dict()
    sentence_tags = iter(columns["tags"])
    rows = []
    for encoded in encode_windows(tokenizer, columns["tokens"], pre_split=True):
        if encoded.window.start == 0:
            tags = np.array([label_ids[tag] for tag in next(sentence_tags)], dtype=np.int64)
        token_labels = np.full(encoded.num_tokens, IGNORED_LABEL)
        token_labels[encoded.tokens] = tags[encoded.spans[:, 0]]
        rows.append({**encoded.inputs, "labels": token_labels})
    return Dataset.from_dict({name: [row[name].tolist() for row in rows] for name in rows[0]})
