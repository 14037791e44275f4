"""Reads static word vectors: GloVe, word2vec and fastText files."""

import os
from pathlib import Path

import numpy as np

from ..corpora.text_files import InputError, TextFile
from .binary_vectors import read_binary_vectors


def read_word_vectors(path: str | os.PathLike[str], limit: int | None = None) -> tuple[list[str], np.ndarray]:
    """The first `limit` words, or all of them, and their vectors [words, size]."""
    read = read_binary_vectors if ".bin" in Path(path).suffixes else _read_text
    words, vectors = read(TextFile(path), limit)
    if not words or not np.isfinite(vectors).all():
        raise InputError(path, None, "holds no word vectors, or some that are not finite.")
    return words, vectors


def _read_text(file: TextFile, limit: int | None) -> tuple[list[str], np.ndarray]:
    words, vectors, size = [], [], 0
    for number, line in enumerate(file.lines(), 1):
        if not (cells := line.replace("\t", " ").rstrip(" ").split(" "))[-1]:
            continue
        if not size and len(cells) == 2 and all(cell.isdecimal() for cell in cells):  # The count and the size
            size = int(cells[1])
            continue
        size = size or len(cells) - 1
        try:
            if not 0 < size < len(cells):
                raise ValueError(f"found {len(cells) - 1}")
            vectors.append(np.array(cells[-size:], dtype=np.float32))
        except ValueError as error:
            raise InputError(file.name, number, f"expected a word and {size or 'its'} numbers ({error}).") from error
        words.append(" ".join(cells[:-size]))  # Some of GloVe's words hold spaces.
        if len(words) == limit:
            break
    return words, np.array(vectors)
