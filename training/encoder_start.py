"""How a model on a BERT-like encoder is best fine-tuned."""

from typing import Any

from datasets import Dataset
from torch import nn

from ..corpora.reader import corpus_texts
from ..inference.loading import Location
from ..tokenization.word_splitting import natural_unit
from .supervised import Start, SupervisedRun

HEAD_LEARNING_RATE, CRF_LEARNING_RATE = 3e-4, 1e-2
_RATE, _RATE_OF_LARGE, _LARGE_HIDDEN_SIZE = 4e-5, 1.5e-5, 1024
_SENTENCES_IN_BATCH, _PASSAGES_IN_BATCH, _LARGE_CORPUS = 16, 2, 20_000
_MIN_STEPS = 400
_ROWS_SAMPLED = 2000


def corpus_unit(corpus: Dataset) -> str:
    sample = corpus_texts(corpus.take(min(len(corpus), _ROWS_SAMPLED)))
    return natural_unit("".join("".join(text) for texts in sample for text in texts))


def encoder_start(
    model: Any,
    tokenizer: Any,
    base: Location | None,
    run: SupervisedRun,
    *,
    epochs: float,
    head_learning_rate: float,
    crf_learning_rate: float,
    frozen_layers: int = 0,
    usual_rate: float | None = None,
) -> Start:
    """The run's `learning_rate` is the encoder's. With `frozen_layers`, those and the embeddings are not trained."""
    encoder = next(module for name, module in model.named_modules() if name.endswith(".encoder"))
    rate = usual_rate or (_RATE_OF_LARGE if encoder.config.hidden_size >= _LARGE_HIDDEN_SIZE else _RATE)
    batch_size = _PASSAGES_IN_BATCH if model.config.context_tokens else _SENTENCES_IN_BATCH
    if frozen_layers:
        embeddings = getattr(encoder, "embeddings", encoder.get_input_embeddings())
        nn.ModuleList([embeddings, *encoder_layers(encoder)[:frozen_layers]]).requires_grad_(False)
    return Start(
        model=model,
        tokenizer=tokenizer,
        base=base,
        defaults={
            "learning_rate": rate,
            "warmup_steps": 0.1,
            "weight_decay": 0.01,
            "per_device_train_batch_size": batch_size * (2 if len(run.train) >= _LARGE_CORPUS else 1),
            "num_train_epochs": epochs,
        },
        learning_rates={
            ".crf.": crf_learning_rate,
            ".encoder.": run.given.get("learning_rate", rate),
            "": head_learning_rate,
        },
        pretrained_parts=[encoder],
        min_steps=_MIN_STEPS,
    )


def encoder_layers(encoder: Any) -> nn.ModuleList:
    depth = encoder.config.num_hidden_layers
    for module in encoder.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return module
    raise ValueError(f"The layers of a {type(encoder).__name__} cannot be told apart.")
