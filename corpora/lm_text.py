"""Streams plain text from files, folders and datasets."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from datasets import Dataset

from ..tokenization.plain_text import without_surrogates
from . import field_names
from .hub_datasets import find_dataset, is_saved_dataset, is_text_file
from .json_lines import text_field
from .reader import Data
from .reading import ReadOptions
from .text_files import InputError, TextFile

# A longer line is read as several, so that memory does not depend on how a file is wrapped.
_MAX_LINE = 200_000


def text_lines(sources: Iterable[Data], options: ReadOptions, split: str) -> Iterator[str]:
    """The lines of every source in turn. All are found before any is read, so a wrong name is reported at once."""
    return _read([found for source in sources for found in _find(source, options, split)], options)


def _find(source: Data, options: ReadOptions, split: str) -> list[TextFile | Dataset]:
    if isinstance(source, Dataset):
        return [source]
    if Path(source).is_dir() and not is_saved_dataset(source):
        files = sorted(
            file
            for file in Path(source).rglob("*")
            if file.is_file() and "/." not in f"/{file.relative_to(source).as_posix()}"
        )
        return [found for file in files for found in _find(file, options, split)]
    return [TextFile(source, options.encoding) if is_text_file(source) else find_dataset(source, split)]


def _read(sources: list[TextFile | Dataset], options: ReadOptions) -> Iterator[str]:
    wanted = field_names.TEXT if options.token_column is None else (str(options.token_column),)
    texts: Iterator[str]
    for source in sources:
        if not isinstance(source, TextFile):
            if not (columns := field_names.matching(source.column_names, wanted)):
                raise ValueError(f"The dataset has no text among its columns {source.column_names}. See --text-field.")
            texts = (text or "" for batch in source.select_columns(columns[:1]).iter(256) for text in batch[columns[0]])
        elif options.token_column or source.is_named_json:
            texts = _json_texts(source, wanted)
        else:
            yield from source.wrapped_lines(_MAX_LINE)
            continue
        for text in texts:
            yield from without_surrogates(text).splitlines()


def _json_texts(file: TextFile, wanted: tuple[str, ...]) -> Iterator[str]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            try:
                yield text_field(line, wanted)[1]
            except ValueError as error:
                raise InputError(file.name, number, str(error)) from error
