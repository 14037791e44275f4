"""Models that were saved in format 1, at commit b88aa1c, must open in every later release. Never save them again.

Each folder of the archive is a tiny model with the code that was saved with it. Its `recorded.json` holds what that
commit gave: the model's `outputs` on pre-split `words`, and the pipeline's `result` on a plain `input`.
"""

import json
import shutil
from pathlib import Path

import pytest
import torch
from onnx_runtime import needs_onnx
from other_process import without_charword

import charword
from charword.inference.loading import load_pretrained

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


@pytest.mark.parametrize("name", [*WITH_RESULTS, pytest.param("onnx-tagger", marks=needs_onnx)])
def test_the_results_are_as_recorded(saved, name):
    record = recorded(saved / name)
    assert charword.load(saved / name, device="cpu")(record["input"]) == approximately(record["result"])


def test_their_own_saved_code_gives_the_recorded_results(saved, hub, tmp_path):
    records = {name: recorded(saved / name) for name in WITH_RESULTS}
    tasks = dict.fromkeys(TAGGERS, "token-classification")
    jobs = [("use_task", tasks.get(name), saved / name, record["input"]) for name, record in records.items()]
    results = without_charword(hub, tmp_path / "home", jobs, HF_HUB_OFFLINE="1")
    assert [each["result"] for each in results] == [approximately(record["result"]) for record in records.values()]


def test_a_model_that_names_lac_takes_its_words_or_a_lexicon(saved, tmp_path):
    """LAC was built in. Here it takes the name of a source whose words are still at hand."""
    original, folder = saved / "word-aligned-tagger", tmp_path / "lac"
    shutil.copytree(original, folder)
    for file in (folder / name for name in ("config.json", "tokenizer_config.json", "tokenizer_sources.json")):
        file.write_bytes(file.read_bytes().replace(b'"jieba"', b'"lac"'))
    text, expected = recorded(original)["input"], approximately(recorded(original)["result"])
    words = [word for word, _, _ in load_pretrained(original)[1].segment(text)["jieba"]]

    tagger = charword.load(folder, device="cpu")
    with pytest.raises(ValueError, match=r"'lac' is no longer built in.*segmentations.*use_lexicon"):
        tagger(text)
    assert tagger(text, segmentations={"lac": words}) == expected

    (given := tmp_path / "words.json").write_text(json.dumps([{"lac": words}]))
    charword.distil_lexicon("lac", segmentations=given, output=tmp_path / "lac.json")
    tagger.tokenizer.use_lexicon("lac", tmp_path / "lac.json")
    tagger.tokenizer.save_pretrained(folder)
    assert charword.load(folder, device="cpu")(text) == expected


def test_a_byte_level_tagger_now_gives_whole_words(saved):
    """Its recorded result lacks each word's first letter. The types are this tiny model's own."""
    record = recorded(saved / "byte-level-tagger")
    found = charword.load(saved / "byte-level-tagger", device="cpu")(record["input"])
    assert [entity["word"] for entity in found] == ["Anna", "Lund", "New", "York", "Oslo"]
    assert found == approximately(
        [
            {**old, "start": old["start"] - 1, "word": new["word"]}
            for old, new in zip(record["result"], found, strict=True)
        ]
    )
