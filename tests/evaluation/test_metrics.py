import gzip

import numpy as np
import pytest
import toy
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.metrics import classification_report

import charword
from charword import EntityMetric
from charword.corpora.typed_text import typed_texts
from charword.tokenization.wrapping import Unwrapped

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


@pytest.mark.parametrize(
    ("words", "text", "name"),
    [
        ('" Hi , " said Anna Lund \'s aunt ( at $ 5 ) .', '"Hi," said Anna Lund\'s aunt (at $5).', "Anna Lund"),
        ("I do n't know , Anna Lund !", "I don't know, Anna Lund!", "Anna Lund"),
        ("我 在 2 0 2 3 年 见 过 Anna Lund 的 老 师 。", "我在2023年见过Anna Lund的老师。", "Anna Lund"),
    ],
)
def test_tokens_are_joined_as_people_write(words, text, name, tmp_path):
    tags = [{"Anna": "B-PER", "Lund": "I-PER"}.get(word, "O") for word in words.split()]
    corpus = toy.write_records(tmp_path / "data.jsonl", [{"tokens": words.split(), "tags": tags}])
    ((typed, [(start, end, label)], _),) = typed_texts(charword.read_corpus(corpus))
    assert (typed, typed[start:end], label) == (text, name, "PER")


def test_raw_f1_scores_the_offsets_that_users_get(char_tagger, command, tmp_path, monkeypatch):
    words = ["Anna", "Lund", "left", "Oslo", ",", "and", "Bergen", "."]
    corpus = toy.write_columns(tmp_path / "data", [(words, ["B-PER", "I-PER", "O", "B-LOC", "O", "O", "O", "O"])])
    scores = charword.evaluate(char_tagger, corpus)
    assert (scores["f1"], scores["raw_f1"]) == (0.8, 0.8)
    assert "F1 on raw text 80.00" in command("evaluate", "--model", char_tagger, "--data", corpus)[1]

    monkeypatch.setattr(Unwrapped, "original_spans", lambda _, spans: spans + np.array([1, 0]))
    scores = charword.evaluate(char_tagger, corpus)
    assert (scores["f1"], scores["raw_f1"]) == (0.8, 0)
