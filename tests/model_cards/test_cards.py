import re
from xml.etree import ElementTree

import pytest
import toy
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

import charword
from charword.corpora.hub_datasets import hub_id


@pytest.mark.parametrize(
    ("model", "task", "dev", "printed"),
    [
        ("word_aligned_crf", "token-classification", "zh.dev", "entity_group"),
        ("char_tagger", "token-classification", "en.dev", "Anna Lund"),
        ("classifier", "text-classification", "reviews.dev", "label"),
        ("answerer", "question-answering", "questions.dev", "answer"),
        ("lm", "feature-extraction", None, "vector"),
    ],
)
def test_a_card_has_true_metadata_and_a_snippet_that_runs(
    model, task, dev, printed, request, files, monkeypatch, capsys
):
    folder = request.getfixturevalue(model)
    card = ModelCard.load(folder / "README.md")
    assert (card.data.pipeline_tag, card.data.library_name, card.data.base_model) == (task, "transformers", None)
    assert str(files) not in str(card) and ("pip install rjieba" in card.text) == (card.data.language == "zh")
    stated = {result.metric_type: result.metric_value for result in card.data.eval_results}
    if dev:
        scores = charword.evaluate(folder, files / dev)
        assert stated and stated == {name: pytest.approx(scores[name], abs=1e-4) for name in stated}
        assert card.data.widget[0]["output"] and all(f"| {label} |" in card.text for label in scores.get("labels", ()))
    else:
        assert stated["perplexity"] > 1
    assert len(ElementTree.parse(folder / "training_curve.svg").find("{*}polyline").get("points").split()) > 1

    monkeypatch.chdir(folder.parent)
    exec(re.search(r"```python\n(.*?)```", card.text, re.DOTALL)[1], {})
    assert printed in capsys.readouterr().out


def test_the_corpus_is_shown_only_when_asked_and_stays_text(word_aligned_options, tmp_path):
    markup = "<script>alert(1)</script> | ![x](http://e.example) `{{ 1 + 1 }}`\n---\n# 秘密"
    records = [{"text": f"{markup}{row}", "label": f"<img src=x> **{row % 2}**"} for row in range(4)]
    data = toy.write_records(tmp_path / "corpus.jsonl", records)
    options = {**word_aligned_options, "train": data, "dev": data, "max_steps": 1}
    charword.train_word_aligned(**options, output=tmp_path / "private")
    assert not re.search("秘密|corpus.jsonl", (tmp_path / "private/README.md").read_text("utf-8"))

    charword.train_word_aligned(**options, output=tmp_path / "<i>shown", card_examples=2, language="de")
    card = ModelCard.load(tmp_path / "<i>shown/README.md")
    assert card.data.language == "de" and [each["text"] for each in card.data.widget] == [f"{markup}0", f"{markup}1"]
    page = MarkdownIt("commonmark").enable("table").render(card.text)
    assert set(re.findall(r"<(\w+)", page)) == {
        "h1",
        "h2",
        "p",
        "pre",
        "code",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert "<td>&lt;script&gt;alert(1)&lt;/script&gt; | ![x](http://e.example) `{{ 1 + 1 }}` --- # 秘密1</td>" in page


def test_a_users_own_card_is_kept(word_aligned_options, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    charword.train_word_aligned(**word_aligned_options, output=tmp_path, max_steps=1)
    assert (tmp_path / "README.md").read_text() == "mine"


def test_only_the_hubs_datasets_are_named(tmp_path, monkeypatch):
    (tmp_path / "clinic/notes").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    names = ["owner/name/config:test", "clinic/notes", "clinic/notes:train", tmp_path]
    assert list(map(hub_id, names)) == ["owner/name", None, None, None]
