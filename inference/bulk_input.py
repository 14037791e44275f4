"""Reads the inputs of `charword tag` and `charword embed`, lazily."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from ..corpora import field_names
from ..corpora.json_lines import json_records, parsed_line, text_name
from ..corpora.json_values import as_json
from ..corpora.members import folder_members
from ..corpora.reading import ReadOptions
from ..corpora.table_rows import TABLE_SUFFIXES, table_suffix
from ..corpora.text_files import MAX_CORPUS_CHARACTERS, MAX_LINE_CHARACTERS, InputError, PathOrStream, TextFile
from .bulk_records import Inputs, Record, bad_line
from .bulk_tables import table_inputs

_FORMATS = ("text", "document", "jsonl", "json", "csv", "tsv", "parquet", "xlsx", "corpus")
# The first line of a list, or of an object that runs over several lines
_ONE_JSON_VALUE = re.compile(r'\s*(?:\[\s*(?:[{"\]]|$)|\{\s*$)')
_LIST_OF_STRINGS = re.compile(r'\s*\[\s*"')
_NOT_TEXT = re.compile(r"\A%PDF-|\A\{\\rtf|\0")


def text_inputs(texts: Iterable[str]) -> Inputs:
    return Inputs(Record(text, {"text": text}) for text in texts)


def file_inputs(source: PathOrStream, input_format: str | None, field: str | None, options: ReadOptions) -> Inputs:
    """By default `input_format` follows from the other options and the name."""
    if input_format not in (None, *_FORMATS):
        raise ValueError(f"The input format must be one of {', '.join(_FORMATS)}, not {input_format!r}.")
    if input_format == "corpus" or (not input_format and options != ReadOptions(encoding=options.encoding)):
        return _corpus(source, options)
    if isinstance(source, (str, os.PathLike)) and Path(source).is_dir():
        if field or input_format not in (None, "document"):
            raise ValueError(f"{source} is a folder, whose files are each one text. For lines or rows, name a file.")
        return _folder(Path(source), options.encoding)
    if field and input_format in ("text", "document"):
        raise ValueError(f"With --input-format {input_format} there are no fields. Drop --text-field.")

    suffix = f".{input_format}" if input_format else table_suffix(source)
    if suffix in TABLE_SUFFIXES:
        inputs = table_inputs(source, suffix, field, options.encoding)
    elif input_format == "document":
        inputs = text_inputs([_document(TextFile(source, options.encoding))])
    else:
        file = TextFile(source, options.encoding)
        is_json = input_format in ("json", "jsonl") or (not input_format and (bool(field) or file.is_named_json))
        names = (field,) if field else field_names.TEXT
        inputs = Inputs(_json(file, names), has_fields=True) if is_json else text_inputs(file.lines())
    return inputs._replace(may_stall=hasattr(source, "seekable") and not source.seekable(), text_field=field)


def _corpus(source: PathOrStream, options: ReadOptions) -> Inputs:
    if hasattr(source, "read"):
        raise ValueError("A corpus is read from a file or a dataset. Give --input.")
    from ..corpora.reader import load_corpus  # Importing `datasets` would slow the start of all other tagging.

    sentences = load_corpus(source, options, "test", "tagging", needs_tags=False).dataset["tokens"][:]
    return Inputs((Record(tokens, {"tokens": tokens}, "tokens") for tokens in sentences), pre_split=True)


def _document(file: TextFile) -> str:
    """With its own line ends, so that offsets count the file's characters."""
    with file.open_text(newline="") as stream:
        text = stream.read(MAX_LINE_CHARACTERS + 1)
    if _NOT_TEXT.search(text):
        raise InputError(file.name, None, "is not plain text.")
    if len(text) > MAX_LINE_CHARACTERS:
        raise InputError(file.name, None, f"is over the limit of {MAX_LINE_CHARACTERS:,} characters for one text.")
    return file.checked(text.removeprefix("\ufeff"), 1)


def _folder(folder: Path, encoding: str | None) -> Inputs:
    if not (names := folder_members(folder)):
        raise InputError(folder, None, "holds no files.")

    def record(name: str) -> Record:
        try:
            if not (folder / name).is_file():
                raise InputError(name, None, "is no ordinary file.")
            text = _document(TextFile(folder / name, encoding, name))
        except (InputError, OSError) as error:
            return Record("", {"file": name, "error": str(error)}, problem=str(error))
        return Record(text, {"file": name, "text": text})

    return Inputs(map(record, names), has_fields=True, folder=folder)


def _json(file: TextFile, names: tuple[str, ...]) -> Iterator[Record]:
    """JSON Lines are streamed, and a bad line spoils no other. A list is read whole."""
    lines = enumerate(file.unchecked_lines(MAX_CORPUS_CHARACTERS), 1)
    number, first = next(((number, line) for number, line in lines if line.strip()), (1, ""))
    if _ONE_JSON_VALUE.match(first):
        yield from _json_list(file, chain([""] * (number - 1), [first], (line for _, line in lines)), names)
        return
    for number, line in chain([(number, first)], lines):  # noqa: B020
        if line.strip():
            try:
                yield _json_record(parsed_line(file.checked(line, number)), names)
            except ValueError as error:
                yield bad_line(number, str(error).removeprefix(f"{file.name}, line {number}: "), line)


def _json_list(file: TextFile, lines: Iterable[str], names: tuple[str, ...]) -> Iterator[Record]:
    kept, size = [], 0
    for line in lines:
        if (size := size + len(line) + 1) > MAX_CORPUS_CHARACTERS:
            raise InputError(
                file.name, None, f"is over the limit of {MAX_CORPUS_CHARACTERS:,} characters. Use JSON Lines."
            )
        kept.append(line)
    text = file.checked("\n".join(kept), 1)
    del kept
    holds_strings = _LIST_OF_STRINGS.match(text)  # Such a list comes as one value.
    for number, value in json_records(text, file.name):
        for item in value if holds_strings and isinstance(value, list) else [value]:
            try:
                yield _json_record({names[0]: item} if item is None or isinstance(item, str) else item, names)
            except ValueError as error:
                yield bad_line(number, str(error), as_json(item))


def _json_record(value: Any, names: tuple[str, ...]) -> Record:
    name = text_name(value, names)
    return Record(value[name] or "", value, name)
