"""A tagger reads raw text in the way that its corpus shows."""

import random

import pytest
import toy

import charword
from charword.training.reading_options import reading_options


def record(*parts):
    """Each part is plain text, or an entity's text and type."""
    text, spans = "", []
    for part in parts:
        words, *label = [part] if isinstance(part, str) else part
        spans += [[len(text), len(text) + len(words), *label]] * len(label)
        text += words
    return {"text": text, "label": spans}


def options_of(records, folder):
    return reading_options(charword.read_corpus(toy.write_records(folder / "data.jsonl", records)))


def test_a_rare_mark_is_a_slip_in_labelling(tmp_path):
    records = [record(("Anna", "PER"), " likes ", ("Lego™", "BRAND"))] * 200 + [record(("Anna🎉", "PER"), " left")]
    assert options_of(records, tmp_path) == {
        "marks_in_entities": {"BRAND": ["trademark"], "PER": []},
        "splits_sentences": True,
    }


def test_whole_documents_are_not_split_into_sentences(tmp_path):
    records = [record(("Anna", "PER"), " left today. She came back. Nobody knew.")] * 3
    assert options_of(records, tmp_path)["splits_sentences"] is False


@pytest.fixture(scope="module")
def tagger(tagger_options, tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("marks"), random.Random(0)
    entities = [("Anna", "PER"), ("Lego™", "BRAND"), ("anna@example.org", "MAIL"), ("Oslo\nBergen", "ROUTE")]
    records = [record("the ", chance.choice(entities), " and ", chance.choice(entities), " today") for _ in range(200)]
    data = toy.write_records(folder / "data.jsonl", records)
    charword.train_tagger(**tagger_options | {"train": data, "dev": data}, output=folder / "tagger")
    return charword.load(folder / "tagger")


def test_a_model_keeps_the_marks_that_its_corpus_has_inside_entities(tagger):
    assert tagger.model.config.marks_in_entities == {
        "BRAND": ["trademark"],
        "MAIL": ["address"],
        "PER": [],
        "ROUTE": ["line break"],
    }
    texts = ["the Lego™ and anna@example.org today", "the Oslo\nBergen and **Anna** today"]
    found = [entity["word"] for entities in tagger(texts) for entity in entities]
    assert found == ["Lego™", "anna@example.org", "Oslo\nBergen", "Anna"]


def test_the_config_decides(tagger, monkeypatch):
    monkeypatch.setattr(tagger.model.config, "marks_in_entities", {"BRAND": [], "MAIL": ["trademark"]})
    assert [entity["word"] for entity in tagger("the Lego™ and anna@example.org today")] == ["Lego"]
