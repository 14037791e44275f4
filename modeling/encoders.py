"""Pretrained BERT-like encoders, as parts of a model."""

import os
from typing import Any

import torch
from torch import nn
from transformers import AutoModel, AutoModelForTokenClassification

# No code or kernel is fetched, and training starts from full precision.
SAFE_LOADING = {"dtype": torch.float32, "trust_remote_code": False, "use_kernels": False, "output_loading_info": True}


def new_encoder(config: Any) -> Any:
    return without_pooler(AutoModel.from_config(config, trust_remote_code=False))


def pretrained_encoder(location: str | os.PathLike[str]) -> Any:
    encoder, report = AutoModel.from_pretrained(location, **SAFE_LOADING)
    if encoder.config.is_encoder_decoder or hasattr(encoder.config, "format_version"):
        raise ValueError(f"{location} is a {type(encoder).__name__}, not a plain BERT-like encoder.")
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler.")):
        raise ValueError(f"{location} lacks {len(missing)} of its encoder's weights, such as {missing[0]}.")
    return without_pooler(encoder)


def without_pooler(encoder: Any) -> Any:
    if hasattr(encoder, "pooler"):  # It is never read, and weights without gradients stall distributed training.
        encoder.pooler = None
    return encoder


def stock_layers(tagger: Any) -> nn.Sequential:
    """What one of transformers' own taggers has between its encoder and its classifier, apart from dropout."""
    ends = (tagger.base_model, tagger.classifier)
    return nn.Sequential(*(part for part in tagger.children() if part not in ends and list(part.parameters())))


def new_stock_layers(config: Any) -> nn.Sequential:
    return stock_layers(AutoModelForTokenClassification.from_config(config, trust_remote_code=False))
