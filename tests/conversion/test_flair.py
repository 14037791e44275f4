import json
import os
import pickle
import subprocess
import tarfile
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from onnx_runtime import needs_onnx
from other_process import without_charword

import charword
from charword.configuration.tag_schemes import spans_from_tags
from charword.conversion.flair import transformer
from charword.conversion.flair.unpickling import read_checkpoint

SUPPORT = Path(__file__).parents[1] / "support"


@pytest.fixture(scope="module")
def oracle(flair_python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("flair")
    environment = {**os.environ, "FLAIR_CACHE_ROOT": str(folder / "cache")}
    subprocess.run([flair_python, SUPPORT / "flair_oracle.py", folder], check=True, cwd=folder, env=environment)
    expected = json.loads((folder / "expected.json").read_text())
    return folder, [text.split() for text in expected["sentences"]], expected


@pytest.fixture(scope="module")
def old_taggers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old-flair")
    with tarfile.open(SUPPORT.parent / "fixtures" / "old-flair" / "taggers.tar.xz") as archive:
        archive.extractall(folder)
    return folder


@pytest.mark.parametrize("name", ["plain", "projection", "two-layers", "no-whitespace"])
def test_word_vectors_are_flairs(oracle, name, tmp_path):
    folder, sentences, expected = oracle
    files = [folder / f"{name}-backward.pt", folder / f"{name}-forward.pt"]
    embedder = charword.convert(files, tmp_path, with_whitespace=name != "no-whitespace")
    for words, vectors in zip(embedder(sentences, is_split_into_words=True), expected["vectors"][name], strict=True):
        np.testing.assert_allclose([word["vector"] for word in words], vectors, atol=1e-5, rtol=0)


def in_bio(tags):
    return [tag.replace("S-", "B-").replace("E-", "I-") for tag in tags]


def assert_gives(tagger, sentences, flairs_tags):
    inputs = tagger.tokenizer(sentences, is_split_into_words=True, padding=True, return_tensors="pt").to(tagger.device)
    best, labels = tagger.model(**inputs).logits.argmax(2), tagger.model.config.labels
    found = [[labels[tag] for tag in row[roles == 1]] for row, roles in zip(best, inputs["token_roles"], strict=True)]
    expected = list(map(in_bio, flairs_tags))
    assert len({tag for tags in expected for tag in tags}) > 1
    assert found == expected
    assert list(map(spans_from_tags, tagger.tag_words(sentences))) == list(map(spans_from_tags, expected))


@pytest.mark.parametrize(
    "name",
    [
        *("words-first", "words-last", "characters", "characters-alone", "no-crf", "no-rnn", "bio", "parts-of-speech"),
        *("pickled-modules", "several-words", "flert", "flert-unmarked", "all-layers", "first-last", "everything"),
        *("albert", "camembert", "electra", "mpnet"),
    ],
)
def test_tags_are_flairs(oracle, name, tmp_path):
    folder, sentences, expected = oracle
    assert_gives(charword.convert(folder / f"{name}.pt", tmp_path), sentences, expected["tags"][name])


@pytest.mark.parametrize(
    "name",
    [
        *map("-".join, product(["0.7", "0.8", "0.10", "0.11.3", "0.12.2"], ["flert", "layers", "multi"])),
        *("0.11.3-deberta", "0.11.3-deberta-v2", "0.11.3-resaved"),
    ],
)
def test_an_old_releases_tagger_gives_that_releases_tags(old_taggers, name, tmp_path, monkeypatch):
    monkeypatch.chdir(old_taggers)  # They name their tokenizer by a relative path.
    sentences, tags = map(list, zip(*json.loads(Path(f"{name}.json").read_text()), strict=True))
    assert_gives(charword.convert(f"{name}.pt", tmp_path), sentences, tags)


def test_a_tokenizer_that_has_moved_is_asked_for(old_taggers, command, tmp_path):
    checkpoint = old_taggers / "0.10-flert.pt"
    with pytest.raises(ValueError, match=r"tokenizer of pieces.*--tokenizer"):
        charword.convert(checkpoint, tmp_path)
    command("convert", checkpoint, "--output", tmp_path, "--tokenizer", old_taggers / "pieces")
    sentences, tags = map(list, zip(*json.loads(checkpoint.with_suffix(".json").read_text()), strict=True))
    assert_gives(charword.load(tmp_path), sentences, tags)


def test_a_short_document_is_read_in_flairs_context(oracle, tmp_path):
    folder, sentences, expected = oracle
    tagger = charword.convert(folder / "flert-unmarked.pt", tmp_path)
    alone, together = (
        [spans_from_tags(in_bio(tags)) for tags in expected[key]["flert-unmarked"]]
        for key in ("tags", "tags in context")
    )
    assert list(map(spans_from_tags, tagger.tag_words(sentences, documents=[0] * len(sentences)))) == together != alone


def test_flerts_mark_stands_once_between_sentences(oracle, tmp_path):
    tagger, read = charword.convert(oracle[0] / "flert.pt", tmp_path), []
    tagger.model.encoder_states.encoder.get_input_embeddings().register_forward_pre_hook(
        lambda _, ids: read.extend(ids)
    )
    list(tagger.tag_words([["the"], ["cat"]], documents=[0, 0]))
    pieces = map(tagger.tokenizer.pieces.backend.id_to_token, read[-1][0].tolist())
    assert "".join(pieces) == "<s>[FLERT]▁the[FLERT]▁cat[FLERT]</s>"


def test_converted_taggers_load_and_train_without_charword(oracle, hub, tmp_path):
    folder, sentences, expected = oracle
    names, corpus = ["flert", "first-last", "several-words"], [(["the", "cat", "Köln"], ["O", "B-PER", "B-LOC"])] * 16
    for name in names:
        charword.convert(folder / f"{name}.pt", tmp_path / name)
    jobs = [("tag_and_tune", tmp_path / name, sentences, corpus, tmp_path / f"{name}-tuned") for name in names]
    jobs += [("tag_and_tune", tmp_path / f"{name}-tuned", [corpus[0][0]]) for name in names]
    results = without_charword(hub, tmp_path / "home", jobs, HF_HUB_OFFLINE="1")
    for name, before, after in zip(names, results, results[len(names) :], strict=False):
        assert before == list(map(in_bio, expected["tags"][name]))
        assert after == list(charword.load(tmp_path / f"{name}-tuned").tag_words([corpus[0][0]])) == [corpus[0][1]]


def test_a_transformers_config_cannot_name_code(oracle, tmp_path):
    content = read_checkpoint(oracle[0] / "flert.pt")["embeddings"]["config_state_dict"]
    content |= {"attn_implementation": "someone/kernel", "auto_map": {"AutoModel": "someone/model--code.Model"}}
    assert "someone" not in str(vars(transformer._config(content)))


@needs_onnx
@pytest.mark.parametrize("name", ["characters", "several-words", "flert", "all-layers", "first-last"])
def test_a_converted_tagger_is_exported(oracle, name, tmp_path):
    folder, sentences, _ = oracle
    converted = charword.convert(folder / f"{name}.pt", tmp_path / "converted")
    exported = charword.export_onnx(tmp_path / "converted", tmp_path / "exported")
    assert list(exported.tag_words(sentences)) == list(converted.tag_words(sentences))


@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("gru", "a tagger with a GRU"),
        ("one-hot", "OneHotEmbeddings"),
        ("pooled", "PooledFlairEmbeddings, whose"),
        ("modernbert", "transformer embeddings of the type 'modernbert'"),
    ],
)
def test_what_cannot_be_converted_is_refused_by_name(oracle, name, part, tmp_path):
    with pytest.raises(ValueError, match=f"does not support {part}"):
        charword.convert(oracle[0] / f"{name}.pt", tmp_path / "model")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("characters", {"learning_rate": 0.1, "num_train_epochs": 20}),
        ("flert", {"learning_rate": 0.01, "head_learning_rate": 0.3, "per_device_train_batch_size": 16}),
    ],
)
def test_a_converted_tagger_goes_on_training(oracle, name, options, files, tmp_path):
    before = charword.convert(oracle[0] / f"{name}.pt", tmp_path / "converted")
    data = {"train": files / "en.train", "dev": files / "en.dev"}
    after = charword.train_tagger(base=tmp_path / "converted", **data, **options, output=tmp_path / "out", bf16=False)
    assert charword.evaluate(after, data["dev"])["f1"] > charword.evaluate(before, data["dev"])["f1"] + 0.2


