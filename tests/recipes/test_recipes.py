import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import stages
import tables
import toy
import vectors
from datasets import Dataset, DatasetDict
from name_swaps import with_other_names
from seqeval.metrics import f1_score
from spacy.vocab import Vocab
from typos import with_typos
from word_aligned_grid import final_table

import charword
from charword.corpora.typed_text import typed_texts
from charword.training.word_vectors import read_word_vectors

RECIPES = Path(stages.__file__).parent


@pytest.fixture
def corpus(files, tmp_path):
    """Its three splits are saved as `tmp_path / "corpus"`."""
    corpus = charword.read_corpus(files / "en.train")
    parts = {"train": range(300), "validation": range(300, 350), "test": range(350, 400)}
    DatasetDict({name: corpus.select(rows) for name, rows in parts.items()}).save_to_disk(tmp_path / "corpus")
    return corpus


def test_stages_run_in_order_once_and_a_failure_stops_only_what_needs_it(tmp_path):
    graph = {"a": [], "b": ["a"], "broken": [], "c": ["b", "broken"], "d": ["b", "a"]}
    named = {name: stages.Stage(lambda shop: {"name": shop.stage}, needs) for name, needs in graph.items()}
    shop, ran = stages.Workshop(tmp_path, {}, tmp_path), []

    def run(name):
        ran.append(name)
        if name != "broken":
            stages.Workshop(tmp_path, {}, tmp_path, name).build(named[name])
        return name != "broken"

    assert stages.run_in_order(["c", "d"], named, shop, run, jobs=2) == ["broken"]
    assert [name for name in ran if name != "broken"] == ["a", "b", "d"] and shop.result("d") == {"name": "d"}
    ran.clear()
    assert stages.run_in_order(["c", "d"], named, shop, run, jobs=1) == ran == ["broken"]


def test_a_recipe_runs_from_named_datasets_and_keeps_held_out_text_away(corpus, tmp_path):
    (tmp_path / "news").write_text("\n".join(map(" ".join, corpus["tokens"][:])))
    sources = [f"conll={tmp_path}/corpus", f"pos={tmp_path}/corpus", f"news-en={tmp_path}/news"]
    command = [sys.executable, RECIPES / "run.py", "text-en", "--work", tmp_path]
    subprocess.run([*command, *(f"--source={each}" for each in sources)], check=True)
    kept = {line for name in ("news", "gold") for line in (tmp_path / f"text-en/{name}.txt").read_text().split("\n")}
    assert len(kept) > 100 and kept.isdisjoint(map(" ".join, corpus["tokens"][300:]))
    assert json.loads((tmp_path / "text-en/result.json").read_text())["news"] > 1000


def test_the_bootstrap_interval_is_that_of_a_naive_paired_resampling():
    random = np.random.default_rng(1)
    right = random.random(400) < 0.7
    baseline, ours = (
        np.stack([2 * each, np.full(400, 2)], 1)[None] for each in (right, right | (random.random(400) < 0.2))
    )
    differences = 50 * (ours - baseline)[0, :, 0]
    naive = [random.choice(differences, 400).mean() for _ in range(2000)]
    gains = tables.bootstrap_gains(ours, baseline)
    assert np.percentile(gains, [2.5, 97.5]) == pytest.approx(np.percentile(naive, [2.5, 97.5]), abs=0.5)
    assert not tables.bootstrap_gains(baseline, baseline).any()


