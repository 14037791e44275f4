import pytest
import torch

import charword

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"])
def test_cuda_finds_the_same_entities_as_a_cpu(any_tagger, precision):
    folder, sentences, delimiter = any_tagger
    texts = [delimiter.join(tokens) for tokens, _ in sentences]
    on_cuda, on_cpu = charword.load(folder, precision=precision)(texts), charword.load(folder, device="cpu")(texts)
    tolerance = 0.05 if precision == "bf16" else 1e-4
    assert on_cuda == [
        [{**each, "score": pytest.approx(each["score"], abs=tolerance)} for each in row] for row in on_cpu
    ]


def test_cuda_gives_the_same_loss_and_gradients_as_a_cpu(any_tagger):
    folder, sentences, delimiter = any_tagger
    results = []
    for device in ("cuda", "cpu"):
        tagger = charword.load(folder, device=device)
        model = tagger.model.double()
        inputs = tagger.tokenizer(
            [delimiter.join(tokens) for tokens, _ in sentences], padding=True, return_tensors="pt"
        )
        with torch.backends.cudnn.flags(enabled=False):  # cuDNN gives an LSTM's gradients only in training mode.
            loss = model(**inputs.to(device), labels=torch.zeros_like(inputs["input_ids"], device=device)).loss
        results.append([loss, *torch.autograd.grad(loss, [each for each in model.parameters() if each.requires_grad])])
    torch.testing.assert_close(*results, check_device=False, rtol=1e-4, atol=1e-6)
