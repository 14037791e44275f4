import json
import re
import shutil
from pathlib import Path

import pytest
import torch
from transformers import AutoModel, AutoModelForTokenClassification, AutoTokenizer

import charword
from charword.inference.loading import load_pretrained

PACKAGE = Path(charword.__file__).parent


def test_travelling_modules_have_unique_names_and_need_only_transformers():
    folders = ("configuration", "tokenization", "modeling", "pipelines")
    modules = [file for folder in folders for file in (PACKAGE / folder).rglob("[!_]*.py")]
    assert len({file.name for file in modules}) == len(modules)
    for file in modules:
        assert not re.search(r"^\s*(from|import) (charword|datasets|evaluate|accelerate)\b", file.read_text(), re.M)


def test_a_model_carries_only_its_own_family(word_aligned, lm):
    assert not list(word_aligned.glob("*char_lm*")) and not list(lm.glob("*word_aligned*"))
    assert set(json.loads((lm / "config.json").read_text())["auto_map"]) == {
        "AutoConfig",
        "AutoModel",
        "AutoModelForCausalLM",
    }


def test_the_auto_classes_know_the_installed_classes(any_tagger):
    folder = any_tagger[0]
    for auto_class in (AutoModel, AutoModelForTokenClassification, AutoTokenizer):
        assert type(auto_class.from_pretrained(folder, trust_remote_code=False)).__module__.startswith("charword.")


def test_every_weight_survives_saving_and_no_pickle_is_read(any_tagger, tmp_path, monkeypatch):
    model, tokenizer = load_pretrained(any_tagger[0])
    model.load_state_dict({name: torch.full_like(value, 0.5) for name, value in model.state_dict().items()})
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    monkeypatch.setattr(torch, "load", None)
    assert all((value == 0.5).all() for value in load_pretrained(tmp_path)[0].state_dict().values())


def test_a_saved_model_does_not_need_its_base_encoder(encoder, tmp_path):
    base = shutil.copytree(encoder, tmp_path / "base")
    model = charword.BertWordAlignedForTokenClassification.from_encoder(base)
    tagger = charword.load(model, charword.WordAlignedTokenizer.from_encoder(base))
    tagger.save_pretrained(tmp_path / "model")
    shutil.rmtree(base)
    assert charword.load(tmp_path / "model")("王芳") == tagger("王芳") != []


def test_loading_runs_no_saved_code(word_aligned, tmp_path):
    folder = shutil.copytree(word_aligned, tmp_path / "model", ignore=shutil.ignore_patterns("checkpoint-*"))
    for file in folder.glob("*.py"):
        file.write_text("raise SystemExit('saved code ran')")
    assert charword.load(folder)("王芳在杭州")


@pytest.mark.parametrize("name", ["config.json", "tokenizer_config.json"])
def test_a_newer_format_is_refused(lm, tmp_path, name):
    file = shutil.copytree(lm, tmp_path / "model") / name
    file.write_text(json.dumps({**json.loads(file.read_text()), "format_version": 99}))
    with pytest.raises(ValueError, match=r"format 99.*Upgrade charword"):
        charword.load(file.parent)


@pytest.mark.parametrize("family", ["word_aligned", "char_tagger"])
@pytest.mark.parametrize("keep", [None, 0, -100])
def test_a_missing_empty_or_cut_file_is_named(request, family, keep, tmp_path):
    folder = tmp_path / "model"
    shutil.copytree(request.getfixturevalue(family), folder, ignore=shutil.ignore_patterns("checkpoint-*"))
    for file in [folder / "config.json", folder / "model.safetensors", *folder.glob("tokenizer*.json")]:
        whole = file.read_bytes()
        file.unlink() if keep is None else file.write_bytes(whole[:keep])
        with pytest.raises((ValueError, OSError), match=re.escape(file.name)):
            charword.load(folder)
        file.write_bytes(whole)


def test_weights_that_do_not_fit_the_config_are_refused(lm, tmp_path):
    file = shutil.copytree(lm, tmp_path / "model") / "config.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), "embedding_size": 3}))
    with pytest.raises(ValueError, match=r"model\.safetensors has \d weights of other sizes than config\.json"):
        charword.load(file.parent)


def test_plain_encoders_and_ours_are_not_mistaken_for_each_other(encoder, word_aligned):
    with pytest.raises(ValueError, match="not a plain BERT-like encoder"):
        charword.BertWordAlignedModel.from_encoder(word_aligned)
    with pytest.raises(ValueError, match="from_encoder"):
        charword.BertWordAlignedForTokenClassification.from_pretrained(encoder)
    with pytest.raises(ValueError, match=r"tokenizer_config\.json .* not a WordAlignedTokenizer"):
        charword.WordAlignedTokenizer.from_pretrained(encoder)
    with pytest.raises(ValueError, match="no option 'heads'"):
        charword.BertWordAlignedModel.from_encoder(encoder, heads=2)
