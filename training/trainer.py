"""What all training adds to transformers' Trainer: whole checkpoints, exact resuming and a time budget."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR, LRScheduler
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback, TrainingArguments

from ..pipelines.memory import release_free_memory
from .progress import Progress
from .reporting import Outcome
from .run_folder import RunFolder

# A resumed run must agree with its checkpoint on these. Any other argument takes effect from there on.
_FIXED_ARGUMENTS = (
    # It would skip or repeat examples.
    *("seed", "data_seed", "train_batch_size", "gradient_accumulation_steps", "world_size", "dataloader_drop_last"),
    # The checkpoint's optimiser and scheduler would overrule them.
    *("optim", "optim_args", "weight_decay", "adam_beta1", "adam_beta2", "adam_epsilon"),
    *("learning_rate", "lr_scheduler_type", "lr_scheduler_kwargs", "warmup_steps"),
    # So would its state, which also holds the best score so far.
    *("logging_steps", "eval_steps", "save_steps", "metric_for_best_model", "greater_is_better"),
)
_STEPS_BETWEEN_RELEASES = 50


class ResumableTrainer(Trainer, ABC):
    """Trains `model` through `learner`, a module with the same weights under the same names.

    A subclass gives its batches as `{"parts": [inputs, ...]}`, and their gradients are summed.

    Args:
        progress: Sets a time budget, which the learning rate then follows.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        arguments: TrainingArguments,
        *,
        learner: nn.Module,
        folder: RunFolder,
        progress: Progress | None = None,
        **datasets: Any,
    ) -> None:
        if progress and arguments.lr_scheduler_type != "linear":
            raise ValueError("With a time budget the learning rate falls linearly, so it takes no lr_scheduler_type.")
        self.plain_model, self.folder = model, folder
        self.progress, self.has_own_schedule = progress or Progress(), progress is not None
        arguments = copy.copy(arguments)
        arguments.push_to_hub = False  # The Trainer would upload every checkpoint, to a public repository.
        callbacks = [self.progress, _WholeCheckpoints(folder), _OwnPaddingId(model.config.get_text_config())]
        super().__init__(learner, arguments, processing_class=tokenizer, callbacks=callbacks, **datasets)
        self.remove_callback(PrinterCallback)  # Both print every log to standard output.
        self.remove_callback(ProgressCallback)

    @abstractmethod
    def settings(self) -> Mapping[str, Any]:
        """What a resumed run must share with its checkpoint, besides the model's options and the arguments."""

    @abstractmethod
    def dev_metrics(self) -> dict[str, float]:
        """The scores to log in the course of training."""

    @abstractmethod
    def final_scores(self, step: int) -> dict[str, Any]:
        """The dev scores of the model that is kept, which is that of `step`."""

    def own_state(self) -> dict[str, Tensor]:
        """What this process needs in order to resume, besides what the Trainer saves."""
        return {"minutes": torch.tensor(self.progress.minutes)}

    def load_own_state(self, state: Mapping[str, Tensor]) -> None:
        self.progress.minutes = float(state["minutes"])

    def _own_state_file(self, checkpoint: Path) -> Path:
        return checkpoint / f"process_{self.args.process_index}.safetensors"

    def run(self) -> Outcome:
        """Train, from the last checkpoint if there is one, and leave the best model in the folder, which is locked."""
        config = self.plain_model.config
        options = config.to_dict()
        settings = {
            **self.settings(),
            **{name: options[name] for name in config.option_names()},
            **{name: getattr(self.args, name) for name in _FIXED_ARGUMENTS},
        }
        if checkpoint := self.folder.resume_point(settings, self.args.resume_from_checkpoint):
            self.load_own_state(load_file(self._own_state_file(checkpoint)))
        self.train(resume_from_checkpoint=checkpoint and str(checkpoint))
        self.folder.save_model(self.plain_model, self.processing_class)
        kept = (self.args.load_best_model_at_end and self.state.best_global_step) or self.state.global_step
        losses = [(entry["step"], entry["loss"]) for entry in self.state.log_history if "loss" in entry]
        return Outcome(self.final_scores(kept), losses, kept)

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> LRScheduler:
        if self.has_own_schedule:
            self.lr_scheduler = LambdaLR(
                optimizer or self.optimizer,
                lambda step: self.progress.rate_factor(step, num_training_steps, self.args.warmup_steps),
            )
        return super().create_scheduler(num_training_steps, optimizer)

    def training_step(self, model: Any, inputs: dict[str, Any], num_items_in_batch: Any = None) -> Tensor:
        if self.state.global_step % _STEPS_BETWEEN_RELEASES == 0:
            release_free_memory()
        *parts, last_part = inputs["parts"]
        step = super().training_step
        with self.accelerator.no_sync(model):
            losses = [step(model, part) for part in parts]
        loss = sum(losses, step(model, last_part))
        if not math.isfinite(loss):
            raise FloatingPointError(
                f"The loss became {loss.item()} at step {self.state.global_step + 1}, so training stopped. Checkpoints "
                "from before then are kept. Try a lower learning rate, with another output folder."
            )
        return loss

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        metrics = {f"eval_{name}": value for name, value in self.dev_metrics().items()}
        self.log(dict(metrics))
        self.control: Any = self.callback_handler.on_evaluate(self.args, self.state, self.control, metrics)
        return metrics

    def save_model(self, output_dir: str, **kwargs: Any) -> None:
        """Each checkpoint is a complete model, whatever the learner is."""
        Path(output_dir).mkdir(exist_ok=True)
        save_file(self.own_state(), self._own_state_file(Path(output_dir)))
        if self.args.should_save:
            self.plain_model.save_pretrained(output_dir)
            self.processing_class.save_pretrained(output_dir)


class _WholeCheckpoints(TrainerCallback):
    """The Trainer writes in place, where a crash would leave half a checkpoint. So it is given a folder aside."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        args.output_dir = str(self.folder.staging)  # Only now, when the callbacks that keep logs have opened them

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.folder.keep_checkpoint(state, args.save_total_limit)


class _OwnPaddingId(TrainerCallback):
    """The Trainer writes the tokenizer's into the config, from which a reloaded RoBERTa would count its positions."""

    def __init__(self, config: Any) -> None:
        self.config, self.pad_token_id = config, config.pad_token_id

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.config.pad_token_id = self.pad_token_id
