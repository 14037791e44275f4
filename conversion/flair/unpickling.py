"""Reads a pickled checkpoint as plain data. Only tensors and containers are built, and nothing is imported."""

import _codecs
import os
import pickle
import warnings
import zipfile
from collections import OrderedDict
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import numpy as np
import torch

# Whatever a checkpoint names in these packages becomes a `Record`. Any other name is refused.
_RECORDED_PACKAGES = {
    *("flair", "gensim", "numpy", "torch", "transformers", "tokenizers", "sentencepiece"),
    *("_io", "collections", "functools", "pathlib", "re", "regex"),
}
_RECORDED_BUILTINS = {"dict", "float", "getattr", "int", "list", "long", "object", "str", "tuple", "unicode"}


class Record:
    """What the pickle says of an object: the name of its class or function, its arguments, and its state."""

    kind = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __new__(cls, *arguments: Any, **keywords: Any) -> "Record":
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        """The items of a recorded dictionary are never needed."""

    def as_array(self) -> np.ndarray:
        """The floats of a recorded NumPy array. NumPy's own unpickling can be made to read any address."""
        _, shape, dtype, is_fortran, data = self.state
        floats = {"f4": np.float32, "f8": np.float64}[dtype.arguments[0]]
        return np.frombuffer(data, floats).reshape(shape, order="F" if is_fortran else "C")


def _tensor(storage: Any, offset: int, size: tuple[int, ...], stride: tuple[int, ...], *unused: Any) -> torch.Tensor:
    return torch._utils._rebuild_tensor(storage, offset, size, stride)


_BUILT = {
    ("torch._utils", "_rebuild_tensor"): _tensor,
    ("torch._utils", "_rebuild_tensor_v2"): _tensor,
    ("torch._utils", "_rebuild_parameter"): lambda tensor, *unused: tensor,
    ("collections", "OrderedDict"): OrderedDict,
    ("builtins", "set"): set,
    ("_codecs", "encode"): lambda text, encoding: _codecs.latin_1_encode(text)[0],  # Bytes, under protocol 2
}


class _RefusedError(pickle.UnpicklingError):
    pass


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        module = "builtins" if module == "__builtin__" else module
        if (module, name) in _BUILT:
            return _BUILT[module, name]
        if module.partition(".")[0] in _RECORDED_PACKAGES or (module == "builtins" and name in _RECORDED_BUILTINS):
            return type(name, (Record,), {"kind": name})
        raise _RefusedError(f"{module}.{name}")


def _load(file: IO[bytes], **options: Any) -> Any:
    return _Unpickler(file, **options).load()


def read_checkpoint(path: str | os.PathLike[str]) -> Any:
    """The content of a file from `torch.save`, in the zip format or the older one, with its tensors on the CPU."""
    if not Path(path).is_file():
        raise FileNotFoundError(f"{path}: no such file.")
    restricted = SimpleNamespace(__name__=__name__, Unpickler=_Unpickler, load=_load)
    try:
        with Path(path).open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Old files hold the source of their classes, which torch would compare.
            if file.read(2) == b"PK" and any(
                name.endswith("constants.pkl") for name in zipfile.ZipFile(path).namelist()
            ):
                raise _RefusedError("TorchScript code")  # `torch.load` would hand the file to `torch.jit.load`.
            file.seek(0)
            return torch.load(file, map_location="cpu", pickle_module=restricted, weights_only=False)
    except _RefusedError as refused:
        raise ValueError(f"{path} refers to {refused}, which charword does not convert. Nothing was run.") from None
    except Exception as error:  # A damaged pickle can fail in any way.
        reason = str(error).partition("\n")[0][:120]
        raise ValueError(f"{path} is cut short, damaged or not a PyTorch checkpoint ({reason}).") from error
