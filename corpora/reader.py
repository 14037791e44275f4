"""The one corpus reader behind every command."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datasets import Dataset

from ..tokenization.plain_text import Text
from .columns import read_table
from .example_tables import table_records
from .hub_datasets import find_dataset, is_text_file, named_records
from .inline import looks_like_chunks, looks_like_two_lines, read_chunks, read_two_lines
from .json_lines import json_records, looks_like_json
from .labelled_texts import labelled_dataset
from .questions import question_dataset
from .reading import LAYOUTS, Reading, ReadOptions, Sentence
from .records import read_records
from .rows import SAMPLE_LINES, column_rows, csv_delimiter, csv_rows
from .tagged import TAGGED_SCHEMA, tagged_dataset
from .task_detection import task_of_options, task_of_records, task_of_table
from .text_files import MAX_CORPUS_CHARACTERS, TextFile

type Data = str | os.PathLike[str] | Dataset

_FROM_RECORDS = {
    "tagging": lambda records, reading: tagged_dataset(read_records(records, reading), reading),
    "classification": labelled_dataset,
    "qa": question_dataset,
}
_TEXT_COLUMNS = ("tokens", "text", "text_pair", "question", "context")
_CONLLU_ROW = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){9}")


@dataclass
class Corpus:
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
        return _read_file(TextFile(data, options.encoding), reading, task)
    dataset = data if isinstance(data, Dataset) else find_dataset(data, split)
    reading.found["layout"], reading.counts_records = "dataset", True
    if dataset.data.schema.equals(TAGGED_SCHEMA) and len(dataset) and task in (None, "tagging"):
        return Corpus(dataset, reading, "tagging")
    return _from_records(list(enumerate(named_records(dataset), 1)), reading, task)


def corpus_texts(dataset: Dataset) -> list[tuple[Text, ...]]:
    """What a model reads of each row: a sentence's tokens, a text, a pair, or a question and its context."""
    columns = [dataset[name][:] for name in _TEXT_COLUMNS if name in dataset.column_names]
    return [tuple(text if isinstance(text, str) else tuple(text) for text in row) for row in zip(*columns, strict=True)]


def _from_records(records: list[tuple[int, Any]], reading: Reading, task: str | None) -> Corpus:
    task = task or task_of_records([record for _, record in records])
    return Corpus(_FROM_RECORDS[task](records, reading), reading, task)


def _read_file(file: TextFile, reading: Reading, task: str | None) -> Corpus:
    text = file.read(MAX_CORPUS_CHARACTERS).replace("\n\ufeff", "\n")  # Files that were joined keep their marks.
    if "\0" in text[:1000]:
        cause = "holds zero bytes. It is not text, or it is UTF-16 without a byte order mark: see --encoding."
        raise reading.error(text.count("\n", 0, text.index("\0")) + 1, cause)
    lines = text.split("\n")
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    layout = reading.options.layout or ("json" if file.is_named_json else _detect_layout(text, lines, suffix))
    if layout not in LAYOUTS:
        raise ValueError(f"`layout` must be one of {', '.join(LAYOUTS)}, not {layout!r}.")
    reading.found.update(layout=layout, encoding=str(file.encoding))
    if layout == "json":
        return _from_records(list(json_records(text, reading)), reading, task)
    if (task := task or ("tagging" if layout == "conllu" else task_of_table(lines, suffix))) != "tagging":
        return _from_records(table_records(lines, suffix, reading), reading, task)
    return Corpus(tagged_dataset(_sentences(text, lines, suffix, reading), reading), reading, task)


def _sentences(text: str, lines: list[str], suffix: str, reading: Reading) -> list[Sentence]:
    if (layout := reading.found["layout"]) == "two-lines":
        return list(read_two_lines(lines, reading))
    if layout == "chunks":
        return read_chunks(lines, reading)
    if layout == "csv":
        return read_table(csv_rows(text, csv_delimiter(lines) or ",", reading), reading)
    return read_table(column_rows(lines, quoted=suffix == ".tsv"), reading)


def _detect_layout(text: str, lines: list[str], suffix: str) -> str:
    if looks_like_json(text):
        return "json"
    sample = [line for line in lines[:SAMPLE_LINES] if line.strip() and not line.startswith("#")]
    if text.startswith("# global.columns") or (sample and _CONLLU_ROW.fullmatch(sample[0].rstrip())):
        return "conllu"
    if suffix == ".csv" and (csv_delimiter(lines) or "," in lines[0]):  # A quoted cell can run over many lines.
        return "csv"
    if looks_like_chunks(lines):
        return "chunks"
    if looks_like_two_lines(lines):
        return "two-lines"
    has_spaces = 2 * sum(" " in line.strip() for line in sample) > len(sample)
    return "csv" if csv_delimiter(lines) in (",", ";") and not has_spaces else "columns"
