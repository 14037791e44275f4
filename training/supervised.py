"""The course of `train tagger` and `train word-aligned`, from a corpus to a saved model with its card."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import Any

from datasets import Dataset
from transformers import TrainingArguments, set_seed

from ..corpora.hub_datasets import Data
from ..corpora.reading import ReadOptions
from ..corpora.segmentation_files import SegmentationFiles
from ..corpora.splits import read_splits
from ..inference.loading import Location
from ..model_cards.languages import language_code
from .arguments import training_arguments
from .passages import Passages
from .reporting import finish_run
from .run_folder import RunFolder
from .task_trainer import TaskTrainer
from .tasks import TASKS
from .vector_cache import with_string_embeddings

_MIN_STEPS_PER_EPOCH, _SMALLEST_DEV_THAT_CHOOSES = 10, 50
_LEAST_MINUTES = 0.1


@dataclass(kw_only=True)
class Start:
    """A model as it stands before training, and how it is best trained."""

    model: Any
    tokenizer: Any
    base: Location | None
    defaults: Mapping[str, Any]
    """Of `TrainingArguments`."""
    learning_rates: Mapping[str, float] = field(default_factory=dict)
    pretrained_parts: Sequence[Any] = ()
    min_steps: int = 0
    """The epochs are raised, to ten at most, until they make this many."""
    learns_new_labels: bool = True
    standardises: bool = False
    """Whether the scale of its string embeddings is still to be fitted."""


class SupervisedRun:
    """Reads the corpus, by which a caller chooses the `Start` to `fit`. The arguments are those of `train_tagger`."""

    def __init__(
        self,
        *,
        train: Data,
        dev: Data | None,
        output: Location,
        task: str | None,
        read_options: ReadOptions | None,
        max_minutes: float | None = None,
        language: str | None = None,
        card_examples: int = 0,
        keep_checkpoints: bool = False,
        **trainer_arguments: Any,
    ) -> None:
        self.folder = RunFolder(output, keeps_checkpoints=keep_checkpoints)
        self.max_minutes, self.language, self.given = max_minutes, language_code(language), trainer_arguments
        self.notes: list[str] = []
        self._for_card: dict[str, Any] = {"train": train, "dev": dev, "num_examples": card_examples}
        self.train, self.dev, task = read_splits(train, dev, read_options, task)
        self.task = TASKS[task]
        set_seed(trainer_arguments.get("seed", TrainingArguments.seed))

    def fit(self, start: Start, segmentations: SegmentationFiles | None = None, deadline: float | None = None) -> Any:
        """A `deadline`, by `time.monotonic`, takes the place of `max_minutes`."""
        model, tokenizer, task = start.model, start.tokenizer, self.task
        windows, dev_windows = (list(task.encode(each, tokenizer, segmentations)) for each in (self.train, self.dev))
        runs = Passages.runs(windows, model.config)
        is_recurrent = hasattr(model, "char_lm")
        defaults = {**start.defaults, **_fitted_schedule(start, len(runs), self.dev)}
        arguments = training_arguments(self.folder, defaults, self.given, recurrent=is_recurrent)
        if is_recurrent and model.config.directions:
            windows, dev_windows = with_string_embeddings(
                model, tokenizer, windows, dev_windows, device=arguments.device, standardise=start.standardises
            )
        trainer = TaskTrainer(
            model,
            tokenizer,
            arguments,
            task=task,
            folder=self.folder,
            passages=Passages(task.labelled(windows, self.train, model.config), runs, tokenizer),
            dev=self.dev,
            dev_windows=dev_windows,
            max_minutes=max((deadline - time.monotonic()) / 60, _LEAST_MINUTES) if deadline else self.max_minutes,
            pretrained_parts=start.pretrained_parts,
            learning_rates=start.learning_rates,
        )
        with self.folder.locked():
            outcome = trainer.run()
        return finish_run(
            arguments,
            outcome,
            base=start.base,
            language=self.language,
            dev_set=self.dev,
            notes=self.notes,
            **self._for_card,
        )


def _fitted_schedule(start: Start, num_examples: int, dev: Dataset) -> dict[str, Any]:
    """New labels take a hundred steps or more to learn. A tiny dev set would often choose a model from before then."""
    if not start.learns_new_labels:
        return {}
    batch_size = min(max(num_examples // _MIN_STEPS_PER_EPOCH, 1), start.defaults["per_device_train_batch_size"])
    epochs = max(start.defaults["num_train_epochs"], min(start.min_steps // ceil(num_examples / batch_size), 10))
    keeps_last = {"load_best_model_at_end": False} if len(dev) < _SMALLEST_DEV_THAT_CHOOSES else {}
    return {"per_device_train_batch_size": batch_size, "num_train_epochs": epochs, **keeps_last}
