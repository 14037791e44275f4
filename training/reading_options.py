"""Finds out from a corpus how its tagger has to read raw text."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from typing import Any

import numpy as np
from datasets import Dataset

from ..corpora.typed_text import typed_texts
from ..tokenization.layout import Layout

# A mark in fewer of a type's entities than this is a slip in labelling.
_USUAL_SHARE = 0.01


def reading_options(corpus: Dataset) -> dict[str, Any]:
    """The config's `marks_in_entities` and `splits_sentences`."""
    totals: Counter[str] = Counter()
    holding: defaultdict[str, Counter[str]] = defaultdict(Counter)
    further_sentences = 0
    for text, spans, _ in typed_texts(corpus):
        layout = Layout.of(str(text))
        further_sentences += len(layout.sentence_starts)
        places = np.array([mark[:2] for mark in layout.marks], dtype=np.int64).reshape(-1, 2)
        starts, ends = layout.unwrapped.original_spans(places).T.tolist()
        for start, end, label in spans:
            totals[label] += 1
            within = layout.marks[bisect_right(ends, start) : bisect_left(starts, end)]
            holding[label].update({mark.kind for mark in within})
    return {
        "marks_in_entities": {
            label: sorted(kind for kind, count in holding[label].items() if count >= _USUAL_SHARE * total)
            for label, total in sorted(totals.items())
        },
        "splits_sentences": further_sentences < len(corpus),
    }
