"""Builds a BiLSTM tagger on any mix of string embeddings, word vectors, character features and an encoder."""

import logging
from collections import Counter
from itertools import chain
from typing import Any

import torch
from datasets import Dataset

from ..inference.loading import (
    CharLMConfig,
    CharLMForTokenClassification,
    CharLMTokenizer,
    Location,
    WordAlignedTokenizer,
)
from ..modeling.encoders import pretrained_encoder
from ..tokenization.encoder_pieces import CHARACTERS_PER_PIECE
from ..tokenization.segmenters.word_classes import WORD_CLASS_ROWS
from .encoder_start import corpus_unit
from .word_vectors import read_word_vectors

logger = logging.getLogger(__name__)

LM_OPTIONS = (
    "vocab_size",
    "directions",
    "embedding_size",
    "hidden_size",
    "num_hidden_layers",
    "projection_size",
    "with_whitespace",
    "pad_token_id",
    "bos_token_id",
    "eos_token_id",
    "space_token_id",
)
_LEARNT_VECTOR_SIZE = 64
_NOTABLE_UNKNOWN_SHARE = 0.005


def stacked_tagger(
    train: Dataset,
    options: dict[str, Any],
    *,
    lm: Any | None,
    tokenizer: Any | None,
    encoder: Location | None,
    word_vectors: Location | None,
    max_word_vectors: int | None,
    word_classes: bool,
) -> tuple[CharLMForTokenClassification, CharLMTokenizer]:
    """A new tagger with those `options` of its config. Without an LM's `tokenizer`, it spells the corpus's letters."""
    tokenizer = tokenizer or corpus_tokenizer(train)
    if word_classes and (word_vectors or tokenizer.unit != "character"):
        raise ValueError("--word-classes is for Chinese, and takes the place of --word-vectors.")
    words, vectors = _static_vectors(word_vectors, max_word_vectors, word_classes, train, tokenizer)
    pieces = _pieces_options(encoder, tokenizer.unit) if encoder else {}
    tokenizer = tokenizer.extended(words=words, word_classes=word_classes, **pieces)
    pretrained = pretrained_encoder(encoder) if encoder else None

    of_lm = (
        {name: getattr(lm.config, name) for name in LM_OPTIONS}
        if lm
        else {"directions": [], "vocab_size": len(tokenizer)}
    )
    of_vectors = {"word_vocab_size": len(vectors) + 1, "word_vector_size": vectors.shape[1]} if len(vectors) else {}
    features = {**of_lm, **of_vectors, "freeze_word_vectors": word_vectors is not None}
    config = CharLMConfig.from_options(**features | options, encoder_config=pretrained.config if pretrained else None)
    if not config.embedder_names:
        raise ValueError("Without string embeddings, the tagger needs --word-vectors or --character-features.")
    if config.pooled_embeddings and not lm:
        raise ValueError("Pooled embeddings are string embeddings, so they need --lm.")

    model = CharLMForTokenClassification(config)
    if lm:
        model.char_lm.load_state_dict(lm.base_model.state_dict())
    if pretrained:
        model.encoder_states.encoder = pretrained
    if len(vectors):
        # At unit variance, they weigh as much as the LM's standardised features.
        table = torch.cat([torch.zeros_like(vectors[:1]), vectors / vectors.std().clamp(min=1e-8)])
        model.word_vectors.load_state_dict({"weight": table})
    return model, tokenizer


def corpus_tokenizer(corpus: Dataset) -> CharLMTokenizer:
    blank = CharLMTokenizer.from_symbols([], unit=corpus_unit(corpus))
    return blank.extended(
        symbols=sorted(symbol for symbol, count in _symbol_counts(corpus, blank).items() if count > 1)
    )


def _pieces_options(encoder: Location, unit: str) -> dict[str, Any]:
    own = WordAlignedTokenizer.from_encoder(encoder, segmenters=[], unit=unit)
    return {
        "encoder": {"tokenizer": own.backend_tokenizer.to_str(), "unknown_id": own.unk_token_id or 0},
        "model_max_length": own.model_max_length * CHARACTERS_PER_PIECE[unit],
    }


def _static_vectors(
    path: Location | None, limit: int | None, word_classes: bool, train: Dataset, tokenizer: Any
) -> tuple[list[str], torch.Tensor]:
    if path is not None:
        words, vectors = read_word_vectors(path, limit)
        return list(map(tokenizer.speller.normalized, words)), torch.from_numpy(vectors)
    words = []
    if word_classes:
        words = WORD_CLASS_ROWS
    elif tokenizer.speller.strokes:  # 人, 入 and 八 have the same strokes, so each character learns a vector too.
        counts = Counter(tokenizer.speller.normalized("".join(chain.from_iterable(train["tokens"][:]))))
        words = sorted(character for character, count in counts.items() if count > 1)
    return words, torch.randn(len(words), _LEARNT_VECTOR_SIZE)


def _symbol_counts(corpus: Dataset, tokenizer: Any) -> Counter[str]:
    counts: Counter[str] = Counter()
    for token, count in Counter(chain.from_iterable(corpus["tokens"][:])).items():
        for symbol in tokenizer.speller.spell(token).replace(" ", ""):
            counts[symbol] += count
    return counts


def report_unknown_characters(corpus: Dataset, tokenizer: Any) -> None:
    counts, known = _symbol_counts(corpus, tokenizer), set(tokenizer.symbols)
    unknown = Counter({symbol: count for symbol, count in counts.items() if symbol not in known})
    if unknown.total() > _NOTABLE_UNKNOWN_SHARE * counts.total():
        logger.warning(
            "%.1f%% of the corpus's characters are unknown to the LM, most often %s. "
            "`charword train lm --base` on text like this adds them.",
            100 * unknown.total() / counts.total(),
            ", ".join(f"{symbol!r} ({count:,})" for symbol, count in unknown.most_common(10)),
        )
