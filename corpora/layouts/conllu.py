"""CoNLL-U, and CoNLL-U Plus, whose first line names its columns."""

import re
from collections.abc import Iterator
from dataclasses import replace

from .. import field_names
from ..misc_entities import entity_keys, misc_attributes, parseme_column, with_entities, with_parseme_spans
from ..reading import Entry, Reading
from ..rows import MAX_TITLE_ROWS, Row, csv_rows
from ..sources import CorpusLayout, Source
from ..tables import column_rows, read_table

_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_ROW = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){9}")
_ROW_SAVED_AGAIN = re.compile(r"\d+([ ,;])(?:[^ ,;]+\1){5}(?:\d+|_)(?:\1[^ ,;]+){3}")
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # Multiword tokens and empty nodes


def recognises(source: Source) -> bool:
    return source.text.startswith("# global.columns") or _delimiter(source) is not None


def read(source: Source, reading: Reading) -> list[Entry]:
    names = " ".join(source.lines[0].split()).lower().partition("global.columns =")[2].split() or _COLUMNS
    rows = (row for row in _rows(source, reading) if not (row[1] and _NOT_A_WORD.fullmatch(row[1][0])))
    choices = field_names.tag_choices(reading)
    is_elsewhere = field_names.matching(set(names) - {"misc"}, choices or ("ner", "ne")) or "misc" not in names
    untagged = replace(reading, options=replace(reading.options, tag_column=None), needs_tags=False)
    added = [name for name in names if name not in _COLUMNS] if reading.needs_tags else []
    for name in field_names.matching(added, choices or [name for name in added if "mwe" not in name]):
        if values := parseme_column(_rows(source, reading), names.index(name)):
            entries = read_table(rows, untagged, fixed_names=names)
            reading.found["tag column"] = name
            return [with_parseme_spans(entry, values, reading) for entry in entries]
    if reading.needs_tags and not is_elsewhere and not any(re.fullmatch(r"-?\d+", choice) for choice in choices):
        attributes = misc_attributes(_rows(source, reading), names.index("misc"))
        if keys := entity_keys(attributes, choices):
            return with_entities(read_table(rows, untagged, fixed_names=names), attributes, keys, source, reading)
    return read_table(rows, reading, fixed_names=names)


def _delimiter(source: Source) -> str | None:
    lines = source.sample[:MAX_TITLE_ROWS]
    if any(map(_ROW.fullmatch, lines)):
        return "\t"
    return next((found[1] for line in lines if (found := _ROW_SAVED_AGAIN.fullmatch(line)) and "_" in line), None)


def _rows(source: Source, reading: Reading) -> Iterator[Row]:
    delimiter = _delimiter(source)
    return csv_rows(source.text, delimiter, reading) if delimiter in (",", ";") else column_rows(source)


LAYOUT = CorpusLayout(recognises, read)
