import math

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModel, BertConfig, DistilBertConfig, ElectraConfig, ErnieConfig, RobertaConfig

from charword import (
    BertWordAlignedConfig,
    BertWordAlignedForTokenClassification,
    BertWordAlignedModel,
    WordAlignedTokenizer,
)
from charword.modeling.word_aligned_attention import MultiSourceAttention, WordPlaces

WORD_IDS = torch.tensor(
    [
        [[1, 2, 2, 2, 3, 4, 4], [1, 2, 3, 3, 3, 3, 4]],
        [[1, 2, 2, 3, 0, 0, 0], [1, 2, 3, 4, 0, 0, 0]],
        [[0, 0, 1, 2, 3, 4, 5], [0, 0, 1, 1, 1, 1, 1]],
    ]
).mT


def naive(layer, config, states, word_ids):
    """One unpadded sentence, step by step as the method is described."""
    activation = torch.relu if config.use_relu else lambda values: values
    fused = {"sources": 0, "with-encoder": torch.tanh(layer.fusion(states)), "residual": states}[config.fusion]
    for source, ids in zip(layer.sources, word_ids.T.tolist(), strict=True):
        heads = []
        parts = activation(source.query_key_value(states)).chunk(3, dim=1)
        for query, key, value in zip(*(part.chunk(config.num_word_heads, dim=1) for part in parts), strict=True):
            attention = torch.softmax(query @ key.T / math.sqrt(query.shape[1]), dim=1)
            lines = attention if config.pooling_axis == "queries" else attention.T
            pooled = []
            for word in ids:
                group = torch.stack([line for line, other in zip(lines, ids, strict=True) if other == word])
                pooled.append(source.max_share * group.max(0).values + (1 - source.max_share) * group.mean(0))
            heads.append(torch.stack(pooled, dim=0 if config.pooling_axis == "queries" else 1) @ value)
        fused = fused + torch.tanh(layer.fusion(activation(source.output(torch.cat(heads, dim=1)))))
    return fused


@pytest.mark.parametrize("heads", [1, 3, 12])
@pytest.mark.parametrize("axis", ["queries", "keys"])
@pytest.mark.parametrize(("fusion", "use_relu"), [("sources", False), ("with-encoder", True), ("residual", False)])
def test_the_layer_equals_a_naive_loop(heads, axis, fusion, use_relu):
    torch.manual_seed(0)
    options = {"num_word_heads": heads, "pooling_axis": axis, "fusion": fusion, "use_relu": use_relu}
    config = BertWordAlignedConfig(encoder_config=BertConfig(hidden_size=24), segmenters=["a", "b"], **options)
    layer = MultiSourceAttention(config).double().eval()
    layer.sources[0].max_share.data.fill_(0.8)
    states = (3 * torch.randn(3, 7, 24, dtype=torch.double)).requires_grad_()
    real = WORD_IDS[..., 0] > 0

    result = layer(states, WORD_IDS)[real]
    expected = torch.cat([naive(layer, config, states[row, real[row]], WORD_IDS[row, real[row]]) for row in range(3)])
    torch.testing.assert_close(result, expected)
    inputs, direction = [states, *layer.parameters()], torch.randn_like(result)
    torch.testing.assert_close(*(torch.autograd.grad(values, inputs, direction) for values in (result, expected)))


def test_attention_that_underflows_has_finite_gradients():
    layer = MultiSourceAttention(
        BertWordAlignedConfig(encoder_config=BertConfig(hidden_size=24), segmenters=["a", "b"])
    )
    layer(1e3 * torch.randn(3, 7, 24), WORD_IDS).sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in layer.parameters())


def test_without_segmenters_the_model_is_the_plain_encoder(encoder):
    inputs = WordAlignedTokenizer.from_encoder(encoder, segmenters=[])("王芳在杭州", return_tensors="pt")
    plain = AutoModel.from_pretrained(encoder)(inputs["input_ids"]).last_hidden_state
    assert torch.equal(BertWordAlignedModel.from_encoder(encoder, segmenters=[])(**inputs).last_hidden_state, plain)


