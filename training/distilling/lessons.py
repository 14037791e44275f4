"""Turns plain text into the sentences, labelled by the teacher, that a student learns from."""

import logging
import math
import random
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from tqdm.auto import tqdm

from ...configuration.documents import Document
from ...corpora.hub_datasets import Data
from ...corpora.lm_text import text_lines
from ...corpora.reading import ReadOptions
from ...tokenization.layout import Layout
from .teacher import Teacher

logger = logging.getLogger(__name__)

MAX_CHARACTERS = 100_000_000


def distinct_texts(text: Data, options: ReadOptions, excluded: set[str]) -> list[str]:
    """Its lines in a fixed random order, so that any beginning is a fair sample. `excluded` have no white space."""
    texts: dict[str, None] = {}
    size = 0
    for line in filter(None, map(str.strip, text_lines(text, options, "train"))):
        if line not in texts and "".join(line.split()) not in excluded:
            texts[line], size = None, size + len(line)
        if size > MAX_CHARACTERS:
            raise ValueError(f"The text is over the limit of {MAX_CHARACTERS:,} characters. Give a part of it.")
    return random.Random(0).sample(list(texts), len(texts))


def labelled(teacher: Teacher, texts: list[str], max_seconds: float = math.inf) -> list[Document]:
    """Cached answers count with the time that they took, so that a resumed run stops at the same text."""
    documents, seconds = [], 0.0
    for document, spent in tqdm(
        teacher.answers(texts), "Labelling", len(texts), leave=False, unit=" texts", mininterval=1
    ):
        documents.append(document)
        if (seconds := seconds + spent) > max_seconds and len(documents) > 1:
            break
    logger.info(
        "The teacher has labelled %d of %d texts. Its answers are in %s.", len(documents), len(texts), teacher.cache
    )
    return documents


def sentences(documents: Iterable[Document]) -> Iterator[Document]:
    """As a tagger will read them, except that no entity is cut."""
    for document in documents:
        layout, is_held = Layout.of(str(document.text)), np.zeros(len(document.text) + 1, dtype=bool)
        for start, end, _ in document.spans:
            is_held[start + 1 : end] = True
        starts = layout.unwrapped.original_spans(np.array(layout.line_spans))[1:, 0]
        for start, end in pairwise([0, *starts[~is_held[starts]].tolist(), len(document.text)]):
            yield document.part(start, end)
