"""Opens one of transformers' own taggers as a charword model with the same weights."""

import os
from collections.abc import Mapping
from typing import Any

import torch
from transformers import AutoModelForTokenClassification

from ..configuration.configuration_word_aligned import BertWordAlignedConfig
from ..configuration.tag_schemes import OUTSIDE, split_tag
from ..modeling.encoders import SAFE_LOADING, stock_layers, without_pooler
from ..modeling.modeling_word_aligned import BertWordAlignedForTokenClassification
from ..tokenization.tokenization_word_aligned import WordAlignedTokenizer

_PROBE = "Anna Lund left Oslo."


def is_stock_tagger(config: Mapping[str, Any]) -> bool:
    return "format_version" not in config and (config.get("architectures") or [""])[0].endswith("TokenClassification")


def load_stock_tagger(location: str | os.PathLike[str]) -> tuple[Any, WordAlignedTokenizer]:
    """A word takes the tag of its first piece, which is the one that such taggers are trained on."""
    stock, report = AutoModelForTokenClassification.from_pretrained(location, **SAFE_LOADING)
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"{location} lacks {len(missing)} of its weights, such as {missing[0]}.")
    unsupported = ValueError(f"{location} is a {type(stock).__name__}, which is not an encoder under a classifier.")
    if not isinstance(getattr(stock, "classifier", None), torch.nn.Linear) or stock.config.is_encoder_decoder:
        raise unsupported
    tokenizer = WordAlignedTokenizer.from_encoder(location, segmenters=[], unit="word")
    tokenizer.name_or_path = os.fspath(location)
    layers = stock_layers(stock)
    config = BertWordAlignedConfig.from_options(
        encoder_config=stock.config,
        id2label=_labels(stock.config.id2label),
        segmenters=[],
        use_crf=False,
        stock_layers=bool(layers),
    )
    with torch.device("meta"):  # Every weight is replaced.
        model = BertWordAlignedForTokenClassification(config)
    model.word_aligned.encoder = without_pooler(stock.base_model)
    model.stock_layers, model.head.classifier = layers, stock.classifier

    inputs = tokenizer(_PROBE, return_tensors="pt")
    del inputs["token_roles"]
    with torch.no_grad():
        if not torch.allclose(model.eval()(**inputs).logits, stock(**inputs).logits, atol=1e-4):
            raise unsupported
    return model, tokenizer


def _labels(id2label: Mapping[int, str]) -> dict[int, str]:
    """Bare types beside `O` mark entities, which go on for as long as the type stays the same."""
    labels = id2label.values()
    is_bare = OUTSIDE in labels and not any(split_tag(label)[0] for label in labels)
    return {index: f"I-{label}" if is_bare and label != OUTSIDE else label for index, label in id2label.items()}
