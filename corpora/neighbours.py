"""Finds out which sentences of a corpus can serve as each other's context."""

from collections import Counter
from itertools import chain

from datasets import Dataset

# A longer one may be a whole file that marks no documents.
_LONGEST_USUAL_DOCUMENT = 100
_RARE_SHARE, _RARE_COUNT = 0.002, 4
_TIMES_CHANCE, _LEAST_SHARE = 3, 0.05


def related_rows(corpus: Dataset) -> list[int] | None:
    """The document of each row, or None if the rows stand alone or are shuffled."""
    documents = corpus["document"][:]
    count = len(set(documents))
    if count == len(documents):
        return None
    is_marked = count > 1 and len(documents) <= count * _LONGEST_USUAL_DOCUMENT
    return documents if is_marked or _neighbours_share_words(corpus["tokens"][:]) else None


def _neighbours_share_words(sentences: list[list[str]]) -> bool:
    """In running text, neighbours share rare words far more often than distant sentences do."""
    vocabularies = list(map(set, sentences))
    counts, most = Counter(chain.from_iterable(vocabularies)), max(_RARE_SHARE * len(sentences), _RARE_COUNT)
    rare = [{word for word in words if counts[word] <= most} for words in vocabularies]
    near, far = (
        sum(not words.isdisjoint(rare[row - distance]) for row, words in enumerate(rare))
        for distance in (1, len(rare) // 3)
    )
    return near > _TIMES_CHANCE * far + _LEAST_SHARE * len(rare)
