"""Fine-tunes an encoder with word-aligned attention."""

from collections.abc import Iterable, Sequence
from typing import Any

from transformers import set_seed

from ..configuration.configuration_word_aligned import DEFAULT_SEGMENTERS
from ..pipelines.loading import (
    BertWordAlignedForTokenClassification,
    Location,
    WordAlignedTokenizer,
    load,
    read_config,
)
from ..pipelines.tagging_pipeline import TaggingPipeline
from ..tokenization.segmenters import get_segmenter
from .arguments import training_arguments
from .corpora.reader import Data
from .corpora.sentences import ReadOptions
from .corpora.splits import read_splits
from .examples import corpus_unit, encode_corpus, label_set, labelled
from .run_folder import RunFolder
from .trainer import TaggerTrainer

_DEFAULTS = {
    "num_train_epochs": 4,
    "per_device_train_batch_size": 16,
    "learning_rate": 4e-5,
    "warmup_steps": 0.1,
    "weight_decay": 0.01,
}


def train_word_aligned(
    *,
    base: Location = "google-bert/bert-base-chinese",
    train: Data,
    dev: Data | None = None,
    output: Location,
    read_options: ReadOptions | None = None,
    segmenters: Sequence[str] = DEFAULT_SEGMENTERS,
    user_dictionary: Iterable[str] = (),
    unit: str | None = None,
    config: dict[str, Any] | None = None,
    head_learning_rate: float = 3e-4,
    crf_learning_rate: float = 1e-2,
    **trainer_arguments: Any,
) -> TaggingPipeline:
    """Train a tagger on the encoder `base`, save the best one on `dev` in `output`, and return its pipeline.

    If `output` holds the checkpoints of an unfinished run, that run is resumed.

    Args:
        unit: As in `WordAlignedTokenizer`. By default `"character"` for a Chinese corpus, and otherwise `"word"`.
        config: Options of `BertWordAlignedConfig`, such as `{"use_crf": False}`.
        head_learning_rate: For the layers above the encoder, which start from nothing.
        crf_learning_rate: For the CRF's transitions, which hardly move at the encoder's rate.
        trainer_arguments: Any of `transformers.TrainingArguments`. Its `learning_rate` is the encoder's.
    """
    folder = RunFolder(output)
    arguments = training_arguments(folder, _DEFAULTS, trainer_arguments)
    for name in segmenters:
        get_segmenter(name)
    read_config(base)
    train, dev = read_splits(train, dev, read_options)
    labels = label_set(train)

    tokenizer = WordAlignedTokenizer.from_encoder(
        base, segmenters=segmenters, user_dictionary=user_dictionary, unit=unit or corpus_unit(train)
    )
    set_seed(arguments.seed)
    model = BertWordAlignedForTokenClassification.from_encoder(
        base, segmenters=list(segmenters), id2label=dict(enumerate(labels)), **(config or {})
    )
    TaggerTrainer(
        model,
        tokenizer,
        arguments,
        folder=folder,
        examples=labelled(encode_corpus(train, tokenizer), train, labels),
        dev=dev,
        dev_windows=encode_corpus(dev, tokenizer),
        pretrained_parts=[model.word_aligned.encoder],
        learning_rates={
            "head.crf.": crf_learning_rate,
            "head.": head_learning_rate,
            "word_aligned.word_attention.": head_learning_rate,
        },
    ).run()
    return load(output, device=arguments.device)
