import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from charword.configuration.tag_schemes import is_bio, marks_entities, spans_from_tags, tags_from_spans

TAGS = ["O", *(f"{prefix}-{name}" for prefix in "BIES" for name in ("PER", "LOC-X"))]


@given(st.lists(st.sampled_from(TAGS), max_size=12))
def test_any_tags_give_seqevals_spans(tags):
    spans = spans_from_tags(tags)
    assert [(label, start, end - 1) for start, end, label in spans] == get_entities(tags)
    assert spans_from_tags(tags_from_spans(spans, len(tags))) == spans


@pytest.mark.parametrize(
    ("labels", "entities", "bio"),
    [
        (["O", "B-X", "I-X"], True, True),
        (["O", "B-X"], True, True),
        (["O", "I-X"], True, False),
        (["O", "B-X", "M-X", "E-X"], True, False),
        (["NOUN", "VERB", "-LRB-"], False, False),
        (["LABEL_0", "LABEL_1"], False, False),
    ],
)
def test_kinds_of_label_set(labels, entities, bio):
    assert (marks_entities(labels), is_bio(labels)) == (entities, bio)
