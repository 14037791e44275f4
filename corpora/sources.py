"""One file of a corpus, and the interface through which a layout reads it."""

from collections.abc import Callable, Iterable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from .json_lines import json_records
from .reading import Entry, Reading
from .rows import SAMPLE_LINES
from .text_files import MAX_CORPUS_CHARACTERS, InputError, TextFile, content_name


class Source:
    """Each form of the content is made when a layout first asks for it. One that is not text opens `path` itself."""

    def __init__(self, path: str | PathLike[str], encoding: str | None = None, name: str | None = None) -> None:
        self.path, self.file, self._encoding = Path(path), TextFile(path, encoding, name), encoding
        self.suffix = content_name(path).suffix

    def beside(self, suffix: str) -> "Source | None":
        """The file of the same name with another suffix, such as the text that a file of offsets refers to."""
        path, name = self.path.with_suffix(suffix), self.file.name.removesuffix(self.path.suffix) + suffix
        return Source(path, self._encoding, name) if path.is_file() else None

    @cached_property
    def text(self) -> str:
        text = self.file.read(MAX_CORPUS_CHARACTERS).replace("\n\ufeff", "\n")  # Joined files keep their marks.
        if "\0" in text[:1000]:
            cause = "holds zero bytes. It is not text, or it is UTF-16 without a byte order mark: see --encoding."
            raise InputError(self.file.name, text.count("\n", 0, text.index("\0")) + 1, cause)
        return text

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def sample(self) -> list[str]:
        """The first lines that are neither blank nor comments, stripped."""
        return [line.strip() for line in self.lines[:SAMPLE_LINES] if line.strip() and not line.startswith("#")]

    @cached_property
    def json_records(self) -> list[tuple[int, Any]]:
        return list(json_records(self.text, self.file.name))


class CorpusLayout(NamedTuple):
    recognises: Callable[[Source], bool]
    read: Callable[[Source, Reading], Iterable[Entry]]
    """Its documents are words, or strings, which are split into tokens afterwards."""
    task: Callable[[Source], str] = lambda _: "tagging"
    """For a layout that can also hold texts with classes, or questions."""
    records: Callable[[Source, Reading], list[tuple[int, Any]]] | None = None
    """Those, each with its line. By default they are the rows of a table."""
