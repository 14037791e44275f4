"""Opens the output of `charword tag`: a stream, or a file that appears only once it is whole."""

import gzip
import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO

from ..corpora.text_files import PathOrStream

_STANDARD_OUTPUT = ("-", "/dev/stdout")
# What these hold may stand for an ordinary file, as after `3> log`, that is not ours to replace.
_DEVICE_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))
_COMPRESSORS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd"}


def as_stream(output: PathOrStream) -> AbstractContextManager[IO[bytes]] | None:
    """The output, opened, unless it names an ordinary file."""
    if not isinstance(output, (str, os.PathLike)):
        return nullcontext(output)
    if os.fspath(output) in _STANDARD_OUTPUT:
        return nullcontext(sys.stdout.buffer)
    path = Path(output)
    is_stream = path.exists() and (not path.is_file() or path.parent in _DEVICE_FOLDERS)
    return path.open("ab") if is_stream else None


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _COMPRESSORS


def check_free(path: Path) -> None:
    if path.exists() and path.stat().st_size:
        raise FileExistsError(f"{path} already exists. Choose another output file.")


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """It is compressed if its name says so. Only an empty file is replaced, and it keeps its permissions."""
    target = path.resolve()
    staged = target.with_name(f".{target.name}.partial")
    try:
        with staged.open("wb") as file:
            if target.exists():
                staged.chmod(target.stat().st_mode)
            with _compressing(file, path.suffix.lower()) as content:
                yield content
            file.flush()
            os.fsync(file.fileno())
        check_free(path)
        staged.replace(target)
    finally:
        staged.unlink(missing_ok=True)


def _compressing(file: IO[bytes], suffix: str) -> AbstractContextManager[IO[bytes]]:
    if suffix == ".gz":  # By default it would record the staged file's name.
        return gzip.GzipFile("", "wb", fileobj=file)  # type: ignore[return-value]
    return (
        importlib.import_module(_COMPRESSORS[suffix]).open(file, "wb") if suffix in _COMPRESSORS else nullcontext(file)
    )
