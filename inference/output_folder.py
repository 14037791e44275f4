"""A folder for a new model, which overwrites nothing and appears whole or not at all."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError

logger = logging.getLogger(__name__)

_MODEL_MARKER = "config.json"
_MODEL_FILES = ("charword_*.py", "*.safetensors", "*.onnx", "tokenizer*.json")


class OutputFolder:
    """Files are written in `staging`, and then moved into `path`."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.staging = self.path / ".unfinished"
        self._check_is_free()

    def _check_is_free(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise FileExistsError(f"The output {self.path} is a file. Name a folder.")
        if (self.path / _MODEL_MARKER).exists():
            raise FileExistsError(f"{self.path} already holds a model. Choose another output folder, or remove it.")
        # Such files are a run's own only if it was stopped while it moved its model in.
        in_the_way = [file.name for pattern in _MODEL_FILES for file in self.path.glob(pattern)]
        if in_the_way and not (self.staging.exists() or any(self.path.glob("checkpoint-*"))):
            raise FileExistsError(f"{self.path} holds {in_the_way[0]}, and a model could overwrite it. Choose another.")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out, and provide an empty `staging`. Every write happens within this block."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.path / ".lock", timeout=0).acquire()
        except Timeout:
            raise FileExistsError(f"Another training run is using {self.path}.") from None
        with held:
            self._check_is_free()  # Another run may have finished while this one was getting ready.
            shutil.rmtree(self.staging, ignore_errors=True)  # Left by a run that was killed.
            self.staging.mkdir()
            try:
                yield
            except (SafetensorError, RuntimeError) as error:  # How safetensors and torch report a full disk
                if not any(self.staging.iterdir()):  # Nothing was being saved.
                    raise
                raise OSError(f"Saving in {self.path} failed ({error}). Earlier checkpoints are kept.") from error
            finally:
                shutil.rmtree(self.staging, ignore_errors=True)

    def save_model(self, model: Any, tokenizer: Any) -> None:
        self.publish(lambda staging: (model.save_pretrained(staging), tokenizer.save_pretrained(staging)))

    def publish(self, write: Callable[[Path], object]) -> None:
        write(self.staging)
        self.move_in()
        logger.info("Saved the model in %s", self.path)

    def move_in(self) -> None:
        """Move all that is in `staging` into the folder, with the file that marks a model last."""
        for file in filter(Path.is_file, self.staging.rglob("*")):
            with file.open("rb+") as handle:
                os.fsync(handle.fileno())  # Or a rename could reach the disk before the data does.
        for entry in sorted(self.staging.iterdir(), key=lambda entry: entry.name == _MODEL_MARKER):
            target, replaced = self.path / entry.name, self.staging / "replaced"
            if target.is_dir():  # A checkpoint that is written anew. Removed in place, it would be half for a while.
                target.rename(replaced)
            entry.replace(target)
            shutil.rmtree(replaced, ignore_errors=True)
