"""Lets a corpus that marks only some types leave a tagger's other types as they are."""

import logging
from typing import Any

from datasets import Dataset

from ..configuration.documents import Document
from ..configuration.tag_schemes import marks_entities
from ..corpora.tagged import corpus_documents, corpus_tags, documents_dataset
from ..corpora.type_maps import corpus_types

logger = logging.getLogger(__name__)


def with_other_types(tagger: Any, train: Dataset, dev: Dataset) -> tuple[Dataset, Dataset]:
    """Both sets, with what `tagger` finds of the types that `train` lacks, wherever they mark nothing themselves."""
    if not (marks_entities(tagger.model.config.labels) and marks_entities(corpus_tags(train))):
        raise ValueError("--keep-types is for entities, and not for plain tags such as parts of speech.")
    marked = corpus_types(train)

    def labelled(corpus: Dataset) -> Dataset:
        numbers, documents = corpus["document"][:], []
        found = tagger.run(corpus["tokens"][:], is_split_into_words=True, documents=numbers)
        for (words, spans, _), tagged in zip(corpus_documents(corpus), found, strict=True):
            taken = {word for span in spans for word in range(span.start, span.end)}
            others = [span for span in tagged.document().spans if span.label not in marked]
            documents.append(
                Document(words, [*spans, *(each for each in others if taken.isdisjoint(range(*each[:2])))])
            )
        return documents_dataset(documents, numbers)

    train, dev = labelled(train), labelled(dev)
    logger.info(
        "The base labels its other types in train and dev: %s.", ", ".join(sorted(corpus_types(train) - marked))
    )
    return train, dev
