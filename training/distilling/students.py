"""The kinds of student, each as it stands before training."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import torch

from ...inference.bundled import LANGUAGES, is_bundled
from ...inference.loading import (
    BertWordAlignedForTokenClassification,
    CharLMConfig,
    CharLMForTokenClassification,
    Location,
    WordAlignedTokenizer,
    load_pretrained,
)
from ..encoder_choice import affordable_epochs, default_encoder, this_machine
from ..encoder_start import CRF_LEARNING_RATE, HEAD_LEARNING_RATE, corpus_unit, encoder_layers, encoder_start
from ..inheritance import continued_tagger
from ..stacking import corpus_tokenizer, report_unknown_characters
from ..supervised import Start, SupervisedRun

_SCHEDULE = {"per_device_train_batch_size": 32, "warmup_steps": 0.05, "weight_decay": 0.05}
_MAX_EPOCHS, _WORDS_FOR_BASE, _WORDS_FOR_FAST = 10, 3_000_000, 8_000_000
_LIGHT_DROPOUT = {"feature_dropout": 0.2, "input_dropout": 0.1, "output_dropout": 0.2}
_FAST = {"directions": [], "embedders": ["hashed_spelling"], "tagger_input_size": 128, "tagger_hidden_size": 128}
_WORD_VECTOR_OPTIONS = ("word_vocab_size", "word_vector_size", "freeze_word_vectors")
_ENCODER_LAYERS, _ENCODER_RATE = 4, 1e-4


class Choices(NamedTuple):
    """What a student is built from."""

    teacher: Any | None
    """Its pipeline, unless it is a function."""
    base: Location | None
    layers: int | None
    config: dict[str, Any]


def base_student(run: SupervisedRun, choices: Choices) -> Start:
    """A bundled tagger, trained further."""
    base = choices.base or (run.language if run.language in LANGUAGES else "en")
    source, tokenizer = _character_tagger(base)
    report_unknown_characters(run.train, tokenizer)
    model = continued_tagger(source, run.task.config_options(run.train), _LIGHT_DROPOUT | choices.config, False)
    return _bilstm_start(run, model, tokenizer, base, source, learning_rate=2e-3, words=_WORDS_FOR_BASE)


def fast_student(run: SupervisedRun, choices: Choices) -> Start:
    """Look-ups under a small BiLSTM. It takes over a bundled tagger's vectors for words and for characters."""
    base = choices.base or (run.language if run.language in LANGUAGES else None)
    source, tokenizer = _character_tagger(base) if base else (None, corpus_tokenizer(run.train))
    of_source = {name: getattr(source.config, name) for name in _WORD_VECTOR_OPTIONS} if source else {}
    options = {**_FAST, **_LIGHT_DROPOUT, **of_source, **run.task.config_options(run.train), **choices.config}
    model = CharLMForTokenClassification(CharLMConfig.from_options(**options, vocab_size=len(tokenizer)))
    if source and source.config.word_vocab_size:
        model.word_vectors.load_state_dict(source.word_vectors.state_dict())
    if source and source.config.directions:
        initials = model.hashed_spelling.initials.weight.data
        known = torch.cat([lm.embedding.weight.detach() for lm in source.char_lm.lms], dim=1)
        components = torch.linalg.svd(known - known.mean(0), full_matrices=False).U[:, : initials.shape[1]]
        initials[:, : components.shape[1]] = components * len(known) ** 0.5
    start = _bilstm_start(run, model, tokenizer, base, source, learning_rate=4e-3, words=_WORDS_FOR_FAST)
    return replace(start, learning_rates={".buckets": 2e-2, **start.learning_rates})


def encoder_student(run: SupervisedRun, choices: Choices) -> Start:
    """The lowest layers of the teacher's encoder, or else of the default one."""
    machine, options, base = this_machine(run.given), run.task.config_options(run.train), choices.base
    if base is None and isinstance(getattr(choices.teacher, "model", None), BertWordAlignedForTokenClassification):
        source, tokenizer = copy.deepcopy(choices.teacher.model).cpu(), choices.teacher.tokenizer  # type: ignore[union-attr]
    else:
        base = base or default_encoder(run.language, machine._replace(takes_large_encoders=False))
        if is_bundled(base):
            raise ValueError(f"This student starts from an encoder, which {base} is not.")
        tokenizer = WordAlignedTokenizer.from_encoder(base, segmenters=[], unit=corpus_unit(run.train))
        source = BertWordAlignedForTokenClassification.from_encoder(base, segmenters=[], **options)
    depth = source.config.encoder_config.num_hidden_layers
    layers = _keep_lowest(source.base_model.encoder, choices.layers or _ENCODER_LAYERS)
    model = continued_tagger(source, options, {"use_crf": True, "context_tokens": 0} | choices.config, False)
    epochs = affordable_epochs(run.train, machine._replace(words=machine.words * depth // layers))
    rates = {"head_learning_rate": HEAD_LEARNING_RATE, "crf_learning_rate": CRF_LEARNING_RATE}
    return encoder_start(model, tokenizer, base, run, epochs=epochs, usual_rate=_ENCODER_RATE, **rates)  # type: ignore[arg-type]


class Student(NamedTuple):
    build: Callable[[SupervisedRun, Choices], Start]
    characters_per_minute: int
    """How much text it has time to learn from on two cores, for each minute of training."""


STUDENTS = {
    "base": Student(base_student, 300_000),
    "fast": Student(fast_student, 1_000_000),
    "encoder": Student(encoder_student, 100_000),
}


def _character_tagger(base: Location) -> tuple[Any, Any]:
    source, tokenizer = load_pretrained(base)
    if not isinstance(source, CharLMForTokenClassification):
        raise ValueError(f"{base} is a {type(source).__name__}. This student starts from a tagger on a character LM.")
    return source, tokenizer


def _bilstm_start(
    run: SupervisedRun, model: Any, tokenizer: Any, base: Location | None, source: Any, learning_rate: float, words: int
) -> Start:
    epochs = min(max(round(words / sum(map(len, run.train["tokens"][:]))), 1), _MAX_EPOCHS)
    return Start(
        model=model,
        tokenizer=tokenizer,
        base=base,
        defaults={**_SCHEDULE, "learning_rate": learning_rate, "num_train_epochs": epochs},
        learning_rates={".crf.": CRF_LEARNING_RATE},
        pretrained_parts=[source],
    )


def _keep_lowest(encoder: Any, count: int) -> int:
    config, layers = encoder.config, encoder_layers(encoder)
    del layers[count:]
    config.num_hidden_layers = len(layers)
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:count]
    return len(layers)
