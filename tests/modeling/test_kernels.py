import copy
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import toy
from torch import nn
from transformers import AutoConfig

import charword
from charword.modeling.fast import fast_linear, fast_lstm, kernels
from charword.modeling.fast.fast_dropout import FastDropout
from charword.modeling.fast.fast_path import FastPath, training_twin
from charword.modeling.lstm import LSTM
from charword.modeling.ragged import length_mask

TOLERANCES = {"fp32": 1e-5, "bf16": 3e-2, "int8": 3e-2}


@pytest.fixture(params=kernels.PRECISIONS)
def precision(request):
    if not kernels.has_instructions(request.param.replace("int8", "fp32")):
        pytest.skip(f"this CPU has no instructions for {request.param}")
    assert kernels.has_kernel(request.param)
    torch.manual_seed(0)
    return request.param


@pytest.fixture(autouse=True)
def fallbacks(caplog):
    """A fast path that fails gives the plain one's result, which would pass most tests."""
    caplog.set_level("INFO", "charword.modeling.fast.fast_path")
    expected = []
    yield expected
    assert any("fast path failed" in record.message for record in caplog.get_records("call")) == bool(expected)


def fast(precision, module, *args, method="forward", **kwargs):
    with torch.no_grad():
        return FastPath(module, precision).run(lambda twin: getattr(twin, method)(*args, **kwargs))


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("embedded", [False, True])
@pytest.mark.parametrize("layers", [1, 2])
def test_the_fast_lstm_equals_pytorchs(precision, layers, embedded, backwards):
    lstm, lengths = LSTM(6, 10, layers), torch.tensor([3, 9, 0, 1, 9, 5])
    inputs, embedding = (torch.randint(7, (6, 11)), nn.Embedding(7, 6)) if embedded else (torch.randn(6, 11, 6), None)
    for positions in (None, torch.randint(11, (6, 4))):
        arguments = (inputs, lengths, positions, embedding)
        real = length_mask(lengths, 11) if positions is None else positions < lengths[:, None]
        result = fast(precision, lstm, *arguments, method="outputs_at", backwards=backwards)
        expected = lstm.outputs_at(*arguments, backwards=backwards)
        assert expected.requires_grad and result.isfinite().all()
        torch.testing.assert_close(result[real], expected[real], atol=TOLERANCES[precision], rtol=0)


@pytest.mark.parametrize("seed", range(5))
def test_shared_prefixes_and_repeated_rows_change_no_output(precision, seed):
    torch.manual_seed(seed)
    lstm, embedding, ids, lengths = (
        LSTM(6, 10, 2),
        nn.Embedding(2, 6),
        torch.randint(2, (70, 9)),
        torch.randint(10, (70,)),
    )
    real = length_mask(lengths, 9)
    result, expected = (
        fast(precision, lstm, ids, lengths, None, embedding, method="outputs_at"),
        lstm(embedding(ids))[0],
    )
    torch.testing.assert_close(result[real], expected[real], atol=TOLERANCES[precision], rtol=0)


def encoder_model(model_type):
    sizes = {
        "vocab_size": 20,
        "hidden_size": 16,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 24,
    }
    dropouts = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0, "initializer_range": 0.2}
    config = charword.BertWordAlignedConfig(
        encoder_config=AutoConfig.for_model(model_type, **sizes, **dropouts), segmenters=[]
    )
    mask = torch.tensor([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0], [0, 0, 1, 1, 1], [0, 0, 0, 0, 0]])
    return charword.BertWordAlignedModel(config), {"input_ids": torch.randint(2, 20, (4, 5)), "attention_mask": mask}


