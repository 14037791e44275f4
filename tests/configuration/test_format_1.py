"""Models that were saved in format 1, at commit b88aa1c, must open in every later release. Never save them again.

Each folder of the archive is a tiny model with the code that was saved with it. Its `recorded.json` holds what that
commit gave: the model's `outputs` on pre-split `words`, and the pipeline's `result` on a plain `input`.
"""

import json
import shutil
from pathlib import Path

import pytest
import torch

import charword
from charword.pipelines.loading import load_pretrained

TAGGERS = ["word-aligned-tagger", "sentence-piece-tagger", "char-tagger", "stroke-tagger", "word-class-tagger"]
WITH_RESULTS = [*TAGGERS, "word-aligned-classifier", "word-aligned-answerer"]
WITH_OUTPUTS = [*WITH_RESULTS, "byte-level-tagger", "word-aligned-base", "char-lm", "char-lm-base"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures/format-1.tar.xz", folder, filter="data")
    return folder


def recorded(folder):
    return json.loads((folder / "recorded.json").read_bytes())


def approximately(result):
    return [*map(approximately, result)] if isinstance(result, list) else pytest.approx(result, abs=1e-4)


@pytest.mark.parametrize("name", WITH_OUTPUTS)
def test_the_outputs_are_as_recorded(saved, name):
    record, (model, tokenizer) = recorded(saved / name), load_pretrained(saved / name)
    with torch.no_grad():
        outputs = model(**tokenizer(record["words"], is_split_into_words=True, return_tensors="pt"))
    assert type(model).__name__ == record["class"] and record["outputs"]
    for field, values in record["outputs"].items():
        torch.testing.assert_close(outputs[field][0], torch.tensor(values), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", [*WITH_RESULTS, "onnx-tagger"])
def test_the_results_are_as_recorded(saved, name):
    record = recorded(saved / name)
    assert charword.load(saved / name, device="cpu")(record["input"]) == approximately(record["result"])
