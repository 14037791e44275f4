"""A table with a text in each row, and its spans in one cell, as Label Studio exports it or pandas prints it."""

import ast
import json
import re
import warnings
from typing import Any

from .. import field_names
from ..reading import Entry, Reading
from ..records import read_records
from ..rows import MAX_TITLE_ROWS, csv_rows
from ..sources import CorpusLayout, Source

_OFFSET = r"""["']+(?:start|begin)\w*["']+\s*:\s*\d"""
_SPANS = re.compile(rf"""\[\s*(?:\{{[^{{}}\n]{{0,300}}{_OFFSET}|[\[(]\s*\d+,\s*\d+,\s*["'])""", re.IGNORECASE)
_CELL = re.compile(rf"""[,;\t]"?{_SPANS.pattern}|^"?{_SPANS.pattern}""", re.IGNORECASE | re.MULTILINE)
_NAME = re.compile(r"(?:[^\W\d][\w .:#-]{0,60})?")
_CHARACTERS_SAMPLED = 1_000_000


def recognises(source: Source) -> bool:
    return bool(_CELL.search(source.text, 0, _CHARACTERS_SAMPLED))


def read(source: Source, reading: Reading) -> list[Entry]:
    if (found := _find_header(source)) is None:
        raise reading.error(1, "expected a header that names the columns, such as `text,label`.")
    rows = [row for row in csv_rows(source.text, found[1], reading, keeps_spaces=True) if row[1]]
    (_, header), *rows = [(line, cells) for line, cells in rows if line >= found[0]] or [(1, [])]
    names = [name.strip().lower() for name in header]
    listed = {column for _, cells in rows for column, cell in enumerate(cells) if _SPANS.match(cell.lstrip())}
    listed |= {column for column, name in enumerate(names) if listed and name in ("tokens", "tokenized_text")}
    records = []
    for line, cells in rows:
        if len(cells) > len(names):
            raise reading.error(line, f"has {len(cells)} columns where the header has {len(names)}. Check the quoting.")
        if cells != header:  # Files that were joined repeat it.
            cells += [""] * (len(names) - len(cells))
            values = [_list(cell, line, reading) if column in listed else cell for column, cell in enumerate(cells)]
            records.append((line, dict(zip(names, values, strict=True))))
    return read_records(records, reading)


def _find_header(source: Source) -> tuple[int, str] | None:
    """Its line and the delimiter."""
    for number, line in enumerate(source.lines[:MAX_TITLE_ROWS], 1):
        delimiter = max(",;\t", key=line.count)
        names = [name.strip(' "') for name in line.split(delimiter)]
        is_known = field_names.matching(names, (*field_names.TOKENS, *field_names.TEXT, "annotation_id"))
        if len(names) > 1 and is_known and all(map(_NAME.fullmatch, names)):
            return number, delimiter
    return None


def _list(cell: str, line: int, reading: Reading) -> Any:
    try:
        return json.loads(cell.strip() or "[]")
    except (ValueError, RecursionError):
        try:
            with warnings.catch_warnings(action="ignore"):  # An unknown escape stays as it is.
                return ast.literal_eval(cell.strip())
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError) as error:
            raise reading.error(line, f"expected a list of spans, but found {cell[:80]!r}.") from error


LAYOUT = CorpusLayout(recognises, read)
