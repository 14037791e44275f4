"""The Trainer behind `train word-aligned` and `train tagger`."""

import json
import logging
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import torch
from datasets import Dataset
from torch import Tensor
from torch.utils.data import DataLoader
from transformers import TrainingArguments

from ..configuration.saved_format import IGNORED_LABEL
from ..inference.fingerprints import fingerprint, weight_bytes
from ..inference.loading import load
from ..modeling.fast.fast_path import training_twin
from ..pipelines.batching import batches_by_length, pad_rows, within_logits_limit
from ..pipelines.memory import release_free_memory
from .passages import Passages
from .progress import Progress
from .run_folder import RunFolder
from .sampling import LikeLengthSampler
from .tasks import Example, Task
from .trainer import ResumableTrainer

logger = logging.getLogger(__name__)

_LOADER_OPTIONS = (
    "drop_last",
    "num_workers",
    "pin_memory",
    "persistent_workers",
    "prefetch_factor",
    "multiprocessing_context",
)


class TaskTrainer(ResumableTrainer):
    """Adds learning rates by layer, batches of like length, and dev scores from the pipeline.

    Args:
        learning_rates: By a part of a parameter's name. The first match counts, and else the Trainer's own rate.
        pretrained_parts: The modules that were loaded and not drawn at random. A resumed run must start from the same.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        arguments: TrainingArguments,
        *,
        task: Task,
        folder: RunFolder,
        passages: Passages,
        dev: Dataset,
        dev_windows: list[Any],
        learning_rates: Mapping[str, float],
        pretrained_parts: Sequence[Any],
        max_minutes: float | None = None,
    ) -> None:
        task.check_fit(model.config, dev)
        self.task = task
        self.pretrained_parts = pretrained_parts
        self.dev_windows = dev_windows
        self._mean_labels = sum(self._count_labels(example) for example in passages.examples) / len(passages)
        self.learning_rates = learning_rates
        self._scores_at_step: dict[int, dict[str, Any]] = {}
        super().__init__(
            model,
            tokenizer,
            arguments,
            learner=training_twin(model),
            folder=folder,
            progress=Progress(max_minutes) if max_minutes else None,
            train_dataset=passages,
            eval_dataset=dev,
        )

    def get_train_dataloader(self) -> DataLoader:
        args = self.args
        seed = args.seed if args.data_seed is None else args.data_seed
        # The processes share one batch of like length, so none waits for another, and their number changes nothing.
        sampler = LikeLengthSampler(self.train_dataset, batch_size=args.train_batch_size * args.world_size, seed=seed)
        options = {name: getattr(args, f"dataloader_{name}") for name in _LOADER_OPTIONS}
        loader = DataLoader(
            self.train_dataset, args.train_batch_size, sampler=sampler, collate_fn=self.collate, **options
        )
        return self.accelerator.prepare(loader)

    def collate(self, passages: list[list[Example]]) -> dict[str, Any]:
        """A batch as one or more parts, each padded by itself. On a CPU, small parts bound memory and cost no speed."""
        rows = list(chain.from_iterable(passages))
        lengths = [len(row["input_ids"]) for row in rows]
        part_tokens = within_logits_limit(self.model.training_tokens, self.model.config)
        max_tokens = part_tokens if self.args.use_cpu else len(rows) * max(lengths)
        parts = batches_by_length(lengths, max_tokens=max_tokens)
        return {"parts": [pad_rows([rows[row] for row in part], self.processing_class) for part in parts]}

    def settings(self) -> dict[str, Any]:
        speller = getattr(self.processing_class, "speller", None)
        examples = (
            each[name].tobytes() for each in self.train_dataset.examples for name in each if name != "lm_vectors"
        )
        return {
            "task": self.task.name,
            "labels": self.model.config.labels,
            "training data": fingerprint(examples),
            "starting weights": fingerprint(weight_bytes(*self.pretrained_parts)),
            "dev data": fingerprint([json.dumps(self.eval_dataset.to_dict()).encode()]),
            "user dictionary": fingerprint(
                word.encode() for word in getattr(self.processing_class, "user_dictionary", ())
            ),
            "words with vectors": fingerprint(word.encode() for word in speller.words) if speller else None,
            "frozen weights": sum(not weight.requires_grad for weight in self.model.parameters()),
            "learning rates of layers": self.learning_rates,
        }

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            model = model or self.model
            decayed = set(self.get_decay_parameter_names(model))
            groups: dict[tuple[float, float], list[Tensor]] = {}
            for name, parameter in model.named_parameters():
                if parameter.requires_grad:
                    rates = (rate for part, rate in self.learning_rates.items() if part in name)
                    decay = self.args.weight_decay if name in decayed else 0.0
                    groups.setdefault((next(rates, self.args.learning_rate), decay), []).append(parameter)
            optimizer_class, options = self.get_optimizer_cls_and_kwargs(self.args, model)
            self.optimizer: Any = optimizer_class(
                [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
                **options,
            )
        return self.optimizer

    def compute_loss(self, model: Any, inputs: dict[str, Tensor], **kwargs: Any) -> Tensor:
        """Every label weighs the same. A mean over each batch would favour words in batches of short sentences."""
        share = self._count_labels(inputs) / (self._mean_labels * self.args.train_batch_size)
        return super().compute_loss(model, {**inputs, **self.task.training_options}, **kwargs) * share

    def _count_labels(self, inputs: Mapping[str, Any]) -> Any:
        return (inputs[self.task.label_field] != IGNORED_LABEL).sum()

    def dev_metrics(self) -> dict[str, float]:
        scores = self._scores_at_step[self.state.global_step] = self._dev_scores()
        main = self.task.main_score(self.model.config)
        logger.info("Epoch %.3g: dev %s %.2f", self.state.epoch or 0, main.replace("f1", "F1"), 100 * scores[main])
        return {name: value for name, value in scores.items() if isinstance(value, float)} | {"score": scores[main]}

    def final_scores(self, step: int) -> dict[str, Any]:
        return self._scores_at_step.get(step) or ({} if self.args.eval_strategy == "no" else self._dev_scores())

    def _dev_scores(self) -> dict[str, Any]:
        """As `charword evaluate` will give them: by whole examples, however they are windowed."""
        release_free_memory()
        # The twin has an autocast around `forward`, under which a card would not state the saved model's score.
        pipeline = load(self.plain_model, self.processing_class)
        scores = self.task.compare(pipeline, self.dev_windows, self.eval_dataset).scores
        release_free_memory()
        return scores
