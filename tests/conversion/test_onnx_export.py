import pytest
import toy
from onnx_runtime import needs_onnx

import charword


@needs_onnx
def test_onnx_gives_the_same_entities_at_any_batch_and_length(any_tagger, tmp_path):
    folder, sentences, delimiter = any_tagger
    texts = [delimiter.join(tokens) for tokens, _ in sentences]
    texts += [delimiter.join(texts) * 3, "", "a"]
    exported, original = charword.export_onnx(folder, tmp_path), charword.load(folder)
    assert not list(tmp_path.glob("*.safetensors"))
    for results in (exported(texts), [exported(text) for text in texts]):
        for found, expected in zip(results, original(texts), strict=True):
            assert toy.found(found) == toy.found(expected)
            assert [entity["score"] for entity in found] == pytest.approx(
                [entity["score"] for entity in expected], abs=1e-4
            )
