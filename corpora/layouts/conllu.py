"""CoNLL-U, and CoNLL-U Plus, whose first line names its columns."""

import re
from dataclasses import replace

from .. import field_names
from ..misc_entities import entity_keys, misc_attributes, with_entities
from ..reading import Entry, Reading
from ..rows import MAX_TITLE_ROWS
from ..sources import CorpusLayout, Source
from ..tables import column_rows, read_table

_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_ROW = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){9}")
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # Multiword tokens and empty nodes


def recognises(source: Source) -> bool:
    return source.text.startswith("# global.columns") or any(map(_ROW.fullmatch, source.sample[:MAX_TITLE_ROWS]))


def read(source: Source, reading: Reading) -> list[Entry]:
    names = " ".join(source.lines[0].split()).lower().partition("global.columns =")[2].split() or _COLUMNS
    rows = (row for row in column_rows(source) if not (row[1] and _NOT_A_WORD.fullmatch(row[1][0])))
    choices = field_names.tag_choices(reading)
    is_elsewhere = field_names.matching(set(names) - {"misc"}, choices or ("ner", "ne")) or "misc" not in names
    if reading.needs_tags and not is_elsewhere and not any(re.fullmatch(r"-?\d+", choice) for choice in choices):
        attributes = misc_attributes(column_rows(source), names.index("misc"))
        if keys := entity_keys(attributes, choices):
            untagged = replace(reading, options=replace(reading.options, tag_column=None), needs_tags=False)
            return with_entities(read_table(rows, untagged, fixed_names=names), attributes, keys, source, reading)
    return read_table(rows, reading, fixed_names=names)


LAYOUT = CorpusLayout(recognises, read)
