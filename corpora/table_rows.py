"""Streams the rows of a table: CSV, TSV, Parquet or a workbook's sheet."""

import csv
import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from . import workbooks
from .rows import unquoted
from .text_files import MAX_LINE_CHARACTERS, InputError, PathOrStream, TextFile, content_name

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *workbooks.SUFFIXES)
_UNCLOSED_QUOTE = re.compile(r'"(?:[^"]|"")*+')
_PARQUET_BATCH, _PARQUET_BUFFER = 256, 1 << 20

type Rows = Iterator[tuple[int, list[Any]]]


def path_and_part(source: str | os.PathLike[str]) -> tuple[Path, str]:
    """`book.xlsx:Sheet1` as the path that exists, and what follows its colon. Any other name is all path."""
    name = os.fspath(source)
    ends = [len(name), *(found.start() for found in re.finditer("(?<=.):", name))]
    end = next((end for end in ends if os.path.exists(name[:end])), len(name))  # noqa: PTH110
    return Path(name[:end]), name[end + 1 :]


def table_suffix(source: PathOrStream) -> str | None:
    """The one of `TABLE_SUFFIXES` that the file's name has."""
    suffix = content_name(path_and_part(source)[0]).suffix if isinstance(source, (str, os.PathLike)) else None
    return suffix if suffix in TABLE_SUFFIXES else None


def table_rows(
    source: PathOrStream, encoding: str | None = None, suffix: str | None = None, *, name: str | None = None
) -> Rows:
    """Each row's line or number, and its cells, the header's too. A blank line has no cells.

    Args:
        source: Of a workbook with several sheets, `book.xlsx:Sheet1` names one.
        suffix: The kind of table, where the name does not show it. By default that is CSV.
        name: What messages call a text file, where that is not its path.
    """
    suffix = suffix or table_suffix(source)
    if suffix in (None, ".csv", ".tsv"):
        return _text_rows(TextFile(source, encoding, name), "\t" if suffix == ".tsv" else None)
    if not isinstance(source, (str, os.PathLike)):
        raise ValueError("Parquet and workbooks are read from a file, and not from a stream.")
    path, sheet = path_and_part(source)
    if not path.exists():
        raise FileNotFoundError(f"{path}: no such file.")
    return enumerate(_parquet_rows(path)) if suffix == ".parquet" else enumerate(_sheet_rows(path, sheet), 1)


def _text_rows(file: TextFile, delimiter: str | None) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    number = 0

    def checked(line: str) -> str:
        nonlocal number
        number += 1
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(file.name, number, f"is over the limit of {MAX_LINE_CHARACTERS:,} characters.")
        return file.checked(line.removeprefix("\ufeff") if number == 1 else line, number)

    with file.open_text(newline="") as stream:
        lines = map(checked, iter(partial(stream.readline, MAX_LINE_CHARACTERS + 1), ""))
        for line in lines:
            first = number
            if not line.strip("\r\n"):
                yield first, []
                continue
            delimiter = delimiter or max(",;\t", key=re.sub(r'"[^"]*"', "", line).count)
            # Most TSV files quote nothing, so there a quotation mark is text unless it is around a whole cell.
            if delimiter == "\t" and not any(map(_UNCLOSED_QUOTE.fullmatch, cells := line.rstrip("\r\n").split("\t"))):
                yield first, list(map(unquoted, cells))
                continue
            try:
                yield first, next(csv.reader(chain([line], lines), delimiter=delimiter, strict=True))
            except csv.Error as error:
                raise InputError(file.name, first, f"is not valid CSV ({error}). Check the quotation marks.") from error


def _parquet_rows(path: Path) -> Iterator[list[Any]]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=_PARQUET_BUFFER, pre_buffer=False) as file:
            yield file.schema_arrow.names
            for batch in file.iter_batches(_PARQUET_BATCH):
                yield from map(list, zip(*(column.to_pylist() for column in batch.columns), strict=True))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(path, None, f"cannot be read as Parquet ({error}).") from error


def _sheet_rows(path: Path, sheet: str) -> Iterator[list[Any]]:
    book = workbooks.Workbook(path, str(path))
    if not sheet and len(book.visible) <= 1:
        return chain.from_iterable(map(book.rows, book.visible))
    if sheet not in book.sheets:
        raise InputError(path, None, f"has the sheets {', '.join(book.sheets)}. Name one, as in '{path}:SHEET'.")
    return book.rows(sheet)
