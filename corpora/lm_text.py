"""Streams plain text from files, folders, archives, tables and datasets."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from datasets import Dataset

from ..tokenization.plain_text import without_surrogates
from . import field_names
from .hub_datasets import Data
from .json_lines import text_field
from .parts import Part, find_parts
from .reading import Reading, ReadOptions
from .table_rows import table_rows, table_suffix
from .text_files import InputError, TextFile

# A longer line is read as several, so that memory does not depend on how a file is wrapped.
_MAX_LINE = 200_000


def text_lines(data: Data, options: ReadOptions, split: str) -> Iterator[str]:
    """The lines of every part in turn. All are found before any is read, so a wrong name is reported at once."""
    with ExitStack() as cleanup:
        parts = list(chain.from_iterable(find_parts(data, split, cleanup, plain_text=True)))
        return _read(parts, options, cleanup.pop_all())


def _read(parts: list[Part], options: ReadOptions, cleanup: ExitStack) -> Iterator[str]:
    wanted = field_names.TEXT if options.token_column is None else (str(options.token_column),)
    with cleanup:
        for name, content, row_lines in parts:
            if isinstance(content, Dataset):
                texts = _dataset_texts(content, wanted)
            elif table_suffix(content):
                texts = _table_texts(content, wanted, Reading(name, options, row_lines=row_lines))
            elif (file := TextFile(content, options.encoding, name)).is_named_json or (
                options.token_column and not row_lines
            ):
                texts = _json_texts(file, wanted)
            else:
                yield from file.wrapped_lines(_MAX_LINE)
                continue
            for text in texts:
                yield from without_surrogates(text).splitlines()


def _dataset_texts(dataset: Dataset, wanted: tuple[str, ...]) -> Iterator[str]:
    if not (column := field_names.first_matching(dataset.column_names, wanted)):
        raise ValueError(f"The dataset has no text among its columns {dataset.column_names}. See --text-field.")
    return (text or "" for batch in dataset.select_columns([column]).iter(256) for text in batch[column])


def _table_texts(path: Path, wanted: tuple[str, ...], reading: Reading) -> Iterator[str]:
    """A table whose column is given by its number has no header, unless that names the column as a text."""
    rows = (row for row in table_rows(path, reading.options.encoding, name=reading.name) if any(row[1]))
    if (first := next(rows, None)) is None:
        return
    names = [str(cell) for cell in first[1]]
    name = field_names.first_matching(names, wanted)
    if (column := field_names.chosen_column(name or reading.options.token_column, names, len(names), reading)) is None:
        raise reading.error(first[0], f"has no column of text among {str(names)[:200]}. See --text-field.")
    has_header = name or first[0] == 0 or field_names.matching([names[column]], field_names.TEXT)
    for line, cells in rows if has_header else chain([first], rows):
        if not column < len(cells) <= len(names) or isinstance(cells[column], (list, dict, bytes)):
            raise reading.error(line, f"expected {len(names)} columns with a text, but found {str(cells)[:80]}.")
        yield "" if cells[column] is None else str(cells[column])


def _json_texts(file: TextFile, wanted: tuple[str, ...]) -> Iterator[str]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            try:
                yield text_field(line, wanted)[1]
            except ValueError as error:
                raise InputError(file.name, number, str(error)) from error
