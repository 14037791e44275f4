"""The Trainer behind `train word-aligned` and `train tagger`."""

import copy
import json
import logging
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from torch import Tensor
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainingArguments
from transformers.trainer_utils import rotate_checkpoints

from ..configuration.saved_format import IGNORED_LABEL
from ..inference.fingerprints import fingerprint, weight_bytes
from ..inference.loading import load
from ..modeling.fast.fast_path import training_twin
from ..pipelines.batching import batches_by_length, pad_rows, within_logits_limit
from ..pipelines.memory import keeping_freed_memory, release_free_memory
from .arguments import OPTIMIZER_ARGUMENTS
from .reporting import Outcome
from .run_folder import RunFolder
from .sampling import LikeLengthSampler
from .tasks.base import Example, Task

logger = logging.getLogger(__name__)

# A resumed run must agree with its checkpoint on these. Any other argument takes effect from there on.
_FIXED_ARGUMENTS = (
    # It would skip or repeat examples.
    *("seed", "data_seed", "train_batch_size", "gradient_accumulation_steps", "world_size", "dataloader_drop_last"),
    # The checkpoint's optimiser and scheduler would overrule them.
    *(*OPTIMIZER_ARGUMENTS, "optim", "optim_args", "learning_rate"),
    *("lr_scheduler_type", "lr_scheduler_kwargs", "warmup_steps"),
    # So would its state, which also holds the best score so far.
    *("logging_steps", "eval_steps", "save_steps", "metric_for_best_model", "greater_is_better"),
)
_STEPS_BETWEEN_RELEASES = 50


