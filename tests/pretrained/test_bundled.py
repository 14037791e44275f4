import json
import pickle
import re
import subprocess
import sys

import pytest
import toy
from huggingface_hub import ModelCard
from transformers import AutoModelForTokenClassification

import charword

TEXTS = ["Angela Merkel visited Paris.", "", "江泽民在北京会见了客人。", "He works for Reuters."]
FOUND = [[("PER", 0, 13), ("LOC", 22, 27)], [], [("PER", 0, 3), ("LOC", 4, 6)], [("ORG", 13, 20)]]


def test_the_command_needs_no_model_and_says_which_it_used(command):
    status, output, message = command("tag", *TEXTS, "--format", "jsonl")
    rows = list(map(json.loads, output.splitlines()))
    assert status == 0 and [toy.found(row["entities"]) for row in rows] == FOUND
    assert [row["charword_model"] for row in rows] == ["en", "en", "zh", "en"]
    assert message.count("bundled model en") == message.count("bundled model zh") == 1
    _, output, message = command("tag", TEXTS[2])
    assert output == "[江泽民](PER)在[北京](LOC)会见了客人。\n" and "model zh" in message and "model en" not in message


def test_python_takes_one_text_a_list_an_iterable_or_words():
    tagger = charword.load()
    assert [toy.found(tagger(text)) for text in TEXTS] == list(map(toy.found, tagger(TEXTS))) == FOUND
    assert list(map(toy.found, tagger(iter(TEXTS)))) == FOUND
    assert toy.found(tagger(["in", "Paris"], is_split_into_words=True)) == [("LOC", 3, 8)]
    with pytest.raises(TypeError, match="Expected a string"):
        tagger([3])


def test_results_show_in_a_notebook_and_are_otherwise_lists():
    results = charword.load("en")(["<b>He left</b> Paris & Rome"] * 52)
    page = results._repr_html_()
    assert page.count("&lt;b&gt;He left&lt;/b&gt; <mark") == 50 and "and 2 more texts" in page
    assert b"charword" not in pickle.dumps(results) and pickle.loads(pickle.dumps(results)) == results


def test_a_notebooks_legend_has_the_types_that_were_found():
    tagger = charword.load()
    assert set(tagger.types) == {*charword.load("en").types, *charword.load("zh").types}
    for strategy in ("simple", "none"):
        page = tagger(["He left Paris", "She met Anna Lund"], aggregation_strategy=strategy)._repr_html_()
        assert re.findall(r"<li.*?>(\w+)</b> (.*?)</li>", page) == [("LOC", "a place"), ("PER", "a person")]
    assert "<ul" not in tagger("nothing")._repr_html_() + tagger([])._repr_html_()


def test_digits_of_either_width_give_the_same_entities():
    tagger = charword.load("zh")
    wide, narrow = tagger(["１９９８年，张伟在北京第２中学读书。", "1998年，张伟在北京第2中学读书。"])
    assert wide and [(each["start"], each["end"], each["score"]) for each in wide] == [
        (each["start"], each["end"], pytest.approx(each["score"], abs=1e-5)) for each in narrow
    ]


@pytest.mark.parametrize("name", ["en", "zh"])
def test_a_bundled_model_is_small_and_holds_no_code_or_strokes(name):
    folder = charword.bundled_folder(name)
    assert sum(file.stat().st_size for file in folder.iterdir()) <= 20_000_000 and not list(folder.glob("*.py"))
    assert not json.loads((folder / "tokenizer_tables.json").read_text("utf-8"))["strokes"]
    assert ModelCard.load(folder / "README.md").data.language == name
    assert AutoModelForTokenClassification.from_pretrained(folder).dtype.itemsize == 4


def test_a_model_of_the_users_own_with_that_name_comes_first(char_tagger, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "zh").mkdir()
    (tmp_path / "en").symlink_to(char_tagger)
    assert charword.load("en").model.config.hidden_size == 32 and charword.load("zh").tokenizer.unit == "character"


@pytest.mark.parametrize("start", ["--lm", "--base"])
def test_a_bundled_model_starts_a_users_own(start, command, files, tmp_path):
    data = ["--train", files / "en.dev", "--dev", files / "en.dev"]
    assert command("train", "tagger", start, "en", *data, "--output", tmp_path, "--max-steps", 15)[0] == 0
    assert charword.evaluate(tmp_path, files / "en.train")["f1"] > 0.7
    card = ModelCard.load(tmp_path / "README.md")
    assert (card.data.base_model, card.data.language) == (None, "en") and "bundled model `en`" in card.text


def test_a_pushed_copy_loads_without_charword(hub, tmp_path):
    environment = hub.environment(tmp_path)
    subprocess.run([sys.executable, "-m", "charword", "push", "zh", "me/zh"], env=environment, check=True)
    assert "MODEL = 'me/zh'" in hub.files["me/zh"]["README.md"].decode()
    program = f"""import sys, transformers
sys.modules["charword"] = None
assert transformers.pipeline("token-classification", "me/zh", trust_remote_code=True)("{TEXTS[2]}")[1]["start"] == 4"""
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


@pytest.mark.parametrize(("name", "test"), [("en", "conll2003_en/eng.testb.gz"), ("zh", "msra_ner/msra_test_bio.gz")])
def test_the_card_states_the_true_score(name, test, real_data):
    stated = ModelCard.load(charword.bundled_folder(name) / "README.md").data.eval_results[-1].metric_value
    assert charword.evaluate(name, real_data / test)["f1"] == pytest.approx(stated, abs=5e-4)
