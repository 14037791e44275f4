"""The training loop of a character LM: truncated backpropagation through time, on Accelerate."""

import dataclasses
import json
import logging
import math
import shutil
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional
from tqdm.auto import tqdm
from transformers import TrainingArguments

from ..corpora.token_stream import TokenRange
from ..evaluation.lm_scoring import score_tokens
from .run_folder import RunFolder
from .trainer import stop_unless_finite

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKPOINTS = 300
_DEV_TOKENS_AT_CHECKPOINTS = 100_000
# Inputs replaced by `<unk>`, so that an unseen character does not throw the state off.
_UNKNOWN_RATE = 1e-3
# Windows that start from a blank state, as every text does in use. An LM that never sees one may not recover from it.
_RESET_RATE = 0.1


@dataclasses.dataclass
class _Progress:
    step: int = 0
    seconds: float = 0.0
    losses: list[tuple[int, float]] = dataclasses.field(default_factory=list)


class _CarriedLoss(nn.Module):
    """The mean loss of the directions on a window. Each goes on from its state at the end of the window before."""

    def __init__(self, model: Any, batch_size: int) -> None:
        super().__init__()
        self.model = model
        config = model.config
        # Not a buffer, which distributed training would copy from the first process to the others.
        self.states = torch.zeros(len(config.directions), 2, config.num_hidden_layers, batch_size, config.hidden_size)

    def forward(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """Both are [directions, batch, length]."""
        losses, states = [], []
        carries_on = torch.rand(inputs.shape[1], 1, device=inputs.device) >= _RESET_RATE
        for index, state in enumerate(self.states.to(inputs.device) * carries_on):
            logits, state = self.model.predict_next(index, inputs[index], tuple(state))
            losses.append(functional.cross_entropy(logits.flatten(0, 1).float(), targets[index].flatten()))
            states.append(torch.stack([part.detach().float() for part in state]))
        self.states = torch.stack(states)
        return torch.stack(losses).mean()


class LMLoop:
    """Each row of each process's batch reads on through its own stretch of the text.

    A batch depends on the step alone, so a run with a budget of steps resumes exactly.
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        arguments: TrainingArguments,
        folder: RunFolder,
        *,
        train: TokenRange,
        dev: TokenRange,
        sequence_length: int,
        max_seconds: float | None,
    ) -> None:
        self.model, self.tokenizer, self.arguments, self.folder = model, tokenizer, arguments, folder
        self.train, self.dev, self.sequence_length = train, dev, sequence_length
        precision = "bf16" if arguments.bf16 else "fp16" if arguments.fp16 else "no"
        self.accelerator = Accelerator(cpu=arguments.use_cpu, mixed_precision=precision)

        batch_size, processes = arguments.per_device_train_batch_size, self.accelerator.num_processes
        streams = np.arange(batch_size) + batch_size * self.accelerator.process_index
        self.stream_starts = streams * len(train) // (batch_size * processes)
        steps_per_epoch = len(train) / (batch_size * processes * sequence_length)
        epochs = arguments.num_train_epochs or (math.inf if max_seconds else 1)
        self.max_steps = arguments.max_steps if arguments.max_steps > 0 else float(np.ceil(epochs * steps_per_epoch))
        self.max_seconds = max_seconds or math.inf
        self.progress = _Progress()

        self.carried = _CarriedLoss(model, batch_size)
        optimizer = torch.optim.AdamW(
            model.to(self.accelerator.device).parameters(),
            betas=(arguments.adam_beta1, arguments.adam_beta2),
            eps=arguments.adam_epsilon,
            weight_decay=arguments.weight_decay,
            fused=True,
        )
        self.loss, self.optimizer = self.accelerator.prepare(self.carried, optimizer)

    def run(self, checkpoint: Path | None) -> None:
        if checkpoint:
            self._restore(checkpoint)
        interval = int(self.arguments.save_steps)
        last_save, last_tick = self.progress.seconds, time.monotonic()
        hidden = self.arguments.disable_tqdm or not self.accelerator.is_main_process
        layout = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"
        with tqdm(total=1.0, initial=self._share_done(), disable=hidden, bar_format=layout, mininterval=1) as bar:
            while self._share_done() < 1:
                loss = self._step()
                # All processes must agree on the time, since it sets the learning rate and the end.
                tick, last_tick = last_tick, time.monotonic()
                elapsed = torch.tensor(last_tick - tick, device=self.accelerator.device)
                self.progress.seconds += float(self.accelerator.reduce(elapsed, "mean"))
                bar.set_postfix(step=self.progress.step, perplexity=f"{loss.exp():.2f}", refresh=False)
                bar.update(self._share_done() - bar.n)
                overdue = self.progress.seconds - last_save > _SECONDS_BETWEEN_CHECKPOINTS and self._share_done() < 0.99
                if self.progress.step % interval == 0 if interval else overdue:
                    self._save()
                    self.report(self.dev.first(_DEV_TOKENS_AT_CHECKPOINTS))
                    last_save = self.progress.seconds

    def report(self, text: TokenRange) -> dict[str, Any]:
        """The scores on `text`, in the main process."""
        if not self.accelerator.is_main_process:
            return {}
        with self.accelerator.autocast():
            scores = score_tokens(self.model, text)
        described = (
            f"{way} {score['perplexity']:.3f} ({score['bits_per_character']:.3f} bits per character)"
            for way, score in scores["directions"].items()
        )
        logger.info("Step %d: dev perplexity %s", self.progress.step, ", ".join(described))
        return scores

    def _share_done(self) -> float:
        return min(max(self.progress.step / self.max_steps, self.progress.seconds / self.max_seconds), 1.0)

    def _learning_rate(self) -> float:
        """Linear warm-up, then linear decay to 0 at whichever budget ends first."""
        done, warmup = self._share_done(), self.arguments.warmup_steps
        warmed = (self.progress.step + 1) / warmup if warmup >= 1 else (done + 1e-3) / warmup if warmup else 1.0
        return self.arguments.learning_rate * min(warmed, 1.0) * (1 - done)

    def _step(self) -> Tensor:
        seeds = np.random.SeedSequence([self.arguments.seed, self.progress.step, self.accelerator.process_index])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        offsets = self.stream_starts + self.progress.step * self.sequence_length
        windows = [self.train.windows(offsets, self.sequence_length + 1, way) for way in self.model.config.directions]
        ids = torch.from_numpy(np.stack(windows)).to(self.accelerator.device)  # [directions, batch, length + 1]
        noised = ids.masked_fill(torch.rand_like(ids, dtype=torch.float) < _UNKNOWN_RATE, self.tokenizer.unk_token_id)

        self.loss.train()
        loss = self.loss(noised[..., :-1], ids[..., 1:])
        self.accelerator.backward(loss)
        loss = self.accelerator.reduce(loss.detach(), "mean")
        stop_unless_finite(loss, self.progress.step + 1)
        if self.arguments.max_grad_norm:
            self.accelerator.clip_grad_norm_(self.loss.parameters(), self.arguments.max_grad_norm)
        for group in self.optimizer.param_groups:
            group["lr"] = self._learning_rate()
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.progress.step += 1
        if self.progress.step % self.arguments.logging_steps == 0:
            self.progress.losses.append((self.progress.step, loss.item()))
        return loss

    def _save(self) -> None:
        """A checkpoint is a complete model, plus what the loop needs to go on."""
        with self.folder.new_checkpoint(self.progress.step) as checkpoint:
            save_file({"states": self.carried.states}, checkpoint / self._states_file)
            if self.accelerator.is_main_process:
                self.model.save_pretrained(checkpoint)
                self.tokenizer.save_pretrained(checkpoint)
                torch.save(self.optimizer.state_dict(), checkpoint / "optimizer.pt")
                (checkpoint / "progress.json").write_text(json.dumps(dataclasses.asdict(self.progress)))
        if self.accelerator.is_main_process and self.arguments.save_total_limit:
            for old in self.folder.checkpoints()[: -self.arguments.save_total_limit]:
                shutil.rmtree(old)

    def _restore(self, checkpoint: Path) -> None:
        # Not `load_model`, which refuses the one buffer in which cuDNN keeps an LSTM's weights.
        self.model.load_state_dict(load_file(checkpoint / "model.safetensors"))
        self.optimizer.load_state_dict(torch.load(checkpoint / "optimizer.pt", map_location="cpu", weights_only=True))
        self.carried.states = load_file(checkpoint / self._states_file)["states"]
        self.progress = _Progress(**json.loads((checkpoint / "progress.json").read_text()))

    @property
    def _states_file(self) -> str:
        return f"carried_states_{self.accelerator.process_index}.safetensors"
