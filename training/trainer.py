"""The Trainer behind both tagging commands."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow.compute
import torch
from datasets import Dataset
from datasets.fingerprint import Hasher
from torch import Tensor
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainingArguments
from transformers.trainer_utils import rotate_checkpoints

from ..configuration.saved_format import IGNORED_LABEL
from ..configuration.tag_schemes import marks_entities
from ..pipelines.batching import pad_rows
from ..pipelines.loading import load
from .evaluation import evaluate
from .hardware import is_bf16_fast
from .publishing import push
from .run_folder import RunFolder
from .sampling import LikeLengthSampler

logger = logging.getLogger(__name__)

# A resumed run must agree with its checkpoint on these, or it would skip or repeat examples.
_ORDER_ARGUMENTS = ("seed", "data_seed", "train_batch_size", "gradient_accumulation_steps", "world_size")


def training_arguments(folder: RunFolder, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> TrainingArguments:
    """The Trainer's arguments: those that the user gave, over a command's `defaults`, over ours."""
    use_cpu = given.get("use_cpu") or not torch.accelerator.is_available()
    # The best checkpoint can be kept only if saves and evaluations coincide, so one interval sets both.
    interval = given.get("save_steps") or given.get("eval_steps")
    strategy = given.get("save_strategy") or given.get("eval_strategy") or ("steps" if interval else "epoch")
    ours = {
        "use_cpu": use_cpu,
        "bf16": is_bf16_fast(use_cpu=use_cpu) and not given.get("fp16"),
        "eval_strategy": strategy,
        "save_strategy": strategy,
        **({"eval_steps": interval, "save_steps": interval} if interval else {}),
        "load_best_model_at_end": "no" not in (given.get("save_strategy"), given.get("eval_strategy")),
        "metric_for_best_model": "score",
        "save_total_limit": 2,
        "logging_steps": 20,
        "dataloader_pin_memory": not use_cpu,
        "remove_unused_columns": False,
        "ddp_find_unused_parameters": False,
    }
    return TrainingArguments(**{**ours, **defaults, **given, "output_dir": str(folder.path)})


class TaggerTrainer(Trainer):
    """Adds learning rates by layer, batches of like length, dev scores from the pipeline, and safe checkpoints.

    Args:
        learning_rates: By the prefix of a parameter's name. The first match counts, and else the Trainer's own rate.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        arguments: TrainingArguments,
        *,
        folder: RunFolder,
        examples: Dataset,
        dev: Dataset,
        learning_rates: Mapping[str, float],
    ) -> None:
        self.folder = folder
        self.learning_rates = learning_rates
        # The Trainer would upload every checkpoint, to a public repository.
        self._pushes, arguments.push_to_hub = arguments.push_to_hub, False
        self._staging: Path | None = None
        super().__init__(
            model,
            arguments,
            data_collator=self.collate,
            train_dataset=examples.with_format("numpy"),
            eval_dataset=dev,
            processing_class=tokenizer,
        )
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        if not arguments.disable_tqdm:
            self.add_callback(_ProgressBar)

    def run(self) -> None:
        """Train, from the folder's last checkpoint if it has one, and leave the best model in the folder."""
        with self.folder.locked():
            checkpoint = self.folder.resume_point(self._settings(), self.args.resume_from_checkpoint)
            if checkpoint:
                logger.info("Resuming from %s", checkpoint)
            self.train(resume_from_checkpoint=checkpoint and str(checkpoint))
            with self.folder.new_model() as staging:
                if self.args.should_save:
                    self.model.save_pretrained(staging)
                    self.processing_class.save_pretrained(staging)
        logger.info("Saved the model in %s", self.folder.path)
        if self._pushes and self.args.should_save:
            repo_id = self.args.hub_model_id or self.folder.path.resolve().name
            push(self.folder.path, repo_id, public=self.args.hub_private_repo is False, token=self.args.hub_token)

    def collate(self, rows: list[dict[str, Any]]) -> dict[str, Tensor]:
        padding = {"input_ids": self.processing_class.pad_token_id, "labels": IGNORED_LABEL}
        return pad_rows(rows, padding)

    def _settings(self) -> dict[str, Any]:
        config = self.model.config.to_diff_dict()
        return {
            "labels": self.model.config.labels,
            "training data": Hasher.hash(self.train_dataset.with_format(None).to_dict()),
            "dev data": Hasher.hash(self.eval_dataset.select_columns(["tokens", "tags"]).to_dict()),
            **{name: value for name, value in config.items() if name in vars(type(self.model.config)) | {"use_crf": 0}},
            **{name: getattr(self.args, name) for name in _ORDER_ARGUMENTS},
        }

    def _get_train_sampler(self, train_dataset: Dataset | None = None) -> LikeLengthSampler:
        lengths = pyarrow.compute.list_value_length(self.train_dataset.data["input_ids"]).to_numpy()
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        return LikeLengthSampler(lengths, batch_size=self._train_batch_size, seed=seed)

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

    def training_step(self, *args: Any, **kwargs: Any) -> Tensor:
        loss = super().training_step(*args, **kwargs)
        stop_unless_finite(loss, self.state.global_step + 1)
        return loss

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        """Score the dev set as `charword evaluate` will: by whole sentences, however they are windowed."""
        scores = evaluate(load(self.model, self.processing_class), self.eval_dataset)
        main = "f1" if marks_entities(self.model.config.labels) else "accuracy"
        metrics = {f"eval_{name}": value for name, value in scores.items() if isinstance(value, float)}
        metrics["eval_score"] = scores[main]
        if self.is_world_process_zero():
            logger.info("Epoch %.3g: dev %s %.2f", self.state.epoch or 0, main.replace("f1", "F1"), 100 * scores[main])
        self.log(dict(metrics))
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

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
            "kept. Try a lower learning rate."
        )


class _ProgressBar(ProgressCallback):
    """Shows the loss beside the bar, where the stock one prints every log to standard output."""

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if self.training_bar is not None and "loss" in logs:
            self.training_bar.set_postfix(loss=f"{logs['loss']:.3g}", refresh=False)
