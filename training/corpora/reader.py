"""The one corpus reader behind every command."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow
from datasets import Dataset

from ...configuration.tag_schemes import Span, tags_from_spans
from ...tokenization.plain_text import without_surrogates
from ...tokenization.word_splitting import natural_unit
from .columns import read_table
from .hub_datasets import find_dataset, is_text_file, named_records
from .inline import looks_like_chunks, looks_like_two_lines, read_chunks, read_two_lines
from .json_lines import json_records, looks_like_json
from .records import read_records
from .rows import SAMPLE_LINES, column_rows, csv_delimiter, csv_rows
from .sentences import LAYOUTS, Problem, Reading, ReadOptions, Sentence
from .tags import with_spans
from .text_files import TextFile

Data: TypeAlias = str | os.PathLike[str] | Dataset

MAX_CORPUS_CHARACTERS = 200_000_000
_SPAN = pyarrow.struct([("start", pyarrow.int32()), ("end", pyarrow.int32()), ("label", pyarrow.string())])
_SCHEMA = pyarrow.schema(
    {
        "tokens": pyarrow.list_(pyarrow.string()),
        "tags": pyarrow.list_(pyarrow.string()),
        "spans": pyarrow.list_(_SPAN),
        "document": pyarrow.int32(),
    }
)
_CONLLU_ROW = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){9}")
_WITH_POSITION = re.compile(r"(.|\D+)\d+", re.DOTALL)


@dataclass
class Corpus:
    dataset: Dataset
    reading: Reading


def read_corpus(data: Data, *, split: str = "train", **options: Any) -> Dataset:
    """Read a file, a `datasets` folder, a Hub dataset or a `Dataset`, in whatever layout and tag scheme it has.

    The result has `tokens`, `tags` (entities in well-formed BIO), `spans` (every entity, over the tokens) and
    `document`. Of spans that overlap, only the longest, and then the first, shows in the tags.

    Args:
        split: Which of a dataset's splits to take, unless `data` ends in `:split`.
        options: Those of `ReadOptions`: `layout`, `encoding`, `token_column`, `tag_column` and `tag_names`.
    """
    return load_corpus(data, ReadOptions(**options), split).dataset


def load_corpus(data: Data, options: ReadOptions, split: str, *, needs_tags: bool = True) -> Corpus:
    """`read_corpus`, with the record of how it was read."""
    reading = Reading("the dataset" if isinstance(data, Dataset) else os.fspath(data), options, needs_tags)
    if isinstance(data, Dataset) or not is_text_file(data):
        dataset = data if isinstance(data, Dataset) else find_dataset(data, split)
        reading.found["layout"], reading.counts_records = "dataset", True
        if dataset.data.schema.equals(_SCHEMA) and len(dataset):
            return Corpus(dataset, reading)
        sentences = read_records(enumerate(named_records(dataset), 1), reading)
    else:
        sentences = _read_file(TextFile(data, options.encoding), reading)

    sentences = [sentence for sentence in sentences if sentence.tokens]
    if not sentences:
        raise reading.error(None, "holds no sentences.")
    if 2 * sum(all(map(str.isspace, sentence.tokens)) for sentence in sentences) > len(sentences):
        raise reading.error(sentences[0].lines[0], "the tokens are blank. See --token-column.")
    sentences = _without_language(_without_positions(sentences, reading), reading)
    return Corpus(_to_dataset(with_spans(sentences, reading) if needs_tags else sentences, reading), reading)


def _read_file(file: TextFile, reading: Reading) -> list[Sentence]:
    text = file.read(MAX_CORPUS_CHARACTERS).replace("\n\ufeff", "\n")  # Files that were joined keep their marks.
    if "\0" in text[:1000]:
        cause = "holds zero bytes. It is not text, or it is UTF-16 without a byte order mark: see --encoding."
        raise reading.error(text.count("\n", 0, text.index("\0")) + 1, cause)
    lines = text.split("\n")
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    layout = reading.options.layout or ("json" if file.is_named_json else _detect_layout(text, lines, suffix))
    reading.found.update(layout=layout, encoding=str(file.encoding))
    if layout == "json":
        return read_records(json_records(text, reading), reading)
    if layout == "two-lines":
        return list(read_two_lines(lines, reading))
    if layout == "chunks":
        return read_chunks(lines, reading)
    if layout == "csv":
        return read_table(csv_rows(text, csv_delimiter(lines) or ",", reading), reading)
    if layout in ("columns", "conllu"):
        return read_table(column_rows(lines, quoted=suffix == ".tsv"), reading)
    raise ValueError(f"`layout` must be one of {', '.join(LAYOUTS)}, not {layout!r}.")


def _detect_layout(text: str, lines: list[str], suffix: str) -> str:
    if looks_like_json(text):
        return "json"
    sample = [line for line in lines[:SAMPLE_LINES] if line.strip() and not line.startswith("#")]
    if text.startswith("# global.columns") or (sample and _CONLLU_ROW.fullmatch(sample[0].rstrip())):
        return "conllu"
    if suffix == ".csv" and csv_delimiter(lines):
        return "csv"
    if looks_like_chunks(lines):
        return "chunks"
    if looks_like_two_lines(lines):
        return "two-lines"
    has_spaces = 2 * sum(" " in line.strip() for line in sample) > len(sample)
    return "csv" if csv_delimiter(lines) in (",", ";") and not has_spaces else "columns"


def _without_positions(sentences: list[Sentence], reading: Reading) -> list[Sentence]:
    """Weibo's corpus appends to each character its position in its word: `20` is the character 2 at position 0."""
    if not all(_WITH_POSITION.fullmatch(token) for sentence in sentences for token in sentence.tokens):
        return sentences
    stripped = [[_WITH_POSITION.sub(r"\1", token) for token in sentence.tokens] for sentence in sentences]
    if natural_unit("".join(map("".join, stripped))) != "character":
        return sentences
    reading.found["token form"] = "characters, each followed by its position in its word"
    return [sentence._replace(tokens=tokens) for sentence, tokens in zip(sentences, stripped, strict=True)]


