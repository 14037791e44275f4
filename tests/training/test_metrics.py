import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics import classification_report

import charword
from charword import EntityMetric

TAGS = st.sampled_from(["O", "B-A", "I-A", "B-B", "I-B"])


def assert_equals_seqeval(predictions, references):
    scores = EntityMetric().compute(predictions=predictions, references=references)
    expected = classification_report(references, predictions, output_dict=True, zero_division=0)
    assert scores["labels"].keys() == {name for name in expected if not name.endswith(" avg")}
    for name, ours in [("micro avg", scores), *scores["labels"].items()]:
        assert [ours[key] for key in ("precision", "recall", "f1", "support")] == pytest.approx(
            list(expected[name].values())
        )


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), max_size=4))
@settings(max_examples=30)
def test_random_tags_score_as_in_seqeval(sentences):
    sentences = [[("B-A", "B-A")], *sentences]
    assert_equals_seqeval(*([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1)))


def test_real_predictions_score_as_in_seqeval(real_data, flair_models):
    blocks = gzip.decompress((flair_models / "testb-predictions.txt.gz").read_bytes()).decode().strip().split("\n\n")
    predictions = [[line.split()[-1] for line in block.splitlines()] for block in blocks]
    assert_equals_seqeval(predictions, charword.read_corpus(real_data / "conll2003_en/eng.testb.gz")["tags"][:])


def test_plain_tags_are_scored_by_accuracy_with_their_names_whole():
    scores = EntityMetric().compute(predictions=[["NOUN", "VERB", "VERB"]], references=[["NOUN", "NOUN", "VERB"]])
    assert (scores["accuracy"], list(scores["labels"])) == (pytest.approx(2 / 3), ["NOUN", "VERB"])
    assert "f1" not in scores


def test_overlapping_spans_all_count(word_aligned_crf, tmp_path):
    (tmp_path / "data.jsonl").write_text(
        '{"text": "我在北京大学读书", "label": [[2, 6, "ORG"], [2, 4, "LOC"]]}', "utf-8"
    )
    scores = charword.evaluate(word_aligned_crf, tmp_path / "data.jsonl")
    assert (scores["precision"], scores["recall"]) == (1, 0.5)
