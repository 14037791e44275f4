"""How far a run has got through its budget of steps or of time."""

import logging
import math
import time
from typing import Any

import torch
from accelerate.utils import reduce
from tqdm.auto import tqdm
from transformers import TrainerCallback

logger = logging.getLogger(__name__)

_STEPS_TO_WARM_UP, _STEPS_TIMED = 2, 10
_BAR_LAYOUT = "{l_bar}{bar}| {elapsed}<{remaining}{postfix}"


class Progress(TrainerCallback):
    """Shows the bar, ends the run after `max_minutes`, and asks for a checkpoint every `save_minutes`."""

    def __init__(self, max_minutes: float = math.inf, save_minutes: float = math.inf) -> None:
        self.max_minutes, self.save_minutes = max_minutes, save_minutes
        self.minutes = self.seconds_timed = 0.0
        self.steps_timed = 0

    def share_done(self, step: int, max_steps: int) -> float:
        return min(max(step / max_steps, self.minutes / self.max_minutes), 1.0)

    def rate_factor(self, step: int, max_steps: int, warmup: float) -> float:
        """Linear warm-up over a number of steps or a share, and linear decay to 0 at whichever budget ends first."""
        done = self.share_done(step, max_steps)
        warmed = (step + 1) / warmup if warmup >= 1 else (done + 1e-3) / warmup if warmup else 1.0
        return min(warmed, 1.0) * (1 - done)

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.last_tick, self.last_save = time.monotonic(), self.minutes
        done = self.share_done(state.global_step, state.max_steps)
        hidden = args.disable_tqdm or not state.is_world_process_zero
        self.bar = tqdm(total=1.0, initial=done, disable=hidden, bar_format=_BAR_LAYOUT, mininterval=1)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        tick, self.last_tick = self.last_tick, time.monotonic()
        # All processes must agree on the time, since it sets the learning rate and the end.
        self.minutes += float(reduce(torch.tensor(self.last_tick - tick, device=args.device), "mean")) / 60
        done = self.share_done(state.global_step, state.max_steps)
        self.bar.update(done - self.bar.n)
        self.steps_timed, self.seconds_timed = self.steps_timed + 1, self.seconds_timed + self.last_tick - tick
        if self.steps_timed == _STEPS_TO_WARM_UP:
            self.seconds_timed = 0
        elif self.steps_timed == _STEPS_TO_WARM_UP + _STEPS_TIMED:
            self._announce_time(state.max_steps - state.global_step)
        if self.minutes >= self.max_minutes:  # As the Trainer does at its last step
            control.should_training_stop = True
            control.should_evaluate |= args.eval_strategy == "steps"
            control.should_save |= args.save_strategy == "steps"
        elif self.minutes - self.last_save > self.save_minutes and done < 0.99:
            control.should_evaluate = control.should_save = True
            self.last_save = self.minutes

    def _announce_time(self, steps_left: int) -> None:
        minutes = min(steps_left * self.seconds_timed / _STEPS_TIMED / 60, self.max_minutes - self.minutes)
        logger.info("At this pace, training takes about %d more min, besides scoring the dev set.", math.ceil(minutes))

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if "loss" in logs:
            self.bar.set_postfix(step=state.global_step, loss=f"{logs['loss']:.3g}", refresh=False)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.bar.close()
