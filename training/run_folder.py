"""A training run's output folder, in which no crash, second run or changed corpus can destroy work."""

import json
import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from accelerate import PartialState
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from ..inference.fingerprints import changed_settings

logger = logging.getLogger(__name__)

_MODEL_MARKER = "config.json"
_MODEL_FILES = ("*.py", "*.safetensors", "*.onnx", "tokenizer*.json")
_SETTINGS_FILE = "run_settings.json"
_STAGING = ".unfinished"
_LOCK = ".lock"


class RunFolder:
    """Holds `checkpoint-N` folders while a run lasts, and the model once it ends. Each appears whole or not at all."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.settings: dict[str, Any] = {}
        if self.path.exists() and not self.path.is_dir():
            raise FileExistsError(f"The output {self.path} is a file. Name a folder.")
        if (self.path / _MODEL_MARKER).exists():
            raise FileExistsError(f"{self.path} already holds a model. Choose another output folder, or remove it.")
        # Such files are this run's own only if it was stopped while it moved its model in.
        in_the_way = [file.name for pattern in _MODEL_FILES for file in self.path.glob(pattern)]
        if in_the_way and not (self.checkpoints() or (self.path / _STAGING).exists()):
            raise FileExistsError(f"{self.path} holds {in_the_way[0]}, and a model could overwrite it. Choose another.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / _LOCK, timeout=0)
        try:
            if PartialState().is_main_process:
                lock.acquire()
        except Timeout:
            raise FileExistsError(f"Another training run is using {self.path}.") from None
        try:
            RunFolder(self.path)  # Another run may have finished while this one was getting ready.
            yield
        finally:
            lock.release()

    def checkpoints(self) -> list[Path]:
        """Oldest first."""
        numbered = [path for path in self.path.glob("checkpoint-*") if path.name.partition("-")[2].isdigit()]
        return sorted(numbered, key=lambda path: int(path.name.partition("-")[2]))

    def resume_point(
        self, settings: dict[str, Any], checkpoint: str | os.PathLike[str] | bool | None = None
    ) -> Path | None:
        """The given checkpoint or else the latest, if it comes from a run with the same `settings`."""
        self.settings = json.loads(json.dumps(settings, default=str))
        found = (
            Path(checkpoint) if isinstance(checkpoint, (str, os.PathLike)) else next(reversed(self.checkpoints()), None)
        )
        if found is None:
            return None
        if not (found / _SETTINGS_FILE).is_file():
            raise FileNotFoundError(f"{found} is not a checkpoint of `charword train`, so it cannot be resumed.")
        saved = json.loads((found / _SETTINGS_FILE).read_text(encoding="utf-8"))
        if changed := changed_settings(saved, self.settings):
            raise ValueError(
                f"Cannot resume from {found}: these have changed since it was saved: {changed}. "
                "Restore them, or choose another output folder."
            )
        logger.info("Resuming from %s", found)
        return found

    @contextmanager
    def new_checkpoint(self, step: int) -> Iterator[Path]:
        """A folder to write into, which becomes `checkpoint-<step>` when the block ends without an error."""
        name = f"checkpoint-{step}"
        with self._staging() as staging:
            (staging / name).mkdir(exist_ok=True)
            yield staging / name
            if _all_arrived():
                (staging / name / _SETTINGS_FILE).write_text(json.dumps(self.settings, indent=2), encoding="utf-8")
                _flush(staging)
                if (self.path / name).exists():
                    (self.path / name).rename(staging / "replaced")
                (staging / name).rename(self.path / name)

    def save_model(self, model: Any, tokenizer: Any) -> None:
        self.publish(lambda staging: (model.save_pretrained(staging), tokenizer.save_pretrained(staging)))

    def publish(self, write: Callable[[Path], object]) -> None:
        """Have `write` fill a folder aside, and then move its files in, with the one that marks a model last."""
        with self._staging() as staging:
            if PartialState().is_main_process:
                write(staging)
                _flush(staging)
                for file in sorted(staging.iterdir(), key=lambda file: file.name == _MODEL_MARKER):
                    file.replace(self.path / file.name)
                logger.info("Saved the model in %s", self.path)

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        staging = self.path / _STAGING
        if _all_arrived():
            shutil.rmtree(staging, ignore_errors=True)  # Left by a run that was killed while it saved.
            staging.mkdir(parents=True)
        _all_arrived()
        try:
            yield staging
        except (SafetensorError, RuntimeError) as error:  # How safetensors and torch report a full disk
            raise OSError(f"Saving in {self.path} failed ({error}). Earlier checkpoints are kept.") from error
        finally:
            if PartialState().is_main_process:
                shutil.rmtree(staging, ignore_errors=True)
        _all_arrived()


def _all_arrived() -> bool:
    """Wait for every process, and tell the main one to act."""
    state = PartialState()
    state.wait_for_everyone()
    return state.is_main_process


def _flush(folder: Path) -> None:
    """A rename can reach the disk before the data does."""
    for file in folder.rglob("*"):
        if file.is_file():
            with file.open("rb+") as handle:
                os.fsync(handle.fileno())
