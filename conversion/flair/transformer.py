"""Turns Flair's transformer embeddings into a stacked encoder: its options, its tokenizer's, and its weights."""

import dataclasses
import io
import logging
import tempfile
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from tokenizers import Tokenizer, processors
from transformers import CONFIG_MAPPING, AutoTokenizer, PreTrainedConfig

from ...inference.loading import Location
from ...tokenization.encoder_pieces import CHARACTERS_PER_PIECE
from .embeddings import Transformer, UnsupportedError, Weights

logger = logging.getLogger(__name__)

ENCODER_TYPES = (
    *("albert", "bert", "camembert", "deberta", "deberta-v2", "distilbert"),
    *("electra", "mpnet", "roberta", "xlm-roberta"),
)
"""Their `hidden_states` are the same in today's transformers as in Flair's. ModernBERT's last one, for one, is not."""

# DeBERTa reads these, though its config does not declare them.
_UNDECLARED_SETTINGS = {
    *("attention_head_size", "conv_act", "conv_groups", "conv_kernel_size", "embedding_size"),
    *("norm_rel_ebd", "position_buckets", "share_att_key", "talking_head"),
}
_UNUSED_WEIGHTS = ("pooler.", "embeddings.position_ids")
_SENTENCE_MARK = "[FLERT]"
_CHARACTERS_PER_WORD = 6
_MAX_TOKENIZER_BYTES = 1 << 30


class StackedEncoder(NamedTuple):
    options: dict[str, Any]
    tokenizer_options: dict[str, Any]
    weights: Weights


def stacked_encoder(part: Transformer, tokenizer: Location | None) -> StackedEncoder:
    """`tokenizer` takes the place of the one that the checkpoint holds or names."""
    config = _config(part.settings)
    if any("lora_" in name for name in part.weights):
        raise UnsupportedError("a transformer with adapters that are not merged into it")
    backend = _unzipped(part.tokenizer) if isinstance(part.tokenizer, bytes) and not tokenizer else None
    backend = backend or _pretrained(tokenizer or str(part.tokenizer))
    backend.no_truncation()
    backend.no_padding()
    between = [_mark_sentences(backend)] if part.marks_sentences else []
    if (size := backend.get_vocab_size()) > config.vocab_size:
        raise UnsupportedError(f"a tokenizer of {size:,} pieces for a transformer that has {config.vocab_size:,}")

    max_length = config.max_position_embeddings * CHARACTERS_PER_PIECE["word"]
    options = {
        "encoder_config": config,
        "encoder_layers": part.layers,
        "encoder_layer_mean": part.layer_mean,
        "piece_pooling": part.pooling,
        "pieces_between_sentences": between,
        "context_tokens": min(2 * part.context_words * _CHARACTERS_PER_WORD, max_length),
    }
    pieces = {"tokenizer": backend.to_str(), "unknown_id": None, "spaced": part.is_before_0_12}
    weights = {
        f"encoder_states.encoder.{name}": value
        for name, value in part.weights.items()
        if not name.startswith(_UNUSED_WEIGHTS)
    }
    return StackedEncoder(options, {"encoder": pieces, "model_max_length": max_length}, weights)


def _config(settings: dict[str, Any]) -> Any:
    """Only the architecture's own settings are taken. Others, such as `attn_implementation`, can name code to fetch."""
    if (kind := settings["model_type"]) not in ENCODER_TYPES:
        raise UnsupportedError(f"transformer embeddings of the type {kind!r}, only {', '.join(ENCODER_TYPES)}")
    own, common = ({field.name for field in dataclasses.fields(of)} for of in (CONFIG_MAPPING[kind], PreTrainedConfig))
    return CONFIG_MAPPING[kind](
        **{name: settings[name] for name in (own - common | _UNDECLARED_SETTINGS) & settings.keys()}
    )


def _unzipped(content: bytes) -> Tokenizer:
    with zipfile.ZipFile(io.BytesIO(content)) as archive, tempfile.TemporaryDirectory() as folder:
        if sum(file.file_size for file in archive.infolist()) > _MAX_TOKENIZER_BYTES:
            raise UnsupportedError("a tokenizer of over 1 GiB")
        archive.extractall(folder)
        whole = Path(folder, "tokenizer.json")
        return Tokenizer.from_file(str(whole)) if whole.exists() else _backend(folder)


def _pretrained(location: Location) -> Tokenizer:
    logger.info("Taking the transformer's tokenizer from %s", location)
    try:
        return _backend(location)
    except OSError as error:
        raise ValueError(
            f"The tagger needs the tokenizer of {location}, which cannot be loaded. Flair before 0.11 saved only its "
            "name. Give its folder or Hub id with `--tokenizer`."
        ) from error


def _backend(location: Location) -> Tokenizer:
    tokenizer: Any = AutoTokenizer.from_pretrained(location, trust_remote_code=False)
    if not tokenizer.is_fast:
        raise UnsupportedError(f"{type(tokenizer).__name__}, which the `tokenizers` library does not run")
    return tokenizer.backend_tokenizer


def _mark_sentences(backend: Tokenizer) -> int:
    """Have `backend` put FLERT's mark on each side of a text, within its own special tokens. Returns the mark's id."""
    backend.add_special_tokens([_SENTENCE_MARK])
    framed = backend.encode(_SENTENCE_MARK)
    template = [
        item for token in framed.tokens for item in ([token, "$A", token] if token == _SENTENCE_MARK else [token])
    ]
    specials = dict(zip(framed.tokens, framed.ids, strict=True))
    backend.post_processor = processors.TemplateProcessing(single=template, special_tokens=list(specials.items()))
    return specials[_SENTENCE_MARK]