def test_the_grids_table_scores_saved_predictions_against_plain_bert(files, tmp_path):
    corpus = charword.read_corpus(files / "zh.dev")
    DatasetDict(dict.fromkeys(["train", "validation", "test"], corpus)).save_to_disk(tmp_path / "corpus")
    gold = corpus["tags"][:]
    halved = [tags if row % 2 else ["O"] * len(tags) for row, tags in enumerate(gold)]
    for run, dev, tags in (("plain/1", 50, halved), ("default/1", 60, gold), ("default/2", 62, gold)):
        (folder := tmp_path / "weibo" / run).mkdir(parents=True)
        (folder / "result.json").write_text(json.dumps({"dev": dev}))
        (folder / "test-tags.json.gz").write_bytes(gzip.compress(json.dumps(tags).encode()))
    shop = stages.Workshop(tmp_path, {"weibo": str(tmp_path / "corpus")}, tmp_path)
    table = final_table(shop, {"weibo": {"plain": 1, "default": 2}})["table"]
    *_, dev, test, gain, interval = table.splitlines()[3].strip("| ").split(" | ")
    expected = 100 - 100 * f1_score(gold, halved)
    assert (dev, test, gain) == ("61.00 ± 1.41", "100.00 ± 0.00", f"{expected:+.2f}")
    low, high = map(float, interval.split(" to "))
    assert 0 < low < expected < high


def test_typos_touch_the_asked_share_and_keep_the_first_letter():
    sentences = [words for words, _ in toy.english(300)]
    pairs = [pair for row in zip(sentences, with_typos(sentences, 0.3), strict=True) for pair in zip(*row, strict=True)]
    eligible = [(word, misspelt) for word, misspelt in pairs if len(word) > 2]
    assert np.mean([word != misspelt for word, misspelt in eligible]) == pytest.approx(0.3, abs=0.05)
    assert all(word[0] == misspelt[0] and abs(len(word) - len(misspelt)) <= 1 for word, misspelt in pairs)


def test_words_are_joined_as_people_type_them():
    words = ['"', "Anna", "'s", "dog", "did", "n't", ",", '"', "he", "said", "(", "$", "5", ")", "."]
    spans = [{"start": index, "end": index + 1, "label": "WORD"} for index in range(len(words))]
    [(text, found, _)] = typed_texts(Dataset.from_dict({"tokens": [words], "spans": [spans]}))
    assert text == "\"Anna's dog didn't,\" he said ($5)." and [text[start:end] for start, end, _ in found] == words


def test_the_vector_stages_read_a_spacy_model(corpus, tmp_path, monkeypatch):
    table = {"Anna": [1, 0, 0], "oslo": [0, 2, 0], "Zanzibar": [0, 0, 3], "two words": [1, 1, 1]}
    vocabulary = Vocab()
    for word, vector in table.items():
        vocabulary.set_vector(word, np.float32(vector))
    vocabulary.to_disk(tmp_path / "vocab")
    (tmp_path / "labels-en").mkdir()
    corpus.to_json(tmp_path / "labels-en" / vectors.LABELLED)
    monkeypatch.setattr(vectors, "_STEPS", 10)

    def build(stage):
        shop = stages.Workshop(tmp_path, {"conll": str(tmp_path / "corpus"), "vectors": str(tmp_path)}, tmp_path, stage)
        shop.build(vectors.STAGES[stage])
        return read_word_vectors(shop.folder / vectors.FILE)

    words, whole = build("vectors")
    assert words == ["Anna", "oslo"] and whole.tolist() == [table[word] for word in words]
    words, compact = build("compact-vectors")
    assert words == ["Anna", "oslo", "Zanzibar"] and np.unique(compact, axis=0).shape == (3, 16)


def test_swapped_names_come_from_jiebas_dictionary_and_keep_their_tags(tmp_path):
    names = [surname + given for surname in "王张" for given in ("建国", "志华", "明德", "文平")]
    rows = [([*name, *"在这里"], ["B-PER", "I-PER", "I-PER", "O", "O", "O"]) for name in names]
    swapped = with_other_names(charword.read_corpus(toy.write_columns(tmp_path / "corpus", rows)), copies=5)
    found = ["".join(row["tokens"]).removesuffix("在这里") for row in swapped]
    assert [row["tags"] for row in swapped] == [["B-PER", *["I-PER"] * (len(name) - 1), *"OOO"] for name in found]
    assert len(found) == 80 and len(set(found) - set(names)) > 10 and {name[0] for name in found} == {"王", "张"}
