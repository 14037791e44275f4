"""The user's own names, and the threshold, through each way of calling a tagger."""

import json
import pickle
import re

import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

import charword

TERMS = {
    "aspirin": "DRUG",
    "Oslo": "CITY",
    "Lund Method": "METHOD",
    "Москва": "CITY",
    "阿司匹林": "DRUG",
    "C++": "CODE",
}


@pytest.fixture(scope="module")
def tagger():
    return charword.load(terms=TERMS)


def named(entities):
    return [f"{entity['word']}/{entity['entity_group']}" for entity in entities]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Peter Brown took aspirin in Oslo.", ["Peter Brown/PER", "aspirin/DRUG", "Oslo/CITY"]),
        ("They sold aspirins, Aspirin and C++ books.", ["C++/CODE"]),
        ("She studied at the University of Oslo.", ["University of Oslo/ORG"]),
        (
            "They used the well known and much liked Lund\nMethod on all of the samples that they had.",
            ["Lund\nMethod/METHOD"],
        ),
        ("Москва is far from Germany.", ["Москва/CITY", "Germany/LOC"]),
        ("张伟在北京买了阿司匹林。", ["张伟/PER", "北京/LOC", "阿司匹林/DRUG"]),
    ],
)
def test_a_term_wins_unless_a_longer_entity_holds_it(tagger, text, expected):
    assert [name for name in named(tagger(text)) if not name.startswith("Aspirin/")] == expected
    assert "Aspirin/DRUG" not in named(tagger(text))


@given(st.lists(st.sampled_from(["aspirin", "aspirins", "x", "took", ","]), min_size=1, max_size=8))
def test_terms_are_found_where_a_pattern_finds_them(tagger, words):
    text = " ".join(words)
    found = [(each["start"], each["end"]) for each in tagger(text) if each["entity_group"] == "DRUG"]
    assert found == [match.span() for match in re.finditer(r"\baspirin\b", text)]
    assert [tag == "B-DRUG" for tag in next(tagger.tag_words([words]))] == [word == "aspirin" for word in words]


def test_it_pickles_with_its_terms(tagger):
    assert named(pickle.loads(pickle.dumps(tagger))("some aspirin")) == ["aspirin/DRUG"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.tsv", "aspirin\tDRUG\nvitamin C\tDRUG\n"),
        ("terms.txt", "aspirin\tDRUG\nvitamin C\tDRUG"),
        ("terms.csv", "\ufeffName;Type\r\n aspirin ;DRUG\r\n;\r\nvitamin  C;DRUG\r\n"),
    ],
)
def test_the_command_reads_a_table(name, content, command, tmp_path):
    (tmp_path / name).write_text(content, encoding="utf-8", newline="")
    printed = command("tag", "--model", "en", "--terms", tmp_path / name, "Take aspirin and vitamin C")[1]
    assert printed == "Take [aspirin](DRUG) and [vitamin C](DRUG)\n"


@pytest.mark.parametrize("content", ["a\tX\nb\n", "a\tX\na\tY\n"])
def test_a_doubtful_row_is_named(content, tmp_path):
    (tmp_path / "terms.tsv").write_text(content)
    with pytest.raises(charword.InputError, match=r"terms\.tsv.*2"):
        charword.load("en", terms=tmp_path / "terms.tsv")


def test_other_terms_do_not_resume_an_output(command, tmp_path):
    (tmp_path / "terms.tsv").write_text("aspirin\tDRUG\n")
    (tmp_path / "in.txt").write_text("some aspirin\n")
    flags = ["tag", "--model", "en", "--input", tmp_path / "in.txt", "--output", tmp_path / "out.jsonl"]
    assert [command(*flags)[0], command(*flags, "--terms", tmp_path / "terms.tsv")[0]] == [0, 2]


def test_a_threshold_leaves_out_lower_scores(char_tagger, command):
    text, plain = "Anna Lund met Zorn and Bergenia in Oslo", charword.load(char_tagger)
    threshold = sorted(entity["score"] for entity in plain(text))[1]
    expected = [entity for entity in plain(text) if entity["score"] >= threshold]
    remote = transformers.pipeline("ner", str(char_tagger), trust_remote_code=True, threshold=threshold)
    assert plain(text, threshold=threshold) == charword.load(char_tagger, threshold=threshold)(text) == expected
    printed = command("tag", "--model", char_tagger, "--threshold", threshold, "--format", "jsonl", text)[1]
    assert named(remote(text)) == named(json.loads(printed)["entities"]) == named(expected) != named(plain(text))
    assert charword.load()("Anna left Oslo", threshold=1) == []
    with pytest.raises(ValueError, match="from 0 to 1"):
        plain(text, threshold=50)
