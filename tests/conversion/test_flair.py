import json
import os
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from onnx_runtime import needs_onnx

import charword
from charword.configuration.tag_schemes import spans_from_tags

SUPPORT = Path(__file__).parents[1] / "support"


@pytest.fixture(scope="module")
def oracle(flair_python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("flair")
    environment = {**os.environ, "FLAIR_CACHE_ROOT": str(folder / "cache")}
    subprocess.run([flair_python, SUPPORT / "flair_oracle.py", folder], check=True, cwd=folder, env=environment)
    expected = json.loads((folder / "expected.json").read_text())
    return folder, [text.split() for text in expected["sentences"]], expected


@pytest.mark.parametrize("name", ["plain", "projection", "two-layers", "no-whitespace"])
def test_word_vectors_are_flairs(oracle, name, tmp_path):
    folder, sentences, expected = oracle
    files = [folder / f"{name}-backward.pt", folder / f"{name}-forward.pt"]
    embedder = charword.convert(files, tmp_path, with_whitespace=name != "no-whitespace")
    for words, vectors in zip(embedder(sentences, is_split_into_words=True), expected["vectors"][name], strict=True):
        np.testing.assert_allclose([word["vector"] for word in words], vectors, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    "name",
    [
        "words-first",
        "words-last",
        "characters",
        "characters-alone",
        "no-crf",
        "no-rnn",
        "bio",
        "parts-of-speech",
        "pickled-modules",
    ],
)
def test_tags_are_flairs(oracle, name, tmp_path):
    folder, sentences, expected = oracle
    tagger = charword.convert(folder / f"{name}.pt", tmp_path)
    inputs = tagger.tokenizer(sentences, is_split_into_words=True, padding=True, return_tensors="pt").to(tagger.device)
    best, labels = tagger.model(**inputs).logits.argmax(2), tagger.model.config.labels
    found = [[labels[tag] for tag in row[roles == 1]] for row, roles in zip(best, inputs["token_roles"], strict=True)]
    in_bio = [[tag.replace("S-", "B-").replace("E-", "I-") for tag in tags] for tags in expected["tags"][name]]
    assert len({tag for tags in in_bio for tag in tags}) > 1
    assert found == in_bio
    assert list(map(spans_from_tags, tagger.tag_words(sentences))) == list(map(spans_from_tags, in_bio))


@needs_onnx
def test_flairs_character_features_are_exported_too(oracle, tmp_path):
    folder, sentences, _ = oracle
    converted = charword.convert(folder / "characters.pt", tmp_path / "converted")
    exported = charword.export_onnx(tmp_path / "converted", tmp_path / "exported")
    assert list(exported.tag_words(sentences)) == list(converted.tag_words(sentences))


@pytest.mark.parametrize(("name", "part"), [("gru", "a tagger with a GRU"), ("one-hot", "OneHotEmbeddings")])
def test_what_cannot_be_converted_is_refused_by_name(oracle, name, part, tmp_path):
    with pytest.raises(ValueError, match=f"does not support {part}"):
        charword.convert(oracle[0] / f"{name}.pt", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_a_converted_tagger_goes_on_training(oracle, files, tmp_path):
    before = charword.convert(oracle[0] / "characters.pt", tmp_path / "converted")
    data = {"train": files / "en.train", "dev": files / "en.dev"}
    after = charword.train_tagger(
        base=tmp_path / "converted", **data, output=tmp_path / "out", learning_rate=0.1, num_train_epochs=20, bf16=False
    )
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
