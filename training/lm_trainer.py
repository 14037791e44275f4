"""Trains a character LM by truncated backpropagation through time."""

import logging
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import DataLoader
from transformers import TrainingArguments

from ..corpora.token_stream import TokenRange
from ..evaluation.lm_scoring import score_tokens
from .progress import Progress
from .run_folder import RunFolder
from .trainer import ResumableTrainer

logger = logging.getLogger(__name__)

_MINUTES_BETWEEN_CHECKPOINTS = 5
_ENDLESS_STEPS = 10**12
_DEV_TOKENS_AT_CHECKPOINTS = 100_000
# Inputs replaced by `<unk>`, so that an unseen character does not throw the state off.
_UNKNOWN_RATE = 1e-3
# Windows that start from a blank state, as every text does in use. An LM that never sees one may not recover from it.
_RESET_RATE = 0.1


class _CarriedLoss(nn.Module):
    """The mean loss of the directions on a window. Each goes on from its state at the end of the window before."""

    def __init__(self, model: Any, batch_size: int, unknown_id: int) -> None:
        super().__init__()
        for name, child in model.named_children():
            self.add_module(name, child)
        self.predict_next, self.unknown_id, config = model.predict_next, unknown_id, model.config
        # Not a buffer, which distributed training would copy from the first process to the others.
        self.states = torch.zeros(len(config.directions), 2, config.num_hidden_layers, batch_size, config.hidden_size)

    def forward(self, ids: Tensor) -> Tensor:
        """`ids` are [directions, batch, length + 1]."""
        noised = ids.masked_fill(torch.rand_like(ids, dtype=torch.float) < _UNKNOWN_RATE, self.unknown_id)
        carries_on = torch.rand(ids.shape[1], 1, device=ids.device) >= _RESET_RATE
        losses, states = [], []
        for index, state in enumerate(self.states.to(ids.device) * carries_on):
            logits, state = self.predict_next(index, noised[index, :, :-1], tuple(state))
            losses.append(functional.cross_entropy(logits.flatten(0, 1).float(), ids[index, :, 1:].flatten()))
            states.append(torch.stack([part.detach().float() for part in state]))
        self.states = torch.stack(states)
        return torch.stack(losses).mean()


class LMTrainer(ResumableTrainer):
    """Each row of each process's batch reads on through its own stretch of the text.

    Args:
        starting_weights: The fingerprint of an LM that is trained further.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        arguments: TrainingArguments,
        *,
        folder: RunFolder,
        train: TokenRange,
        dev: TokenRange,
        sequence_length: int,
        max_minutes: float | None,
        starting_weights: str | None,
    ) -> None:
        self.text, self.sequence_length, self.starting_weights = train, sequence_length, starting_weights
        batch_size = arguments.per_device_train_batch_size
        num_rows = batch_size * arguments.world_size
        self.row_starts = (np.arange(batch_size) + batch_size * arguments.process_index) * len(train) // num_rows
        self.carried = _CarriedLoss(model, batch_size, tokenizer.unk_token_id)
        progress = Progress(max_minutes or math.inf, math.inf if arguments.save_steps else _MINUTES_BETWEEN_CHECKPOINTS)
        super().__init__(
            model, tokenizer, arguments, learner=self.carried, folder=folder, progress=progress, eval_dataset=dev
        )
        if arguments.max_steps <= 0:
            steps = math.ceil((arguments.num_train_epochs or 1) * len(train) / (num_rows * sequence_length))
            self.args.max_steps = _ENDLESS_STEPS if max_minutes and not arguments.num_train_epochs else steps

    def settings(self) -> dict[str, Any]:
        return {
            "training data": (self.text.stream.fingerprint, len(self.text)),
            "starting weights": self.starting_weights,
            "sequence_length": self.sequence_length,
        }

    def get_train_dataloader(self) -> DataLoader:
        """A batch depends on its step alone."""
        steps: Any = range(self.args.max_steps)
        return DataLoader(steps, collate_fn=lambda rows: {"parts": [{"ids": self._windows(*rows)}]})

    def _windows(self, step: int) -> Tensor:
        offsets, ways = self.row_starts + step * self.sequence_length, self.plain_model.config.directions
        return torch.from_numpy(np.stack([self.text.windows(offsets, self.sequence_length + 1, way) for way in ways]))

    def compute_loss(self, model: Any, inputs: dict[str, Tensor], **kwargs: Any) -> Tensor:
        seeds = np.random.SeedSequence([self.args.seed, self.state.global_step, self.args.process_index])
        torch.manual_seed(int(seeds.generate_state(1)[0]))  # The Trainer gives every process the same noise.
        with self.accelerator.autocast():
            # The Trainer's copies of a model on the GPUs of one process could not carry the states on.
            return (self.carried if isinstance(model, nn.DataParallel) else model)(**inputs)

    def own_state(self) -> dict[str, Tensor]:
        return {**super().own_state(), "carried": self.carried.states}

    def load_own_state(self, state: Mapping[str, Tensor]) -> None:
        super().load_own_state(state)
        self.carried.states = state["carried"]

    def dev_metrics(self) -> dict[str, float]:
        return {"perplexity": self._scores(self.eval_dataset.first(_DEV_TOKENS_AT_CHECKPOINTS))["perplexity"]}

    def final_scores(self, step: int) -> dict[str, Any]:
        return self._scores(self.eval_dataset)

    def _scores(self, text: TokenRange) -> dict[str, Any]:
        with self.accelerator.autocast():
            scores = score_tokens(self.plain_model, text)
        described = (
            f"{way} {score['perplexity']:.3f} ({score['bits_per_character']:.3f} bits per character)"
            for way, score in scores["directions"].items()
        )
        logger.info("Step %d: dev perplexity %s", self.state.global_step, ", ".join(described))
        return scores