def test_a_new_model_starts_as_the_plain_encoder(encoder):
    inputs = WordAlignedTokenizer.from_encoder(encoder)("王芳在杭州", return_tensors="pt")
    plain = AutoModel.from_pretrained(encoder)(inputs["input_ids"]).last_hidden_state
    model = BertWordAlignedModel.from_encoder(encoder)
    torch.testing.assert_close(model(**inputs).last_hidden_state, plain)
    torch.nn.init.normal_(model.word_places.weight)
    assert not torch.allclose(model(**inputs).last_hidden_state, plain)


@pytest.mark.parametrize(("start", "is_the_mean"), [("identity", True), ("random", False)])
def test_from_the_identity_attention_starts_as_the_mean_of_each_word(start, is_the_mean):
    torch.manual_seed(0)
    encoder_config = BertConfig(vocab_size=9, hidden_size=384, num_hidden_layers=0)
    model = BertWordAlignedModel(BertWordAlignedConfig(encoder_config=encoder_config, attention_init=start)).eval()
    source, states, ids = model.word_attention.sources[0], torch.randn(1, 7, 384), WORD_IDS[:1, :, 0]
    source.max_share.data.zero_()
    means = torch.stack([states[0, ids[0] == word].mean(0) for word in ids[0]])
    assert torch.allclose(source(states, ids)[0], source.output(means), atol=1e-3) == is_the_mean


def test_loading_keeps_the_trained_attention(word_aligned):
    name = "word_aligned.word_attention.sources.0.query_key_value.weight"
    model = BertWordAlignedForTokenClassification.from_pretrained(word_aligned)
    assert torch.equal(model.get_parameter(name), load_file(word_aligned / "model.safetensors")[name])


def test_word_places_equal_a_naive_loop():
    layer = WordPlaces(2, 5)
    torch.nn.init.normal_(layer.weight)
    for result, word_ids in zip(layer(WORD_IDS), WORD_IDS, strict=True):
        expected = 0
        for vectors, ids in zip(layer.weight, word_ids.T.tolist(), strict=True):
            places = [2 * (word not in ids[:at]) + (word not in ids[at + 1 :]) for at, word in enumerate(ids)]
            expected = expected + vectors[places]
        torch.testing.assert_close(result, expected)


def test_word_ids_must_match_the_segmenters(encoder):
    inputs = WordAlignedTokenizer.from_encoder(encoder, segmenters=["jieba"])("王芳", return_tensors="pt")
    with pytest.raises(ValueError, match=r"shape \[1, 4, 3\]"):
        BertWordAlignedModel.from_encoder(encoder)(**inputs)


@pytest.mark.parametrize("config_class", [DistilBertConfig, ElectraConfig, ErnieConfig, RobertaConfig])
def test_other_encoders_train_and_reload(config_class, encoder, tmp_path):
    config = config_class(vocab_size=200, hidden_size=16, num_hidden_layers=1, num_attention_heads=2, pad_token_id=0)
    AutoModel.from_config(config).save_pretrained(tmp_path / "encoder")
    model = BertWordAlignedForTokenClassification.from_encoder(tmp_path / "encoder", num_labels=3, use_crf=True)
    inputs = WordAlignedTokenizer.from_encoder(encoder)("王芳在杭州", return_tensors="pt")
    output = model(**inputs, labels=torch.ones_like(inputs["input_ids"]))
    output.loss.backward()
    assert all(parameter.grad is not None for parameter in model.parameters())
    model.save_pretrained(tmp_path / "model")
    torch.testing.assert_close(type(model).from_pretrained(tmp_path / "model")(**inputs).logits, output.logits)


def test_no_kernels_are_fetched_from_the_hub(encoder, word_aligned):
    for model in (BertWordAlignedModel.from_encoder(encoder), BertWordAlignedModel.from_pretrained(word_aligned)):
        assert not model.use_kernels and not model.encoder.use_kernels
