import json
import os
import string
import subprocess
import sys

import pytest
import torch
from transformers import AutoTokenizer, BertConfig, TokenizersBackend

from charword import CharLMTokenizer, Lexicon, WordAlignedTokenizer
from charword.configuration.saved_format import FORMAT_VERSION


@pytest.fixture(scope="module", params=["char-lm", "word-aligned"])
def tokenizer(request, encoder):
    if request.param == "char-lm":
        return CharLMTokenizer.from_symbols(string.printable, words=["Oslo"])
    return WordAlignedTokenizer.from_encoder(encoder, unit="word")


def test_no_private_hook_of_transformers_is_overridden(tokenizer):
    ours = {name for cls in type(tokenizer).__mro__ if cls.__module__.startswith("charword.") for name in vars(cls)}
    overridden = {name for name in ours if callable(getattr(TokenizersBackend, name, None))}
    assert "pad" in overridden
    assert not [name for name in overridden if name.startswith(("_", "convert_to")) and not name.endswith("__")]


def test_encode_and_tokenize_agree_with_a_call(tokenizer):
    encoding = tokenizer("Anna's in  Oslo")
    assert tokenizer.encode("Anna's in  Oslo") == encoding["input_ids"]
    assert tokenizer.tokenize("Anna's in  Oslo") == encoding.tokens()[1:-1]


@pytest.mark.parametrize("options", [{}, {"padding_side": "left"}, {"pad_to_multiple_of": 8}])
def test_padding_afterwards_is_padding_in_the_call(tokenizer, options):
    texts = ["Oslo", "Anna left Oslo"]
    expected = dict(tokenizer(texts, padding=True, **options))
    assert dict(tokenizer.pad(tokenizer(texts), **options)) == expected
    tensors = [{name: torch.tensor(row) for name, row in tokenizer(text).items()} for text in texts]
    assert {name: rows.tolist() for name, rows in tokenizer.pad(tensors, **options).items()} == expected
    options = options | {"padding": "max_length", "max_length": 16}
    assert dict(tokenizer.pad(tokenizer("Oslo"), **options)) == dict(tokenizer("Oslo", **options))


def test_a_subclass_is_saved_without_its_script_or_any_path(tokenizer, encoder, tmp_path):
    class Mine(type(tokenizer)):
        pass

    first, second = tmp_path / "first", tmp_path / "second"
    tokenizer.save_pretrained(first)
    Mine.register_for_auto_class()
    files = Mine.from_pretrained(first, format_version=1, cache_dir=tmp_path).save_pretrained(second)
    assert sorted(map(os.path.basename, files)) == sorted(file.name for file in first.iterdir())
    for file in second.iterdir():
        assert file.read_bytes() == (first / file.name).read_bytes()
        assert os.fsencode(encoder) not in file.read_bytes()
    assert json.loads((second / "tokenizer_config.json").read_bytes())["format_version"] == FORMAT_VERSION
    remote = AutoTokenizer.from_pretrained(second, config=BertConfig(), trust_remote_code=True)
    assert dict(remote("Anna left Oslo")) == dict(tokenizer("Anna left Oslo"))


@pytest.mark.parametrize("damage", [None, lambda old: old[: len(old) // 2], lambda _: b"{}", lambda _: b"\xff"])
@pytest.mark.parametrize("part", ["tokenizer.json", "tokenizer_config.json", "tables_file"])
def test_a_damaged_file_is_named(tokenizer, part, damage, tmp_path):
    tokenizer.save_pretrained(tmp_path)
    file = tmp_path / tokenizer.vocab_files_names.get(part, part)
    if damage:
        file.write_bytes(damage(file.read_bytes()))
    else:
        file.unlink()
    with pytest.raises((ValueError, OSError), match=file.name):
        type(tokenizer).from_pretrained(tmp_path)


def test_an_option_is_honoured_or_refused(tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path)
    loaded = type(tokenizer).from_pretrained(tmp_path, model_max_length=4, add_prefix_space=True)
    assert len(loaded("Anna left Oslo", tokenizer_kwargs={"truncation": True})["token_roles"]) == 4
    for option in ({"unit": "character"}, {"do_lower_case": True}):
        with pytest.raises(ValueError, match=next(iter(option))):
            type(tokenizer).from_pretrained(tmp_path, **option)
    with pytest.raises(TypeError, match="`max_len`"):
        tokenizer("Oslo", max_len=3)


def test_options_that_nothing_would_use_are_refused(encoder):
    with pytest.raises(ValueError, match="not among the `segmenters`"):
        WordAlignedTokenizer.from_encoder(encoder, lexicons={"mine": Lexicon.from_counts({"北京": 1})})
    with pytest.raises(ValueError, match="take the place of `words`"):
        CharLMTokenizer.from_symbols([], unit="character", words=["北"], word_classes=True)
    with pytest.raises(ValueError, match="split_special_tokens"):
        CharLMTokenizer.from_symbols([])("<pad>", split_special_tokens=False)


def test_saving_with_push_to_hub_pushes_every_file(hub, tmp_path):
    program = """
from charword.tokenization.tokenization_char_lm import CharLMTokenizer
tokenizer = CharLMTokenizer.from_symbols("ab", words=["ab"])
tokenizer.save_pretrained("saved", push_to_hub=True, repo_id="me/tokenizer", private=True)
assert dict(CharLMTokenizer.from_pretrained("me/tokenizer")("ab")) == dict(tokenizer("ab"))
"""
    subprocess.run([sys.executable, "-c", program], env=hub.environment(tmp_path), cwd=tmp_path, check=True)
    assert hub.private["me/tokenizer"] and all(
        file.name in hub.files["me/tokenizer"] for file in tmp_path.glob("saved/*")
    )
