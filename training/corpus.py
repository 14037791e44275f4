"""Reads tagged corpora."""

import gzip
import os
from pathlib import Path

from datasets import Dataset

from ..configuration.tag_schemes import marks_entities, spans_from_tags, tags_from_spans

Data = str | os.PathLike[str] | Dataset


def read_corpus(data: Data) -> Dataset:
    """A column file as a `Dataset` of `tokens` and `tags`, with entities in well-formed BIO."""
    if isinstance(data, Dataset):
        return data
    path = Path(data)
    sentences: list[list[list[str]]] = [[]]
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            columns = line.split()
            if not columns or columns[0] == "-DOCSTART-":
                sentences.append([])
            elif len(columns) < 2:
                raise ValueError(f"{path}, line {number}: expected a token and a tag.")
            else:
                sentences[-1].append(columns)
    tokens = [[columns[0] for columns in sentence] for sentence in sentences if sentence]
    tags = [[columns[-1] for columns in sentence] for sentence in sentences if sentence]
    if marks_entities({tag for row in tags for tag in row}):
        tags = [tags_from_spans(spans_from_tags(row), len(row)) for row in tags]
    return Dataset.from_dict({"tokens": tokens, "tags": tags})