def test_a_trained_tagger_gives_flairs_own_tags(flair_models, real_data, tmp_path):
    tagger = charword.convert(flair_models / "tagger.pt", tmp_path)
    expected = charword.read_corpus(flair_models / "testb-predictions.txt.gz")[:500]
    assert list(tagger.tag_words(expected["tokens"])) == expected["tags"]


def test_the_2019_format_with_tensors_on_a_gpu(flair_models, tmp_path):
    assert len(charword.convert(flair_models / "lm-2019-format.pt", tmp_path)("Anna left")) == 2


class Command:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("how", ["zip", "legacy", "bare", "nested"])
def test_a_pickle_that_would_run_a_command_is_refused(how, tmp_path):
    payload, file = Command(os.system, f"touch {tmp_path / 'ran'}"), tmp_path / "model.pt"
    if how == "bare":
        file.write_bytes(pickle.dumps(payload))
    else:
        content = Command(torch.storage._load_from_bytes, pickle.dumps(payload)) if how == "nested" else payload
        torch.save({"state_dict": content}, file, _use_new_zipfile_serialization=how != "legacy")
    with pytest.raises(ValueError, match="Cannot convert" if how == "nested" else r"refers to \w+\.system"):
        charword.convert(file, tmp_path / "model")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("share", [0, 0.1, 0.9])
def test_a_truncated_checkpoint_gives_a_clear_error(zipped, share, tmp_path):
    file = tmp_path / "model.pt"
    torch.save({"state_dict": {"weight": torch.ones(1000)}}, file, _use_new_zipfile_serialization=zipped)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(ValueError, match=r"model\.pt is cut short"):
        charword.convert(file, tmp_path / "model")
