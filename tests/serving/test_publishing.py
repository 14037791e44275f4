import json
import shutil

import pytest
from huggingface_hub import constants

import charword


@pytest.fixture(autouse=True)
def own_hub(hub, monkeypatch):
    downloads = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, hub.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", downloads)
    monkeypatch.setattr(constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 60)
    monkeypatch.setenv("HF_TOKEN", "hf_dummy")


def test_a_push_removes_what_only_an_earlier_one_needed_and_nothing_else(hub, word_aligned):
    charword.push(word_aligned, "me/model")
    charword.push("en", "me/fresh")
    files, fresh = hub.files["me/model"], hub.files["me/fresh"]
    edited, deleted, *stale = sorted(files.keys() - fresh.keys())
    theirs = {
        edited: b"# Mine",
        "charword_notes.py": b"",
        "handler.py": b"",
        "onnx/model.onnx": b"",
        ".gitattributes": b"",
    }
    files |= theirs
    del files[deleted]
    for _ in range(2):
        charword.push("en", "me/model")
        assert stale and files.keys() == fresh.keys() | theirs.keys() and theirs.items() <= files.items()
    assert hub.commits["me/model"] == 3


def test_a_model_without_a_card_leaves_the_repository_its_own(hub, word_aligned, tmp_path):
    charword.push(word_aligned, "me/model")
    before = dict(hub.files["me/model"])
    charword.push(shutil.copytree(word_aligned, tmp_path / "bare", ignore=shutil.ignore_patterns("*.md")), "me/model")
    assert hub.files["me/model"].keys() == before.keys() and hub.files["me/model"]["README.md"] == before["README.md"]
    assert "training_curve.svg" in json.loads(hub.files["me/model"]["charword_push.json"])


@pytest.mark.parametrize("record", [b"{", b"3", b'["old.py"]'])
def test_a_damaged_record_removes_nothing(hub, word_aligned, record):
    hub.files["me/model"] = {"charword_push.json": record, "old.py": b""}
    charword.push(word_aligned, "me/model")
    assert "old.py" in hub.files["me/model"]


def test_a_space_that_needs_a_paid_plan_is_explained(hub, word_aligned, command):
    hub.is_paid = False
    status, _, error = command("push", word_aligned, "me/model", "--space")
    assert status == 2 and "me/model is pushed" in error and "paid plan" in error and "drop --space" in error
    assert list(hub.files) == ["me/model"]
    hub.is_paid = True
    for _ in range(2):
        assert command("push", word_aligned, "me/model", "--space")[0] == 0
    assert "app.py" in hub.files["spaces/me/model"]
