"""The output formats of `charword tag`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import IO, Any, NamedTuple

import regex

from ..configuration.documents import Document, Span
from ..configuration.tag_schemes import OUTSIDE
from ..corpora import field_names
from ..corpora.json_values import as_json
from ..corpora.pre_annotations import doccano_record, label_studio_task
from ..corpora.table_writers import Column, Table, csv_text, extend_parquet, write_csv, write_parquet, write_sheet
from ..corpora.text_files import content_name
from ..pipelines.highlighting import Entities, highlighted, legend
from ..pipelines.tagged_text import TaggedText
from .bulk_records import Inputs, Record

_SCORE_DIGITS = 4
_VISIBLE_RUN = regex.compile(r"[^\s\p{Cc}\p{Cf}]\S*")
_PAGE_START = """<!DOCTYPE html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Tagged text</title>
<style>body { font: 1.1em system-ui, sans-serif; max-width: 46em; margin: 2em auto; padding: 0 1em }</style>
"""
_ADDED_FIELDS = ("entities", "charword_model")
_OTHER_NAMES = {"txt": "text", "htm": "html"}
_NAMED_FORMATS = ("json", "csv", "tsv", "parquet", "xlsx", "conll", "html", "text")
_NOT_WRITTEN = ("xls", "xlsm", "xlsb", "ods", "arrow", "feather", "conllu", "spacy", "xml", "docx", "pdf", "zip", "tar")

type Results = Iterable[tuple[Record, Any]]


class Tagged(NamedTuple):
    record: Record
    result: TaggedText
    delimiter: str
    """What joins a corpus's tokens into a text."""
    model_fields: dict[str, Any]
    """Names the bundled models, where the text's scripts chose them."""

    @property
    def entities(self) -> Entities:
        return self.result.entities(delimiter=self.delimiter)


class Format(NamedTuple):
    render: Callable[[Tagged], Any]
    """Gives a value that JSON can hold, so that it can be kept for a run that resumes."""
    write: Callable[[IO[bytes], Results, Inputs], None]
    """Takes each record with that value."""
    is_binary: bool = False


def format_of(path: str | os.PathLike[str]) -> str:
    """The format that a file's name asks for. Where it asks for none, JSON Lines."""
    suffix = content_name(path).suffix.removeprefix(".")
    if suffix in _NOT_WRITTEN:
        raise ValueError(f"Cannot write .{suffix}. End the name in .jsonl, .{', .'.join(_NAMED_FORMATS[:-1])} or .txt.")
    return name if (name := _OTHER_NAMES.get(suffix, suffix)) in _NAMED_FORMATS else "jsonl"


def find_format(name: str, *, in_colour: bool = False) -> Format:
    text = "\033[1;36m[{word}]\033[0;2m({label})\033[0m" if in_colour else "[{word}]({label})"
    formats = {
        "text": Format(lambda tagged: highlighted((found := tagged.entities).text, found, text.format), _write_lines),
        "jsonl": Format(_as_json, _write_lines),
        "json": Format(_as_json, _write_list),
        "csv": Format(_added_to_csv, partial(_write_table, write_csv)),
        "tsv": Format(_added_to_csv, partial(_write_table, partial(write_csv, delimiter="\t"))),
        "parquet": Format(_added, _write_parquet, is_binary=True),
        "xlsx": Format(_added, partial(_write_table, write_sheet), is_binary=True),
        "conll": Format(_as_columns, _write_lines),
        "html": Format(lambda tagged: [tagged.result.types, tagged.entities.text_html()], _write_page),
        "doccano": Format(partial(_to_annotate, doccano_record), _write_lines),
        "label-studio": Format(partial(_to_annotate, label_studio_task), _write_list),
    }
    if name not in formats:
        raise ValueError(f"The output format must be one of {', '.join(formats)}, not {name!r}.")
    return formats[name]


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")  # A lone surrogate becomes its JSON escape.


def json_beginning(record: Record) -> bytes:
    """How the record's row of JSON Lines begins, whatever the model finds."""
    fields = as_json(_passed_through(record.fields))
    added = "entities" if isinstance(record.text, str) else "tags"
    return encoded(fields if record.problem else f'{fields[:-1]}, "{added}": [')


def _passed_through(fields: Mapping[str, Any], taken: Iterable[str] = _ADDED_FIELDS) -> dict[str, Any]:
    """A field whose name is `taken` gets `input_` before it, as often as makes the name its own."""
    names = {name: name for name in taken if name in fields}
    for name in names:
        while names[name] in fields:
            names[name] = f"input_{names[name]}"
    return {names.get(name, name): value for name, value in fields.items()}


def _added(tagged: Tagged) -> dict[str, Any]:
    record, result, delimiter, model_fields = tagged
    if record.problem:
        return {}
    words = {} if isinstance(record.text, str) else {"tags": result.word_tags(), "text": delimiter.join(record.text)}
    entities = [{**entity, "score": round(entity["score"], _SCORE_DIGITS)} for entity in tagged.entities]
    return {**words, "entities": entities, **model_fields}


