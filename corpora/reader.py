"""The one corpus reader behind every command."""

import os
from importlib import import_module
from typing import Any, NamedTuple

from datasets import Dataset

from ..tokenization.plain_text import Text
from . import layouts
from .example_tables import table_records
from .hub_datasets import find_dataset, is_text_file, named_records
from .labelled_texts import labelled_dataset
from .questions import question_dataset
from .reading import Reading, ReadOptions
from .records import read_records
from .sources import CorpusLayout, Source
from .tagged import TAGGED_SCHEMA, tagged_dataset
from .task_detection import task_of_options, task_of_records

type Data = str | os.PathLike[str] | Dataset

_FROM_RECORDS = {
    "tagging": lambda records, reading: tagged_dataset(read_records(records, reading), reading),
    "classification": labelled_dataset,
    "qa": question_dataset,
}
_TEXT_COLUMNS = ("tokens", "text", "text_pair", "question", "context")


class Corpus(NamedTuple):
    dataset: Dataset
    reading: Reading
    task: str


def read_corpus(data: Data, *, split: str = "train", task: str | None = None, **options: Any) -> Dataset:
    """Read a file, a `datasets` folder, a Hub dataset or a `Dataset`, in whatever layout and tag scheme it has.

    The result has `document`, which groups related rows, and by `task`:

    - `"tagging"`: `tokens`, `tags` (entities in well-formed BIO) and `spans` (every entity, over the tokens). Of spans
      that overlap, only the longest, and then the first, shows in the tags.
    - `"classification"`: `text`, `label`, and for pairs `text_pair`.
    - `"qa"`: `id`, `question`, `context` and SQuAD's `answers`, whose `answer_start` is -1 if the context lacks them.

    Args:
        split: Which of a dataset's splits to take, unless `data` ends in `:split`.
        task: By default it is worked out from the data.
        options: Those of `ReadOptions`.
    """
    return load_corpus(data, ReadOptions(**options), split, task).dataset


def load_corpus(data: Data, options: ReadOptions, split: str, task: str | None, *, needs_tags: bool = True) -> Corpus:
    """`read_corpus`, with the record of how it was read."""
    if task is not None and task not in _FROM_RECORDS:
        raise ValueError(f"`task` must be one of {', '.join(_FROM_RECORDS)}, not {task!r}.")
    task = task or task_of_options(options)
    reading = Reading("the dataset" if isinstance(data, Dataset) else os.fspath(data), options, needs_tags)
    if not isinstance(data, Dataset) and is_text_file(data):
        return _read_source(Source(data, options.encoding), reading, task)
    dataset = data if isinstance(data, Dataset) else find_dataset(data, split)
    reading.found["layout"], reading.counts_records = "dataset", True
    if dataset.data.schema.equals(TAGGED_SCHEMA) and len(dataset) and task in (None, "tagging"):
        return Corpus(dataset, reading, "tagging")
    records = list(enumerate(named_records(dataset), 1))
    task = task or task_of_records(records)
    return Corpus(_FROM_RECORDS[task](records, reading), reading, task)


def corpus_texts(dataset: Dataset) -> list[tuple[Text, ...]]:
    """What a model reads of each row: a sentence's tokens, a text, a pair, or a question and its context."""
    columns = [dataset[name][:] for name in _TEXT_COLUMNS if name in dataset.column_names]
    return [tuple(text if isinstance(text, str) else tuple(text) for text in row) for row in zip(*columns, strict=True)]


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
