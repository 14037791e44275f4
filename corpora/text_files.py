"""Turns files into lines of text. Every text file that charword reads comes through here."""

import codecs
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from .encodings import SAMPLE_BYTES, UNDECODED_BYTE, advice, is_utf8, marked_encoding

PathOrStream = str | os.PathLike[str] | IO[bytes]

MAX_CORPUS_CHARACTERS = 200_000_000
MAX_LINE_CHARACTERS = 50_000_000
# How each kind of compressed file begins, under fsspec's name for it
_COMPRESSION = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d1AY&SY)|(?P<xz>\xfd7zXZ)|(?P<zstd>\x28\xb5\x2f\xfd)")
_UNMARKED_UTF16 = re.compile(rb"\0?(?:[^\0]\0){3}")


class InputError(ValueError):
    """A file cannot be read as it stands. The message names the file, the line where there is one, and the cause."""

    def __init__(self, source: object, line: int | None, cause: str) -> None:
        super().__init__(f"{source}{f', line {line}' if line else ''}: {cause}")


class TextFile:
    """A path or a binary stream, compressed or not, in what its byte order mark names, or `encoding`, or UTF-8.

    Args:
        name: What messages call it, where that is not its path.
    """

    def __init__(self, source: PathOrStream, encoding: str | None = None, name: str | None = None) -> None:
        self.source = source
        self.name = name or (os.fspath(source) if isinstance(source, (str, os.PathLike)) else "standard input")
        self.encoding = encoding
        self._sample, self._advice, self._is_pipe = b"", "", False
        if isinstance(source, (str, os.PathLike)) and not Path(source).exists():
            raise FileNotFoundError(f"{self.name}: no such file.")
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"Unknown encoding {encoding!r}.") from None

    @property
    def is_named_json(self) -> bool:
        return content_name(self.name).suffix in (".json", ".jsonl", ".ndjson")

    def read(self, limit: int) -> str:
        """The whole text, with line ends as `\\n`."""
        with self.open_text() as stream:
            text = stream.read(limit + 1)
        if len(text) > limit:
            raise InputError(self.name, None, f"is longer than the limit of {limit:,} characters.")
        return self.checked(text.removeprefix("\ufeff"), 1)

    def lines(self) -> Iterator[str]:
        """The lines without their ends, lazily."""
        return (self.checked(line, number) for number, line in enumerate(self.unchecked_lines(), 1))

    def unchecked_lines(self, limit: int | None = None) -> Iterator[str]:
        """For a caller that can go on after a bad line, and passes each through `checked` itself."""
        limit = limit or MAX_LINE_CHARACTERS
        with self.open_text() as stream:
            for number, line in enumerate(iter(partial(stream.readline, limit + 1), ""), 1):
                line = line.removesuffix("\n")
                if len(line) > limit:
                    raise InputError(self.name, number, f"is over the limit of {limit:,} characters.")
                yield line.removeprefix("\ufeff") if number == 1 else line

    def wrapped_lines(self, width: int) -> Iterator[str]:
        """`lines`, where one that is longer than `width` comes in several parts."""
        number = 1
        with self.open_text() as stream:
            for part in iter(partial(stream.readline, width), ""):
                yield self.checked(part.removesuffix("\n").removeprefix("\ufeff"), number)
                number += part.endswith("\n")

    def checked(self, text: str, first_line: int) -> str:
        if bad := UNDECODED_BYTE.search(text):
            line = first_line + text.count("\n", 0, bad.start())
            if not self._advice:
                around = text[max(bad.start() - 100, 0) :][:SAMPLE_BYTES].encode(errors="surrogateescape")
                is_usual = self.encoding == "utf-8"
                self._advice = advice(self._sample, around) if is_usual else "Mend it, or see --encoding."
            cause = f"the byte 0x{ord(bad[0]) & 0xFF:02X} is not valid {self.encoding}."
            raise InputError(self.name, line, f"{cause} {self._advice}")
        return text

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        """The content, decompressed."""
        raw: Any = Path(self.source).open("rb") if isinstance(self.source, (str, os.PathLike)) else self.source  # noqa: SIM115
        with raw:
            self._is_pipe = not raw.seekable()
            if not (compression := _COMPRESSION.match(self._first_bytes(raw, 10))):
                yield raw
                return
            from fsspec.compression import compr

            try:
                yield compr[compression.lastgroup](raw, mode="rb")
            except (InputError, MemoryError):
                raise
            except Exception as error:  # The decompressors' failures share no narrower class.
                raise InputError(self.name, None, f"is damaged or cut short ({error}).") from error

    @contextmanager
    def open_text(self, newline: str | None = None) -> Iterator[IO[str]]:
        """For a caller that passes what it reads through `checked`. `newline` is that of `open`."""
        with self.open_bytes() as stream:
            self._sample = self._first_bytes(stream, SAMPLE_BYTES)
            self.encoding = self._chosen_encoding()
            try:
                yield io.TextIOWrapper(stream, self.encoding, errors="surrogateescape", newline=newline)
            except UnicodeError as error:  # Only bytes outside ASCII can be escaped, and found by `checked`.
                raise InputError(self.name, None, f"is cut short, or is not {self.encoding} ({error}).") from error

    def _first_bytes(self, stream: Any, count: int) -> bytes:
        """They stay unread. Of a pipe they are what has arrived, since its writer may be waiting for results."""
        if self._is_pipe:
            return stream.peek(count) if hasattr(stream, "peek") else b""
        start, found = stream.tell(), stream.read(count)
        stream.seek(start)
        return found

    def _chosen_encoding(self) -> str:
        if marked := marked_encoding(self._sample):
            return marked
        if self.encoding is None and _UNMARKED_UTF16.match(self._sample):
            order = "be" if self._sample.startswith(b"\0") else "le"
            cause = f"holds zero bytes, as UTF-16 without a byte order mark does. Try --encoding utf-16-{order}."
            raise InputError(self.name, 1, cause)
        encoding = codecs.lookup(self.encoding or "utf-8").name
        if not encoding.startswith("utf-8") and not self._sample.isascii() and is_utf8(self._sample):
            cause = f"is UTF-8, which --encoding {self.encoding} would garble."
            raise InputError(self.name, None, f"{cause} Drop the flag, and save any other files as UTF-8.")
        return encoding


def content_name(path: str | os.PathLike[str]) -> Path:
    """The file's name in lower case, without the suffix of a compression."""
    return Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", Path(path).name.lower()))
