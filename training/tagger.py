"""Trains a tagger: on an encoder, on a stack of embeddings, or from another tagger."""

from dataclasses import replace
from typing import Any

import numpy as np
from datasets import Dataset, concatenate_datasets

from ..configuration.configuration_word_aligned import DEFAULT_SEGMENTERS
from ..configuration.tag_schemes import OUTSIDE
from ..corpora.hub_datasets import Data
from ..corpora.neighbours import related_rows
from ..corpora.reading import ReadOptions
from ..inference.bundled import locate
from ..inference.loading import (
    BertWordAlignedForTokenClassification,
    CharLMConfig,
    Location,
    WordAlignedTokenizer,
    load,
    load_pretrained,
    read_config,
)
from ..inference.stock_taggers import is_stock_tagger
from ..pipelines.tagging_pipeline import TaggingPipeline
from .encoder_choice import affordable_epochs, corpus_language, default_encoder, this_machine
from .encoder_start import CRF_LEARNING_RATE, HEAD_LEARNING_RATE, corpus_unit, encoder_start
from .inheritance import continued_tagger, new_labels
from .kept_types import with_other_types
from .seeds import own_random_state
from .stacking import report_unknown_characters, stacked_tagger
from .supervised import Start, SupervisedRun

_BILSTM_DEFAULTS = {
    "num_train_epochs": 20,
    "per_device_train_batch_size": 32,
    "learning_rate": 2e-3,
    "warmup_steps": 0.05,
    "weight_decay": 0.05,
    "max_grad_norm": 1.0,
}
_CONTINUED_BILSTM_DEFAULTS = {"num_train_epochs": 10, "learning_rate": 5e-4}
# The base's own labels hold its features in place, so the head has to learn a new type alone, and can forget nothing.
_HEAD_RATE_BESIDE_KEPT_TYPES = 1e-2
_BILSTM_PASSAGES_IN_BATCH, _BILSTM_RATE_OVER_ENCODER = 2, 1e-3
# In an encoder's pieces, or in characters. Pooled embeddings remember a usual article.
_CONTEXT_PIECES, _CONTEXT_CHARACTERS, _POOLED_CHARACTERS = 256, 1024, 4096


@own_random_state()
def train_tagger(
    *,
    base: Location | None = None,
    lm: Location | None = None,
    train: Data,
    dev: Data | None = None,
    output: Location,
    read_options: ReadOptions | None = None,
    word_vectors: Location | None = None,
    max_word_vectors: int | None = None,
    word_classes: bool = False,
    string_embeddings: bool = True,
    keep_types: bool = False,
    context: bool | None = None,
    config: dict[str, Any] | None = None,
    case_noise: float = 0.0,
    frozen_layers: int = 0,
    head_learning_rate: float | None = None,
    lm_learning_rate: float = 2e-4,
    crf_learning_rate: float = CRF_LEARNING_RATE,
    **run_options: Any,
) -> TaggingPipeline:
    """Train a tagger, save the best one on `dev` in `output`, and return its pipeline.

    With neither `base` nor `lm`, it takes the best encoder for the corpus's language and the machine. If `output` holds
    the checkpoints of an unfinished run, that run is resumed.

    Args:
        base: A BERT-like encoder, or a tagger to go on training, which keeps what it knows of the types that remain.
        lm: A character LM, whose string embeddings are stacked. A tagger also serves, for the LM inside it.
        word_vectors: A GloVe, word2vec or fastText file, whose first `max_word_vectors` are stacked.
        word_classes: Instead, for Chinese, learn a vector for each class of jieba's words and each place in them.
        string_embeddings: Whether to use the LM's vectors. Without them, `lm` gives only the tokenizer.
        keep_types: Whether `base` also keeps the types that the corpus does not mark, which it then labels itself.
        context: Whether sentences are read with their neighbours. By default they are if the model has a use for them
            and the corpus is in running order.
        config: Options of the model's config, such as `{"character_features": "bilstm"}` or `{"head": "tags"}`.
        case_noise: The share of sentences that are also learnt in capitals, as headlines are written.
        frozen_layers: How many of an encoder's lowest layers stay as they are, with its embeddings.
        head_learning_rate: For the head, and any other layers above an encoder, whose own rate is `learning_rate`.
        lm_learning_rate: For an LM that is not frozen.
        crf_learning_rate: For the CRF's transitions.
        run_options: Any of `transformers.TrainingArguments`, and these:
            `max_minutes` ends training then, if the epochs or steps have not ended it.
            `language` is the corpus's code, such as `"en"`. English, German and Chinese are recognised.
            `card_examples` is how many dev examples the card shows. By default it shows an invented one.
            `keep_checkpoints` keeps them once the run has finished.
    """
    config, saved = config or {}, read_config(locate(base)) if base else {}
    is_continued = "format_version" in saved or is_stock_tagger(saved)
    has_features = bool(lm or word_vectors or word_classes or not string_embeddings)
    if is_continued and has_features:
        raise ValueError("A tagger that is trained further keeps its features, so they cannot be chosen.")
    if keep_types and not is_continued:
        raise ValueError("--keep-types needs a tagger as --base.")
    source: Any
    tokenizer: Any
    source, tokenizer = _loaded(base, "tagger") if base and is_continued else _loaded(lm, "LM") if lm else (None, None)

    run = SupervisedRun(train=train, dev=dev, output=output, task="tagging", read_options=read_options, **run_options)
    if keep_types:
        run.train, run.dev = with_other_types(load(source, tokenizer), run.train, run.dev)
        run.notes.append("The types that its corpus does not mark were labelled by its base, in the dev set too.")
    run.language = run.language or corpus_language(run.train)
    machine, corpus_options = this_machine(run.given), run.task.config_options(run.train)
    encoder = None if is_continued else base or (None if lm else default_encoder(run.language, machine))
    if source and isinstance(source.config, CharLMConfig) and source.config.directions:
        report_unknown_characters(run.train, tokenizer)

    has_new_labels = not is_continued or bool(new_labels(source, corpus_options))
    if is_continued:
        options = {"use_crf": True} | config if is_stock_tagger(saved) else config
        keep_types |= not has_new_labels  # The corpus then only happens to lack some.
        model = continued_tagger(source, corpus_options, options, keep_types)
    elif has_features or config.get("character_features") or config.get("embedders") or not encoder:
        model, tokenizer = stacked_tagger(
            run.train,
            corpus_options | config,
            lm=source if string_embeddings else None,
            tokenizer=tokenizer,
            encoder=encoder,
            word_vectors=word_vectors,
            max_word_vectors=max_word_vectors,
            word_classes=word_classes,
        )
    else:
        model, tokenizer = _encoder_tagger(encoder, run, corpus_options | config)
    if "context_tokens" not in config and (context is not None or "format_version" not in saved):
        model.config.context_tokens = _context_tokens(model.config, tokenizer, context, run.train)
    if model.config.context_tokens > tokenizer.model_max_length:
        raise ValueError(f"`context_tokens` can be at most {tokenizer.model_max_length}, which the encoder reads.")
    run.train = _with_capitals(run.train, case_noise)

    is_bilstm = isinstance(model.config, CharLMConfig)
    if model.config.encoder_config is None:
        if frozen_layers:
            raise ValueError("--frozen-layers is for a tagger with an encoder.")
        head_rate = head_learning_rate or (_HEAD_RATE_BESIDE_KEPT_TYPES if keep_types and has_new_labels else None)
        rates = {".crf.": crf_learning_rate} | ({"head.": head_rate} if head_rate else {})
        keeps_any = is_continued and bool({*source.config.labels} & {*model.config.labels} - {OUTSIDE})
        start = _bilstm_start(model, tokenizer, lm or base, rates, keeps_any)
    else:
        start = encoder_start(
            model,
            tokenizer,
            encoder or base,
            run,
            epochs=affordable_epochs(run.train, machine),
            head_learning_rate=head_learning_rate or (_BILSTM_RATE_OVER_ENCODER if is_bilstm else HEAD_LEARNING_RATE),
            crf_learning_rate=crf_learning_rate,
            frozen_layers=frozen_layers,
        )
    return run.fit(
        replace(
            start,
            learning_rates={"char_lm.": lm_learning_rate, **start.learning_rates},
            pretrained_parts=[source, model.word_vectors if word_vectors else None, *start.pretrained_parts],
            learns_new_labels=has_new_labels,
            standardises=not is_continued,
        )
    )