class TaskTrainer(Trainer):
    """Adds learning rates by layer, batches of like length, dev scores from the pipeline, and safe checkpoints.

    Args:
        learning_rates: By the prefix of a parameter's name. The first match counts, and else the Trainer's own rate.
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
        examples: list[Example],
        dev: Dataset,
        dev_windows: list[Any],
        learning_rates: Mapping[str, float],
        pretrained_parts: list[Any],
    ) -> None:
        task.check_fit(model.config, dev)
        self.plain_model = model
        self.task = task
        self.folder = folder
        self.pretrained_parts = pretrained_parts
        self.dev_windows = dev_windows
        self._mean_labels = fmean(np.count_nonzero(example[task.label_field] != IGNORED_LABEL) for example in examples)
        self.learning_rates = learning_rates
        # The Trainer would upload every checkpoint, to a public repository.
        arguments = copy.copy(arguments)
        arguments.push_to_hub = False
        self._staging: Path | None = None
        self._scores_at_step: dict[int, dict[str, Any]] = {}
        super().__init__(
            training_twin(model),
            arguments,
            data_collator=self.collate,
            train_dataset=examples,
            eval_dataset=dev,
            processing_class=tokenizer,
        )
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        if not arguments.disable_tqdm:
            self.add_callback(_ProgressBar)

    def run(self) -> Outcome:
        """Train, from the folder's last checkpoint if it has one, and leave the best model in the folder."""
        with self.folder.locked():
            checkpoint = self.folder.resume_point(self._settings(), self.args.resume_from_checkpoint)
            with keeping_freed_memory():
                self.train(resume_from_checkpoint=checkpoint and str(checkpoint))
            self.folder.save_model(self.model, self.processing_class)
        kept = (self.args.load_best_model_at_end and self.state.best_global_step) or self.state.global_step
        scores = self._scores_at_step.get(kept) or ({} if self.args.eval_strategy == "no" else self._dev_scores())
        losses = [(entry["step"], entry["loss"]) for entry in self.state.log_history if "loss" in entry]
        return Outcome(scores, losses, kept)

    def collate(self, rows: list[Example]) -> dict[str, Any]:
        """A batch as one or more parts, each padded by itself. On a CPU, small parts bound memory and cost no speed."""
        lengths = [len(row["input_ids"]) for row in rows]
        part_tokens = within_logits_limit(self.model.training_tokens, self.model.config)
        max_tokens = part_tokens if self.args.use_cpu else len(rows) * max(lengths)
        parts = batches_by_length(lengths, max_tokens=max_tokens)
        return {"parts": [pad_rows([rows[row] for row in part], self.processing_class) for part in parts]}

    def _settings(self) -> dict[str, Any]:
        config, speller = self.model.config.to_dict(), getattr(self.processing_class, "speller", None)
        examples = (
            example[name].tobytes() for example in self.train_dataset for name in example if name != "lm_vectors"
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
            **{name: config[name] for name in self.model.config.option_names()},
            **{name: getattr(self.args, name) for name in _FIXED_ARGUMENTS},
            "learning rates of layers": self.learning_rates,
        }

    def _get_train_sampler(self, train_dataset: Any = None) -> LikeLengthSampler:
        lengths = [len(example["input_ids"]) for example in self.train_dataset]
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        # The processes share one batch of like length, so none waits for another, and their number changes nothing.
        return LikeLengthSampler(lengths, batch_size=self._train_batch_size * self.args.world_size, seed=seed)

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        if self.optimizer is None:
            model = model or self.model
            decayed = set(self.get_decay_parameter_names(model))
            groups: dict[tuple[float, float], list[Tensor]] = {}
            for name, parameter in model.named_parameters():
                if parameter.requires_grad:
                    rates = (rate for prefix, rate in self.learning_rates.items() if name.startswith(prefix))
                    decay = self.args.weight_decay if name in decayed else 0.0
                    groups.setdefault((next(rates, self.args.learning_rate), decay), []).append(parameter)
            optimizer_class, options = self.get_optimizer_cls_and_kwargs(self.args, model)
            self.optimizer: Any = optimizer_class(
                [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()],
                **options,
            )
        return self.optimizer

    def training_step(self, model: Any, inputs: dict[str, Any], num_items_in_batch: Any = None) -> Tensor:
        if self.state.global_step % _STEPS_BETWEEN_RELEASES == 0:
            release_free_memory()
        *parts, last_part = inputs["parts"]
        step = super().training_step
        with self.accelerator.no_sync(model):
            losses = [step(model, part) for part in parts]
        loss = sum(losses, step(model, last_part))
        stop_unless_finite(loss, self.state.global_step + 1)
        return loss

    def compute_loss(self, model: Any, inputs: dict[str, Tensor], **kwargs: Any) -> Tensor:
        """Every label weighs the same. A mean over each batch would favour words in batches of short sentences."""
        num_labels = (inputs[self.task.label_field] != IGNORED_LABEL).sum()
        share = num_labels / (self._mean_labels * self._train_batch_size)
        return super().compute_loss(model, {**inputs, **self.task.training_options}, **kwargs) * share

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        """Score the dev set as `charword evaluate` will: by whole examples, however they are windowed."""
        scores = self._scores_at_step[self.state.global_step] = self._dev_scores()
        main = self.task.main_score(self.model.config)
        metrics = {f"eval_{name}": value for name, value in scores.items() if isinstance(value, float)}
        metrics["eval_score"] = scores[main]
        if self.is_world_process_zero():
            logger.info("Epoch %.3g: dev %s %.2f", self.state.epoch or 0, main.replace("f1", "F1"), 100 * scores[main])
        self.log(dict(metrics))
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def _dev_scores(self) -> dict[str, Any]:
        release_free_memory()
        # The twin has an autocast around `forward`, under which a card would not state the saved model's score.
        scores = self.task.score(load(self.plain_model, self.processing_class), self.dev_windows, self.eval_dataset)
        release_free_memory()
        return scores

    def _get_output_dir(self, trial: Any) -> str:
        return str(self._staging or self.folder.path)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        """The Trainer writes in place, where a crash would leave half a checkpoint to be resumed from."""
        best = self.folder.path / f"checkpoint-{self.state.best_global_step}"
        with self.folder.new_checkpoint(self.state.global_step) as checkpoint:
            self._staging = checkpoint.parent
            try:
                super()._save_checkpoint(model, trial)
            finally:
                self._staging = None
            if self.state.best_global_step == self.state.global_step or best.exists():
                self.state.best_model_checkpoint = str(best)
            if self.args.should_save:
                self.state.save_to_json(checkpoint / "trainer_state.json")
        if self.args.should_save:
            rotate_checkpoints(self.args.output_dir, self.args.save_total_limit, self.state.best_model_checkpoint)


def stop_unless_finite(loss: Tensor, step: int) -> None:
    if not loss.isfinite():
        raise FloatingPointError(
            f"The loss became {loss.item()} at step {step}, so training stopped. Checkpoints from before then are "
            "kept. Try a lower learning rate, with another output folder."
        )


class _ProgressBar(ProgressCallback):
    """Shows the loss beside the bar, where the stock one prints every log to standard output."""

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if self.training_bar is not None and "loss" in logs:
            self.training_bar.set_postfix(loss=f"{logs['loss']:.3g}", refresh=False)