def _without_language(sentences: list[Sentence], reading: Reading) -> list[Sentence]:
    """WikiANN writes its language before every token, as in `en:Oslo`."""
    found = re.match(r"[a-z][a-z-]+:(?=.)", sentences[0].tokens[0])
    if not found or not all(token.startswith(found[0]) for sentence in sentences for token in sentence.tokens):
        return sentences
    reading.found["token form"] = f"words, each after the prefix {found[0]}"
    return [sentence._replace(tokens=[token[found.end() :] for token in sentence.tokens]) for sentence in sentences]


def _to_dataset(sentences: list[Sentence], reading: Reading) -> Dataset:
    spans = [sorted(set(sentence.spans or ())) for sentence in sentences]
    columns = {
        "tokens": [without_surrogates(sentence.tokens) for sentence in sentences],
        "tags": [
            sentence.tags or tags_from_spans(_without_overlaps(sentence, found, reading), len(sentence.tokens))
            for sentence, found in zip(sentences, spans, strict=True)
        ],
        "spans": spans,
        "document": [sentence.document for sentence in sentences],
    }
    try:
        return Dataset(pyarrow.table(columns, schema=_SCHEMA))
    except UnicodeEncodeError as error:
        raise reading.error(None, f"has a label that is not valid Unicode: {error.object!a}.") from error


def _without_overlaps(sentence: Sentence, spans: list[Span], reading: Reading) -> list[Span]:
    kept, taken = [], bytearray(len(sentence.tokens))
    for span in sorted(spans, key=lambda span: span.start - span.end):
        if any(taken[span.start : span.end]):
            text = " ".join(sentence.tokens[span.start : span.end])
            detail = f"{span.label} {text!r} overlaps a longer or earlier span; it is scored but not trained on"
            reading.problems.append(Problem(sentence.line_of(span.start), "overlapping", detail))
        else:
            kept.append(span)
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
    return kept