@pytest.mark.parametrize("model_type", ["bert", "ernie", "roberta", "xlm-roberta"])
def test_the_fast_encoder_equals_the_librarys(precision, model_type, monkeypatch):
    model, inputs = encoder_model(model_type)
    real, direction = inputs["attention_mask"].bool(), torch.randn(10, 16)
    expected = model.encoder(**inputs).last_hidden_state[real]
    monkeypatch.setattr(type(model.encoder), "forward", None)

    trained = training_twin(model).train()(**inputs).last_hidden_state[real]
    torch.testing.assert_close(trained, expected, atol=1e-5, rtol=0)
    gradients = (torch.autograd.grad(states, list(model.parameters()), direction) for states in (trained, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)
    result = fast(precision, model.eval(), **inputs).last_hidden_state
    assert result.isfinite().all()
    torch.testing.assert_close(result[real], expected, atol=3 * TOLERANCES[precision], rtol=0)


def test_hooks_and_hidden_states_get_the_librarys_layers():
    (model, inputs), calls = encoder_model("bert"), []
    hook = model.encoder.encoder.layer[1].register_forward_hook(lambda *_: calls.append(1))
    fast("fp32", model.eval(), **inputs)
    hook.remove()
    assert calls == [1] and len(fast("fp32", model, **inputs, output_hidden_states=True).hidden_states) == 3


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("probability", [0, 0.001, 0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(probability, dtype):
    torch.manual_seed(0)
    values = torch.ones(333, 1001, dtype=dtype, requires_grad=True)
    dropped = FastDropout(probability)(values.T)
    assert (dropped == 0).float().mean().item() == pytest.approx(probability, abs=0.005)
    assert dropped.float().mean().item() == pytest.approx(1, abs=0.01)
    assert torch.equal(torch.autograd.grad(dropped.sum(), values)[0].T, dropped)
    assert FastDropout(probability).eval()(values) is values


def test_a_rows_product_does_not_depend_on_its_batch(precision):
    layer, rows = nn.Linear(64, 48), torch.randn(5, 3, 64) * torch.tensor([1, 0, 1e3, 1e-3, 1])[:, None, None]
    together = fast(precision, layer, rows)
    torch.testing.assert_close(together[0], layer(rows[0]), atol=TOLERANCES[precision], rtol=0)
    torch.testing.assert_close(
        together[:2], fast(precision, layer, rows[:2]), atol=1e-6 if precision != "bf16" else 1e-2, rtol=0
    )


def train(module):
    optimizer = torch.optim.AdamW(module.parameters(), lr=0.3, fused=True)
    for parameter in module.parameters():
        parameter.grad = torch.randn_like(parameter)
    optimizer.step()


@pytest.mark.parametrize(
    "change",
    [
        train,
        lambda module: [parameter.data.neg_() for parameter in module.parameters()],
        lambda module: [parameter.detach()[-1].add_(1) for parameter in module.parameters()],
        lambda module: [parameter.data[1:].zero_() for parameter in module.parameters()],
        lambda module: [
            parameter.data.view(-1)[-3].add_(1) for parameter in module.parameters() if parameter.ndim == 2
        ],
        lambda module: [parameter.data.copy_(parameter.data.roll(1, -1)) for parameter in module.parameters()],
        lambda module: module.load_state_dict({name: -value for name, value in module.state_dict().items()}),
        lambda module: (module.to(torch.float64), train(module), module.to(torch.float32)),
    ],
)
def test_changed_weights_are_never_served_from_a_packed_copy(precision, change):
    inputs, lengths = torch.randn(2, 5, 8), torch.tensor([5, 5])
    for module, call in (
        (nn.Linear(8, 8), lambda module: fast(precision, module, inputs)),
        (LSTM(8, 8), lambda module: fast(precision, module, inputs, lengths, method="outputs_at")),
    ):
        before = call(module)
        change(module)
        after = call(module)
        assert not torch.equal(before, after) and torch.equal(after, call(copy.deepcopy(module)))


def test_a_precision_block_reaches_only_its_own_model_and_thread(precision):
    (model, inputs), (other, _) = encoder_model("bert"), encoder_model("bert")

    @torch.no_grad()
    def states(model):
        return model.eval()(**inputs).last_hidden_state

    exact, others_exact = states(model), states(other)
    with model.precision(precision), ThreadPoolExecutor() as pool:
        assert torch.equal(states(model), fast(precision, model, **inputs).last_hidden_state)
        assert torch.equal(states(other), others_exact)
        assert torch.equal(pool.submit(states, model).result(), exact)
        with other.precision("fp32"):
            assert not torch.equal(states(model), exact)
    assert torch.equal(states(model), exact)


def test_an_operator_that_fails_in_use_gives_way_to_the_plain_path(any_tagger, precision, fallbacks, monkeypatch):
    folder, sentences, delimiter = any_tagger
    texts = [delimiter.join(tokens) for tokens, _ in sentences]
    expected = charword.load(folder, device="cpu")(texts)
    for module in (fast_linear, fast_lstm):
        monkeypatch.setattr(module, "packed", None)
        monkeypatch.setattr(module, "unpacked_product", None)
    fallbacks.append("expected")
    for found, reference in zip(charword.load(folder, precision=precision, device="cpu")(texts), expected, strict=True):
        assert found == [pytest.approx(entity, abs=1e-5) for entity in reference]


def test_every_precision_tags_alike_and_pipelines_keep_their_own(any_tagger, precision):
    folder, sentences, delimiter = any_tagger
    texts = [delimiter.join(tokens) for tokens, _ in sentences]
    exact = charword.load(folder, device="cpu")
    before = exact(texts)
    results = charword.load(exact.model, exact.tokenizer, precision=precision)(texts)
    assert sum(toy.found(first) != toy.found(second) for first, second in zip(results, before, strict=True)) <= 1
    assert (results == before) == (precision == "fp32") and exact(texts) == before


@pytest.mark.parametrize("missing", ["instructions", "operator"])
def test_without_a_kernel_the_plain_path_gives_the_same(any_tagger, missing, monkeypatch, request):
    folder, sentences, delimiter = any_tagger
    texts = [delimiter.join(tokens) for tokens, _ in sentences]
    expected = charword.load(folder)(texts)
    if missing == "instructions":
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"architecture": "arm64"})
    else:
        monkeypatch.setattr(torch.ops, "mkldnn", object())
    kernels.has_kernel.cache_clear()
    request.addfinalizer(kernels.has_kernel.cache_clear)
    for found, reference in zip(charword.load(folder, precision="int8")(texts), expected, strict=True):
        assert found == [pytest.approx(entity, abs=1e-5) for entity in reference]
    assert not any(map(kernels.has_kernel, kernels.PRECISIONS))