def _loaded(location: Location, role: str) -> tuple[Any, Any]:
    model, tokenizer = load_pretrained(location)
    if not (hasattr(model, "head") if role == "tagger" else isinstance(model.config, CharLMConfig)):
        wanted = "a tagger or a plain encoder" if role == "tagger" else "a character LM"
        raise ValueError(f"{location} is a {type(model).__name__}, not {wanted}.")
    return model, tokenizer


def _encoder_tagger(encoder: Location, run: SupervisedRun, options: dict[str, Any]) -> tuple[Any, Any]:
    """In Chinese it has word-aligned attention."""
    unit = corpus_unit(run.train)
    options = {"segmenters": DEFAULT_SEGMENTERS if run.language == "zh" and unit == "character" else [], **options}
    tokenizer = WordAlignedTokenizer.from_encoder(encoder, segmenters=options["segmenters"], unit=unit)
    return BertWordAlignedForTokenClassification.from_encoder(encoder, **options), tokenizer


def _context_tokens(config: Any, tokenizer: Any, is_wanted: bool | None, corpus: Dataset) -> int:
    has_encoder, is_pooled = config.encoder_config is not None, getattr(config, "pooled_embeddings", False)
    if is_wanted and not (has_encoder or is_pooled):
        raise ValueError("Only an encoder or pooled embeddings can read a sentence's context.")
    if is_wanted is None:
        is_wanted = is_pooled or (has_encoder and related_rows(corpus) is not None)
    in_characters = isinstance(config, CharLMConfig) and tokenizer.unit == "word"
    size = _POOLED_CHARACTERS if not has_encoder else _CONTEXT_CHARACTERS if in_characters else _CONTEXT_PIECES
    return min(size, tokenizer.model_max_length) if is_wanted else 0


def _bilstm_start(
    model: Any, tokenizer: Any, base: Location | None, rates: dict[str, float], keeps_labels: bool
) -> Start:
    """A tagger that keeps some of its labels is trained gently, so as not to forget them."""
    defaults = _BILSTM_DEFAULTS | (_CONTINUED_BILSTM_DEFAULTS if keeps_labels else {})
    defaults |= {"per_device_train_batch_size": _BILSTM_PASSAGES_IN_BATCH} if model.config.context_tokens else {}
    return Start(model=model, tokenizer=tokenizer, base=base, defaults=defaults, learning_rates=rates)


def _with_capitals(corpus: Dataset, share: float) -> Dataset:
    if not 0 <= share <= 1:
        raise ValueError(f"`case_noise` is a share of the sentences, from 0 to 1, not {share}.")
    if not len(rows := np.flatnonzero(np.random.default_rng(0).random(len(corpus)) < share)):
        return corpus
    copies = corpus[rows]
    copies["tokens"] = [[token.upper() for token in tokens] for tokens in copies["tokens"]]
    return concatenate_datasets([corpus, Dataset.from_dict(copies, features=corpus.features)])
