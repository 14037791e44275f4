"""Fine-tunes an encoder with word-aligned attention."""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import Any

from transformers import set_seed

from ..configuration.configuration_word_aligned import DEFAULT_SEGMENTERS
from ..corpora.reader import Data, corpus_texts
from ..corpora.reading import ReadOptions
from ..corpora.segmentation_files import Files, SegmentationFiles
from ..corpora.splits import read_splits
from ..inference.loading import Location, WordAlignedTokenizer, read_config
from ..pipelines.pipeline_base import BatchedPipeline
from ..tokenization.word_splitting import natural_unit
from .arguments import training_arguments
from .lexicons import word_list_lexicons
from .reporting import finish_run
from .run_folder import RunFolder
from .seeds import own_random_state
from .task_trainer import TaskTrainer
from .tasks import TASKS

_DEFAULTS = {"learning_rate": 4e-5, "warmup_steps": 0.1, "weight_decay": 0.01}
_LARGE_CORPUS = 20_000
_MIN_STEPS, _MAX_EPOCHS = 400, 10
_ROWS_SAMPLED = 2000


@own_random_state()
def train_word_aligned(
    *,
    base: Location = "google-bert/bert-base-chinese",
    train: Data,
    dev: Data | None = None,
    output: Location,
    task: str | None = None,
    read_options: ReadOptions | None = None,
    segmenters: Sequence[Location] | None = None,
    segmentations: Files | None = None,
    user_dictionary: Iterable[str] = (),
    unit: str | None = None,
    config: dict[str, Any] | None = None,
    head_learning_rate: float = 3e-4,
    crf_learning_rate: float = 1e-2,
    max_minutes: float | None = None,
    language: str | None = None,
    card_examples: int = 0,
    **trainer_arguments: Any,
) -> BatchedPipeline:
    """Train a model on the encoder `base`, save the best one on `dev` in `output`, and return its pipeline.

    If `output` holds the checkpoints of an unfinished run, that run is resumed.

    Args:
        task: `"tagging"`, `"classification"` or `"qa"`. By default it is worked out from the data.
        segmenters: Names, or the files of lexicons and word lists. By default those of `segmentations`, if given.
        segmentations: Files with the words of every train and dev text, from segmenters that ran elsewhere.
        unit: As in `WordAlignedTokenizer`. By default `"character"` for a Chinese corpus, and otherwise `"word"`.
        config: Options of `BertWordAlignedConfig`, such as `{"use_crf": False}`.
        head_learning_rate: For the layers above the encoder, which start from nothing.
        crf_learning_rate: For the CRF's transitions, which hardly move at the encoder's rate.
        max_minutes: Ends training then, if the epochs or steps have not ended it.
        language: Its code, such as `"en"`, for the card. Chinese is recognised.
        card_examples: How many dev examples the card shows. By default it shows an invented one.
        trainer_arguments: Any of `transformers.TrainingArguments`. Its `learning_rate` is the encoder's.
    """
    folder = RunFolder(output)
    read_config(base)
    given = SegmentationFiles(segmentations) if segmentations else None
    if segmenters is None:
        segmenters = given.names if given else DEFAULT_SEGMENTERS
    named: dict[str, Any] = {"base": base, "train": train, "dev": dev}
    train, dev, task_name = read_splits(train, dev, read_options, task)
    kind, config = TASKS[task_name], config or {}
    if task_name != "tagging" and any("crf" in option for option in config):
        raise ValueError(f"Only tagging has a CRF, and the task is {task_name}.")
    defaults = _DEFAULTS | _schedule(len(train), kind.word_aligned_epochs)
    arguments = training_arguments(folder, defaults, trainer_arguments)

    sample = corpus_texts(train.take(min(len(train), _ROWS_SAMPLED)))
    tokenizer = WordAlignedTokenizer.from_encoder(
        base,
        segmenters=segmenters,
        lexicons=word_list_lexicons(segmenters, read_options.encoding if read_options else None),
        user_dictionary=user_dictionary,
        unit=unit or natural_unit("".join("".join(text) for texts in sample for text in texts)),
    )
    if arguments.push_to_hub and (own := tokenizer.sources.unportable):
        raise ValueError(f"A model with your own segmenter {own[0]!r} cannot be pushed. Train without --push-to-hub.")
    windows, dev_windows = (list(kind.encode(corpus, tokenizer, given)) for corpus in (train, dev))
    set_seed(arguments.seed)
    options = {**kind.config_options(train), **config}
    model = kind.word_aligned_model.from_encoder(base, segmenters=tokenizer.segmenters, **options)
    trainer = TaskTrainer(
        model,
        tokenizer,
        arguments,
        task=kind,
        folder=folder,
        examples=kind.labelled(windows, train, model.config),
        dev=dev,
        dev_windows=dev_windows,
        max_minutes=max_minutes,
        pretrained_parts=[model.word_aligned.encoder],
        learning_rates={
            "head.crf.": crf_learning_rate,
            "word_aligned.encoder.": arguments.learning_rate,
            "": head_learning_rate,
        },
    )
    with folder.locked():
        outcome = trainer.run()
    return finish_run(arguments, outcome, **named, language=language, dev_set=dev, num_examples=card_examples)


def _schedule(num_examples: int, usual_epochs: int) -> dict[str, Any]:
    """A small corpus gets more epochs, since a few hundred steps leave the model undertrained."""
    batch_size = 32 if num_examples >= _LARGE_CORPUS else 16
    steps_per_epoch = ceil(num_examples / batch_size)
    epochs = min(max(usual_epochs, ceil(_MIN_STEPS / steps_per_epoch)), _MAX_EPOCHS)
    return {"per_device_train_batch_size": batch_size, "num_train_epochs": epochs}