def _added_to_csv(tagged: Tagged) -> dict[str, Any]:
    """Offsets count the cell as it is written, which may be behind an apostrophe."""
    added, text = _added(tagged), tagged.record.text
    text = added.get("text", text)
    shift = len(csv_text(text)) - len(text)
    for entity in added.get("entities", ()):
        entity.update(start=entity["start"] + shift, end=entity["end"] + shift)
    return added


def _as_json(tagged: Tagged) -> str:
    return as_json(_passed_through(tagged.record.fields) | _added(tagged))


def _to_annotate(layout: Callable[[Document, dict[str, Any]], Any], tagged: Tagged) -> str | None:
    """There is nothing to annotate in a bad record or a blank text, and doccano refuses the latter."""
    text, record = (entities := tagged.entities).text, tagged.record
    if not text.strip():
        return None
    spans = [Span(entity["start"], entity["end"], entity["entity_group"]) for entity in entities]
    scores = [round(entity["score"], _SCORE_DIGITS) for entity in entities]
    others = {name: value for name, value in record.fields.items() if name != record.text_field}
    # Under these names, a reader of the annotations would take a field for the text or its spans.
    lists = [name for name, value in others.items() if isinstance(value, (list, dict))]
    taken = ["text", *field_names.matching(lists, (*field_names.TOKENS, *field_names.TAGS, *field_names.SPANS))]
    return as_json(layout(Document(text, spans, scores), _passed_through(others, taken)))


def _as_columns(tagged: Tagged) -> str:
    """Entities that lie in others get further columns."""
    result = tagged.result
    layers = [result.with_spans(spans).word_tags() for spans in _layers(result.spans)]
    return "".join("\t".join(cells) + "\n" for cells in _words_and_tags(result, layers))


def _layers(spans: Iterable[Span]) -> list[list[Span]]:
    """At least one, the outermost first. No two spans of a layer overlap."""
    layers: list[list[Span]] = [[]]
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if all(layer and layer[-1].end > span.start for layer in layers):
            layers.append([])
        next(layer for layer in layers if not layer or layer[-1].end <= span.start).append(span)
    return layers


def _words_and_tags(result: TaggedText, layers: list[list[str]]) -> Iterator[tuple[str, ...]]:
    """Of raw text, also what no model read, such as emoji."""
    text, position, outside = result.text, 0, [OUTSIDE] * len(layers)
    if not isinstance(text, str):
        yield from zip(text, *layers, strict=True)
        return
    for (start, end), *tags in zip(result.units.tolist(), *layers, strict=True):
        yield from ((word, *outside) for word in _VISIBLE_RUN.findall(text[position:start]))
        yield "".join(text[start:end].split()), *tags  # A word may be wrapped at its hyphen.
        position = end
    yield from ((word, *outside) for word in _VISIBLE_RUN.findall(text[position:]))


def _write_lines(file: IO[bytes], results: Results, inputs: Inputs) -> None:
    for _, line in results:
        if line is not None:
            file.write(encoded(f"{line}\n"))
            if inputs.may_stall:
                file.flush()


def _write_page(file: IO[bytes], results: Results, inputs: Inputs) -> None:
    """The legend is written before the later texts are tagged, so it has all of the tagger's types."""
    file.write(encoded(_PAGE_START))
    lines = (
        (record, paragraph if number else legend(types) + paragraph)
        for number, (record, (types, paragraph)) in enumerate(results)
    )
    _write_lines(file, lines, inputs)


def _write_list(file: IO[bytes], results: Results, inputs: Inputs) -> None:
    file.write(b"[")
    for number, item in enumerate(item for _, item in results if item is not None):
        file.write(encoded(f"{',' if number else ''}\n{item}"))
    file.write(b"\n]\n")


def _write_table(write: Callable[[IO[bytes], Table], None], file: IO[bytes], results: Results, inputs: Inputs) -> None:
    rows = (_passed_through(record.fields) | added for record, added in results)
    titles = _passed_through(inputs.titles)
    write(file, _with_entities(rows, {key: key if title in _ADDED_FIELDS else title for key, title in titles.items()}))


def _write_parquet(file: IO[bytes], results: Results, inputs: Inputs) -> None:
    """Columns that came from Parquet are copied, since Python's values would lose some of their types."""
    if inputs.parquet_file is None:
        _write_table(write_parquet, file, results, inputs)
    else:
        added = _with_entities((added for _, added in results), {})
        extend_parquet(file, inputs.parquet_file, list(_passed_through(inputs.titles)), added)


def _with_entities(rows: Iterable[dict[str, Any]], titles: Mapping[str, str]) -> Table:
    """The type of `entities` is stated, since a run that finds none would not show it."""
    import pyarrow

    types = {"entity_group": "string", "score": "double", "word": "string", "start": "int64", "end": "int64"}
    entity = pyarrow.struct({name: pyarrow.type_for_alias(kind) for name, kind in types.items()})
    columns = {key: Column(title) for key, title in titles.items()}
    return Table(rows, columns, {"entities": Column("entities", pyarrow.list_(entity))})
