"""Reads a table's rows as texts with their other columns."""

import logging
import os
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

from ..corpora import field_names, workbooks
from ..corpora.json_values import as_json, as_text
from ..corpora.rows import MAX_TITLE_ROWS
from ..corpora.table_rows import Rows, table_rows
from ..corpora.text_files import InputError, PathOrStream
from .bulk_records import Inputs, Record, bad_line

logger = logging.getLogger(__name__)


def table_inputs(source: PathOrStream, suffix: str, field: str | None, encoding: str | None) -> Inputs:
    rows = (row for row in table_rows(source, encoding, suffix) if row[1])
    name = os.fspath(source) if isinstance(source, (str, os.PathLike)) else "standard input"
    titles, text_title = _header(rows, field, name)
    keys = _unique(titles)

    def is_blank_line(cells: list[Any]) -> bool:
        """A row of empty cells is none, and stays, so that the results line up with the table's rows."""
        return len(cells) == 1 < len(keys) and not cells[0].strip()

    def record(number: int, cells: list[Any]) -> Record:
        if len(keys) == 1 and suffix == ".csv":  # With one column, a comma parts nothing.
            cells = [",".join(cells)]
        if any(cells[len(keys) :]):
            return bad_line(number, f"has {len(cells)} cells, and the header has {len(keys)}.", as_json(cells))
        if suffix in workbooks.SUFFIXES:
            cells = [None if cell == "" else cell for cell in cells]
        fields = dict.fromkeys(keys) | dict(zip(keys, cells, strict=False))
        if isinstance(text := fields[text_title], (bytes, list, dict)):
            raise InputError(name, None, f"has no text in the column {text_title!r}. See --text-field.")
        return Record(as_text(text), fields, text_title)

    return Inputs(
        (record(number, cells) for number, cells in rows if not is_blank_line(cells)),
        has_fields=True,
        titles=dict(zip(keys, titles, strict=True)),
        parquet_file=Path(name) if suffix == ".parquet" else None,
    )


def _header(rows: Rows, field: str | None, name: str) -> tuple[list[str], str]:
    """The columns' titles, and that of the texts. Rows of one cell, above a header of several, are a caption."""
    header: list[str] = []
    for number, cells in islice(rows, MAX_TITLE_ROWS):
        titles = list(map(as_text, cells))
        is_wide = sum(map(bool, titles)) > 1
        if any(header) and not is_wide:
            continue
        has_caption, header = any(header), titles
        wanted = [field] if field else field_names.CLASSIFIED_TEXT
        if found := field if field in titles else field_names.first_matching(titles, wanted):
            if has_caption:
                logger.info("The header of %s is row %d. What stands above it is left out.", name, number)
            if not field and found != "text":
                logger.info("The texts are in the column %r. --text-field names another.", found)
            return titles, found
        if is_wide:
            break
    if not header:
        raise InputError(name, None, "is empty.")
    advice = "Name the texts' column with --text-field. For a text on each line, give --input-format text."
    raise InputError(name, None, f"has no column {field or 'text'!r}; its header is {str(header)[:300]}. {advice}")


def _unique(titles: list[str]) -> list[str]:
    """A title that repeats is numbered, as pandas does."""
    keys, taken, repeats = [], set(titles), Counter[str]()
    for title in titles:
        key = title
        while repeats[title] and key in taken:
            key = f"{title}.{repeats[title]}"
            repeats[title] += 1
        repeats[title] = repeats[title] or 1
        taken.add(key)
        keys.append(key)
    return keys
