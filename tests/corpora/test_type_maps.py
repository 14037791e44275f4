import json

import pytest
import toy
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st

import charword
from charword import ReadOptions, read_corpus

TYPES = st.sampled_from(["PER", "LOC", "ORG"])


def tagged(*tags):
    return Dataset.from_dict({"tokens": [["word"] * len(tags)], "tags": [list(tags)]})


@given(st.lists(TYPES, min_size=1), st.dictionaries(TYPES, st.one_of(TYPES, st.sampled_from([None, "", "O"]))))
def test_a_map_equals_editing_the_tags(types, names):
    """Neighbours that are merged stay two entities, and two types can be swapped."""
    types = [*types, *names]
    tags = [f"{prefix}-{name}" for name in types for prefix in "BI"]
    edited = [tag[:2] + new if (new := names.get(tag[2:], tag[2:])) not in (None, "", "O") else "O" for tag in tags]
    assert read_corpus(tagged(*tags), map=names).to_dict() == read_corpus(tagged(*edited)).to_dict()


def test_nested_entities():
    data = Dataset.from_list([{"text": "Bank of Norway", "spans": [
        {"start": start, "end": 14, "label": label} for start, label in ((0, "ORG"), (8, "GPE"), (8, "LOC"))
    ]}])  # fmt: skip
    (row,) = read_corpus(data, map={"ORG": None, "GPE": "LOC"})
    assert row["tags"] == ["O", "O", "B-LOC"] and row["spans"] == [{"start": 2, "end": 3, "label": "LOC"}]


def test_plain_tags_and_classes():
    assert read_corpus(tagged("PROPN", "VERB"), map={"PROPN": "NOUN"})["tags"] == [["NOUN", "VERB"]]
    with pytest.raises(ValueError, match="cannot drop"):
        read_corpus(tagged("PROPN", "VERB"), map={"PROPN": None})
    reviews = Dataset.from_dict({"text": ["a", "b", "c"], "label": [1, 2, 3]})
    corpus = read_corpus(reviews, map={1: "bad", 2: None, 3: "O"})
    assert corpus["text"] == ["a", "c"] and corpus["label"] == ["bad", "O"]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ("DATE=", "names DATE, but the types are LOC, PER"),
        ("LOC=GPE per=NAME", "names per, but"),
        ("B-PER=B-NAME", "not tags"),
        ("PER", "takes OLD=NEW"),
        ("PER=A PER=B", "two names"),
    ],
)
def test_a_slip_in_the_map_is_refused(command, files, pairs, message):
    status, _, errors = command("inspect", files / "en.dev", "--map", *pairs.split())
    assert status and message in errors


def test_one_map_serves_a_split_that_lacks_a_type(caplog):
    assert read_corpus(tagged("B-PER", "O"), map={"PER": "NAME", "LAW": None})["tags"] == [["B-NAME", "O"]]
    assert "names LAW" in caplog.text


def test_scoring(command, char_tagger, files, tmp_path):
    def evaluate(data, *pairs):
        flags = ["--map", *pairs] if pairs else []
        _, output, messages = command("evaluate", "--model", char_tagger, "--data", data, "--format", "json", *flags)
        return output and json.loads(output), messages

    usual = evaluate(files / "en.dev")[0]
    (other := tmp_path / "other").write_text(
        (files / "en.dev").read_text().replace("-PER", "-NAME").replace("-LOC", "-GPE")
    )
    assert "share no type: it has LOC, PER, and the data GPE, NAME" in evaluate(other)[1]
    assert "never finds the data's GPE" in evaluate(other, "NAME=PER")[1]
    assert evaluate(other, "NAME=PER", "GPE=LOC")[0] == usual

    people = evaluate(other, "NAME=PER", "GPE=", "LOC=")[0]
    assert people["labels"] == {"PER": usual["labels"]["PER"]} and people["raw_f1"] > 0.9
    merged = evaluate(files / "en.dev", "PER=LOC")[0]
    assert list(merged["labels"]) == ["LOC"] and merged["f1"] >= usual["f1"] > 0.9
    assert evaluate(files / "en.dev", "PER=LOC", "LOC=PER")[0]["f1"] < 0.1


def test_scoring_classes(classifier, files):
    names = dict.fromkeys((row["label"] for row in toy.reviews(40)), "any")
    scores = charword.evaluate(classifier, files / "reviews.dev", read_options=ReadOptions(map=names))
    assert scores["accuracy"] == 1 and list(scores["labels"]) == ["any"]


def test_training_on_several_files(command, lm, files, tmp_path):
    data = ["--train", files / "en.dev", toy.write_columns(tmp_path / "more", toy.english(20, seed=4))]
    flags = ["--map", "PER=NAME", "LOC=", "--max-steps", 1]
    status, _, messages = command("train", "tagger", "--lm", lm, *data, *flags, "--output", tmp_path / "tagger")
    assert not status and "60 sentences" in messages, messages
    assert charword.load(tmp_path / "tagger").model.config.labels == ("O", "B-NAME", "I-NAME")
