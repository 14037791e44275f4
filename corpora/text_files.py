"""Turns files into lines of text. Every text file that charword reads comes through here."""

import codecs
import gzip
import io
import math
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from charset_normalizer import CharsetMatch, from_bytes

PathOrStream = str | os.PathLike[str] | IO[bytes]

MAX_CORPUS_CHARACTERS = 200_000_000
MAX_LINE_CHARACTERS = 50_000_000
# Latin-1 is no candidate: any bytes are valid in it, so UTF-8 with one stray byte would be garbled without a word.
_ENCODINGS = ["utf_8", "utf_16", "gb18030"]
_SAMPLE_BYTES = 1 << 20
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_BESIDE_LATIN = re.compile(rf"(?<=[A-Za-z]){_NOT_ASCII.pattern}|{_NOT_ASCII.pattern}(?=[a-z])")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


class InputError(ValueError):
    """A file cannot be read as it stands. The message names the file, the line where there is one, and the cause."""

    def __init__(self, source: object, line: int | None, cause: str) -> None:
        super().__init__(f"{source}{f', line {line}' if line else ''}: {cause}")


class TextFile:
    """A path or a binary stream, gzipped or not, in UTF-8, UTF-16 or GB18030 unless `encoding` names another."""

    def __init__(self, source: PathOrStream, encoding: str | None = None) -> None:
        self.source = source
        self.name = os.fspath(source) if isinstance(source, (str, os.PathLike)) else "standard input"
        self.encoding = encoding
        if isinstance(source, (str, os.PathLike)) and not Path(source).exists():
            raise FileNotFoundError(f"{self.name}: no such file.")
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"Unknown encoding {encoding!r}.") from None

    @property
    def is_named_json(self) -> bool:
        return self.name.lower().removesuffix(".gz").endswith((".json", ".jsonl", ".ndjson"))

    def read(self, limit: int) -> str:
        """The whole text, with line ends as `\\n`."""
        with self._open() as stream:
            text = stream.read(limit + 1)
        if len(text) > limit:
            raise InputError(self.name, None, f"is longer than the limit of {limit:,} characters.")
        return self.checked(text.removeprefix("\ufeff"), 1)

    def lines(self) -> Iterator[str]:
        """The lines without their ends, lazily."""
        return (self.checked(line, number) for number, line in enumerate(self.unchecked_lines(), 1))

    def unchecked_lines(self) -> Iterator[str]:
        """For a caller that can go on after a bad line, and passes each through `checked` itself."""
        with self._open() as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_CHARACTERS + 1), ""), 1):
                line = line.removesuffix("\n")
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(self.name, number, f"is over the limit of {MAX_LINE_CHARACTERS:,} characters.")
                yield line.removeprefix("\ufeff") if number == 1 else line

    def wrapped_lines(self, width: int) -> Iterator[str]:
        """`lines`, where one that is longer than `width` comes in several parts."""
        number = 1
        with self._open() as stream:
            for part in iter(partial(stream.readline, width), ""):
                yield self.checked(part.removesuffix("\n").removeprefix("\ufeff"), number)
                number += part.endswith("\n")

    def checked(self, text: str, first_line: int) -> str:
        if bad := _UNDECODED_BYTE.search(text):
            cause = f"the byte 0x{ord(bad[0]) & 0xFF:02X} is not valid {self.encoding}. Mend it, or name the file's"
            line = first_line + text.count("\n", 0, bad.start())
            raise InputError(self.name, line, f"{cause} encoding with --encoding.")
        return text

    @contextmanager
    def open_bytes(self) -> Iterator[IO[bytes]]:
        """The content, unzipped."""
        raw: Any = Path(self.source).open("rb") if isinstance(self.source, (str, os.PathLike)) else self.source  # noqa: SIM115
        with raw:
            is_gzipped = raw.seekable() and raw.peek(2).startswith(b"\x1f\x8b")
            stream: Any = gzip.GzipFile(fileobj=raw) if is_gzipped else raw
            try:
                yield stream
            except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
                raise InputError(self.name, None, f"is damaged or cut short ({error}).") from error

    @contextmanager
    def _open(self) -> Iterator[IO[str]]:
        with self.open_bytes() as stream:
            # A pipe cannot be sampled ahead of its reader.
            encoding = self.encoding or (self._detect(stream) if stream.seekable() else "utf-8")
            self.encoding = codecs.lookup(encoding).name
            yield io.TextIOWrapper(stream, self.encoding, errors="surrogateescape")

    def _detect(self, stream: Any) -> str:
        start = stream.tell()
        sample = stream.read(_SAMPLE_BYTES)
        stream.seek(start)
        if len(sample) == _SAMPLE_BYTES and not sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            sample = (
                sample[: sample.rfind(b"\n") + 1] or sample[:-1].rstrip(bytes(range(0x80, 0xC0)))[:-1]
            )  # Whole characters
        # Corpora look like noise to the library's ranking, which has preferred GB18030 for valid UTF-8.
        matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
        valid = {name for match in matches if not _is_misread_latin(match) for name in match.could_be_from_charset}
        # Where there is none, reading as UTF-8 names the first line that is not.
        return min(valid, key=_ENCODINGS.index, default="utf_8")


def _is_misread_latin(match: CharsetMatch) -> bool:
    """Accented Latin letters are often valid GB18030 too, as Chinese characters inside words. UTF-16 needs its mark."""
    if "utf_8" in match.could_be_from_charset or match.bom:
        return False
    text = str(match)
    return match.encoding != "gb18030" or 2 * len(_BESIDE_LATIN.findall(text)) > len(_NOT_ASCII.findall(text))
