"""An exported tagger in ONNX Runtime, behind as much of a model's interface as the pipeline uses."""

import importlib
import os
import shutil
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from ..modeling.heads.head import TaggerOutput, best_spans
from ..modeling.ragged import take
from ..modeling.units import Units

ONNX_FILE = "model.onnx"
OUTPUT_NAMES = ["logits", "probabilities"]


def import_onnx_package(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError("ONNX needs two more packages. Install them with: pip install onnx onnxruntime") from error


class OnnxTagger:
    device = torch.device("cpu")
    dtype = torch.float32
    input_modalities = "text"
    training = False

    def __init__(self, file: str | os.PathLike[str], config: Any, batch_tokens: int) -> None:
        self.file = Path(file)
        self.config = config
        self.batch_tokens = batch_tokens
        runtime = import_onnx_package("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self._session = runtime.InferenceSession(file, options, providers=["CPUExecutionProvider"])

    def __call__(self, *, output_spans: bool = False, **inputs: Any) -> TaggerOutput:
        feed = {needed.name: inputs[needed.name].numpy() for needed in self._session.get_inputs()}
        logits, probabilities = map(torch.from_numpy, self._session.run(OUTPUT_NAMES, feed))
        if not output_spans:
            return TaggerOutput(logits=logits, probabilities=probabilities)
        units = Units.from_roles(inputs["token_roles"])
        logits, probabilities = take(logits, units.first_tokens), take(probabilities, units.first_tokens)
        return TaggerOutput(found=best_spans(logits, probabilities, units.counts, self.config.labels))

    def save_pretrained(self, folder: str | os.PathLike[str]) -> None:
        self.config.save_pretrained(folder)
        with suppress(shutil.SameFileError):
            shutil.copyfile(self.file, Path(folder, ONNX_FILE))

    def can_generate(self) -> bool:
        return False
