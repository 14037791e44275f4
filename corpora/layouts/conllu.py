"""CoNLL-U, and CoNLL-U Plus, whose first line names its columns."""

import re

from ..reading import Entry, Reading
from ..sources import CorpusLayout, Source
from ..tables import column_rows, read_table

_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_ROW = re.compile(r"\d+([-.]\d+)?(\t[^\t]*){9}")
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # Multiword tokens and empty nodes


def recognises(source: Source) -> bool:
    return source.text.startswith("# global.columns") or any(map(_ROW.fullmatch, source.sample[:1]))


def read(source: Source, reading: Reading) -> list[Entry]:
    names = " ".join(source.lines[0].split()).partition("global.columns =")[2].split() or _COLUMNS
    rows = (row for row in column_rows(source) if not (row[1] and _NOT_A_WORD.fullmatch(row[1][0])))
    return read_table(rows, reading, fixed_names=names)


LAYOUT = CorpusLayout(recognises, read)
