"""The one corpus reader behind every command."""

import os
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..tokenization.plain_text import Text
from . import layouts
from .example_tables import table_records
from .hub_datasets import Data, data_items, named_records, parquet_dataset
from .joining import Corpus, joined
from .labelled_texts import labelled_dataset
from .members import listed
from .parts import Part, find_parts
from .questions import question_dataset
from .reading import Reading, ReadOptions
from .records import read_records
from .sources import CorpusLayout, Source
from .tagged import TAGGED_SCHEMA, tagged_dataset
from .task_detection import task_of_options, task_of_records
from .text_files import InputError
from .type_maps import TypeMap, corpus_types

MAX_CORPUS_BYTES = 2_000_000_000
_FROM_RECORDS = {
    "tagging": lambda records, reading: tagged_dataset(read_records(records, reading), reading),
    "classification": labelled_dataset,
    "qa": question_dataset,
}
_TEXT_COLUMNS = ("tokens", "text", "text_pair", "question", "context")


def read_corpus(data: Data, *, split: str = "train", task: str | None = None, **options: Any) -> Dataset:
    """Read a file, folder, archive, workbook, Hub dataset or `Dataset`, or a list of them, in whatever layout.

    The result has `document`, which groups related rows, and by `task`:

    - `"tagging"`: `tokens`, `tags` (entities in well-formed BIO) and `spans` (every entity, over the tokens). Of spans
      that overlap, only the longest, and then the first, shows in the tags.
    - `"classification"`: `text`, `label`, and for pairs `text_pair`.
    - `"qa"`: `id`, `question`, `context` and SQuAD's `answers`, whose `answer_start` is -1 if the context lacks them.

    Args:
        split: Which to take of a dataset or folder that has splits, unless `data` ends in `:split`.
        task: By default it is worked out from the data.
        options: Those of `ReadOptions`.
    """
    return load_alone(data, ReadOptions(**options), split, task).dataset


def load_alone(data: Data, options: ReadOptions, split: str, task: str | None) -> Corpus:
    """`load_corpus`, where no other corpus or model can have the types that the map names."""
    corpus = load_corpus(data, options, split, task)
    TypeMap(options.map).check(corpus.written_types)
    return corpus


def load_corpus(data: Data, options: ReadOptions, split: str, task: str | None, *, needs_tags: bool = True) -> Corpus:
    """`read_corpus`, with the record of how it was read."""
    if task is not None and task not in _FROM_RECORDS:
        raise ValueError(f"`task` must be one of {', '.join(_FROM_RECORDS)}, not {task!r}.")
    task, types = task or task_of_options(options), TypeMap(options.map)
    name = listed("a dataset" if isinstance(item, Dataset) else os.fspath(item) for item in data_items(data))
    with ExitStack() as cleanup:
        groups = find_parts(data, split, cleanup)
        files = (part.content for parts in groups for part in parts if isinstance(part.content, Path))
        if sum(file.stat().st_size for file in files) > MAX_CORPUS_BYTES:
            raise InputError(name, None, f"is over the limit of {MAX_CORPUS_BYTES:,} bytes for one corpus.")
        corpora = [[_read_part(part, options, task, needs_tags) for part in parts] for parts in groups]
    corpus = joined(corpora, name)
    if not types.names:
        return corpus
    corpus.reading.found["map"] = " ".join(map("=".join, types.names.items()))
    return corpus._replace(dataset=types.applied(corpus.dataset), written_types=frozenset(corpus_types(corpus.dataset)))


def corpus_texts(dataset: Dataset) -> list[tuple[Text, ...]]:
    """What a model reads of each row: a sentence's tokens, a text, a pair, or a question and its context."""
    columns = [dataset[name][:] for name in _TEXT_COLUMNS if name in dataset.column_names]
    return [tuple(text if isinstance(text, str) else tuple(text) for text in row) for row in zip(*columns, strict=True)]


def _read_part(part: Part, options: ReadOptions, task: str | None, needs_tags: bool) -> Corpus:
    reading = Reading(part.name, options, needs_tags, row_lines=part.row_lines)
    if isinstance(part.content, Dataset):
        return _read_dataset(part.content, reading, task)
    if part.content.suffix.lower() == ".parquet":
        return _read_dataset(parquet_dataset(part.content, part.name), reading, task)
    return _read_source(Source(part.content, options.encoding, part.name), reading, task)


def _read_dataset(dataset: Dataset, reading: Reading, task: str | None) -> Corpus:
    reading.found["layout"], reading.counts_records = "dataset", True
    if dataset.data.schema.equals(TAGGED_SCHEMA) and len(dataset) and task in (None, "tagging"):
        return Corpus(dataset, reading, "tagging")
    records = list(enumerate(named_records(dataset), 1))
    task = task or task_of_records(records)
    return Corpus(_FROM_RECORDS[task](records, reading), reading, task)


def _read_source(source: Source, reading: Reading, task: str | None) -> Corpus:
    name = reading.options.layout or next(name for name in layouts.LAYOUTS if _layout(name).recognises(source))
    layout = _layout(name)
    if (task := task or layout.task(source)) == "tagging":
        dataset = tagged_dataset(layout.read(source, reading), reading)
    else:
        dataset = _FROM_RECORDS[task]((layout.records or table_records)(source, reading), reading)
    encoding = {"encoding": source.file.encoding} if source.file.encoding else {}
    reading.found = {"layout": name, **encoding, **reading.found}
    return Corpus(dataset, reading, task)


def _layout(name: str) -> CorpusLayout:
    if name not in layouts.LAYOUTS:
        raise ValueError(f"`layout` must be one of {', '.join(layouts.LAYOUTS)}, not {name!r}.")
    return import_module(f"{layouts.__name__}.{name.replace('-', '_')}").LAYOUT
