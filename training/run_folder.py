"""A training run's output folder, in which no crash, second run or changed corpus can destroy work."""

import json
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from accelerate import PartialState
from transformers import TrainerState
from transformers.trainer_utils import get_last_checkpoint, rotate_checkpoints

from ..inference.fingerprints import changed_settings
from ..inference.output_folder import OutputFolder

logger = logging.getLogger(__name__)

_SETTINGS_FILE = "run_settings.json"


class RunFolder(OutputFolder):
    """Holds `checkpoint-N` folders while a run lasts, and the model once it ends. The main process keeps it."""

    def __init__(self, path: str | os.PathLike[str], *, keeps_checkpoints: bool = False) -> None:
        super().__init__(path)
        self.keeps_checkpoints = keeps_checkpoints

    @contextmanager
    def locked(self) -> Iterator[None]:
        with super().locked() if PartialState().is_main_process else nullcontext():
            PartialState().wait_for_everyone()
            yield

    def publish(self, write: Callable[[Path], object]) -> None:
        with _all_waiting() as is_main_process:
            if is_main_process:
                super().publish(write)
                for settings in (
                    [] if self.keeps_checkpoints else list(self.path.glob(f"checkpoint-*/{_SETTINGS_FILE}"))
                ):
                    shutil.rmtree(settings.parent)

    def resume_point(self, settings: dict[str, Any], named: str | os.PathLike[str] | bool | None) -> Path | None:
        """The named checkpoint or else the latest, if it comes from a run with the same `settings`."""
        self.settings = json.loads(json.dumps(settings, default=str))
        found = named if isinstance(named, (str, os.PathLike)) else get_last_checkpoint(self.path)
        if found is None:
            return None
        if not (file := Path(found, _SETTINGS_FILE)).is_file():
            raise FileNotFoundError(f"{found} is not a checkpoint of `charword train`, so it cannot be resumed.")
        if changed := changed_settings(json.loads(file.read_text(encoding="utf-8")), self.settings):
            raise ValueError(
                f"Cannot resume from {found}: these have changed since it was saved: {changed}. "
                "Restore them, or choose another output folder."
            )
        logger.info("Resuming from %s", found)
        return Path(found)

    def keep_checkpoint(self, state: TrainerState, limit: int | None) -> None:
        """Move the staged checkpoint in, and drop the oldest beyond `limit`, but never the best."""
        staged = self.staging / f"checkpoint-{state.global_step}"
        best = self.path / f"checkpoint-{state.best_global_step}"
        with _all_waiting() as is_main_process:
            if state.best_global_step == state.global_step or best.exists():
                state.best_model_checkpoint = str(best)
            if is_main_process:
                state.save_to_json(staged / "trainer_state.json")
                (staged / _SETTINGS_FILE).write_text(json.dumps(self.settings, indent=2), encoding="utf-8")
                self.move_in()
                rotate_checkpoints(str(self.path), limit, state.best_model_checkpoint)


@contextmanager
def _all_waiting() -> Iterator[bool]:
    """A block that the processes enter and leave together. It tells each whether it is the main one."""
    processes = PartialState()
    processes.wait_for_everyone()
    yield processes.is_main_process
    processes.wait_for_everyone()
