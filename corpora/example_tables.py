"""Reads a TSV or CSV file in which each row is one example."""

import re
from collections import Counter
from itertools import chain

from . import field_names
from .reading import Reading, Record
from .rows import MAX_TITLE_ROWS, Row, csv_delimiter, csv_rows, unquoted
from .sources import Source

_KNOWN_NAMES = {
    *field_names.CLASS,
    *field_names.CLASSIFIED_TEXT,
    *chain.from_iterable(field_names.PAIRS),
    *field_names.CONTEXT,
    *field_names.ANSWERS,
}
_NAME = re.compile(r"(#\s*\d*\s*)?[^\W\d][\w ]{0,30}|")
_ROWS_FOR_EACH_CLASS = 10


def find_table(source: Source) -> tuple[int, str | None]:
    """The index of the line on which the table begins, below any titles, and its delimiter."""
    lines = source.lines
    for index, line in enumerate(lines[:MAX_TITLE_ROWS]):
        for delimiter in "\t,;":
            if len(field_names.matching(line.split(delimiter), list(_KNOWN_NAMES))) > 1:
                return index, delimiter
    # Prose is full of commas and semicolons, so a tab on most lines, or else the first row, decides.
    if source.suffix == ".tsv" or csv_delimiter([line.replace(",", "").replace(";", "") for line in lines[:1000]]):
        return 0, "\t"
    first = re.sub(r'"[^"]*"', "", next((line for line in lines if line.strip()), ""))
    if ("," in first) != (";" in first):
        return 0, "," if "," in first else ";"
    return 0, csv_delimiter(lines)


def table_records(source: Source, reading: Reading) -> list[Record]:
    """Each row under its columns' names, or without a header under their numbers."""
    start, delimiter = find_table(source)
    for line, title in enumerate(source.lines[:start], 1):
        if title.strip(" \t,;"):
            reading.report(line, "skipped", f"{title[:60]!r} is above the header")
    lines = [""] * start + source.lines[start:]
    if not (text := "\n".join(lines)).strip():
        return []
    if delimiter is None:
        raise reading.error(1, "expected columns between tabs, commas or semicolons, or JSON.")
    reading.found["layout"] = "tsv" if delimiter == "\t" else "csv"
    rows = _tab_rows(text, lines, reading) if delimiter == "\t" else list(csv_rows(text, delimiter, reading))
    if not (rows := [(line, cells) for line, cells in rows if cells]):
        return []
    header = rows[0][1] if _has_header([cells for _, cells in rows], reading) else None
    width = len(header) if header else Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    names = [(header and header[column]) or str(column + 1) for column in range(width)]
    if len(set(names)) < width:
        raise reading.error(rows[0][0], "has two columns of the same name.")
    records = []
    for line, cells in rows:
        if len(cells) > width:
            cause = f"has {len(cells)} columns where the others have {width}. A text with {delimiter!r} needs quoting."
            raise reading.error(line, cause)
        if cells != header:  # Files that were joined repeat it.
            records.append((line, dict(zip(names, cells + [""] * (width - len(cells)), strict=True))))
    return records


def _tab_rows(text: str, lines: list[str], reading: Reading) -> list[Row]:
    """Spreadsheets quote a cell that holds a quotation mark, a tab or a line end. Most corpora quote nothing."""
    rows = [
        (number, [cell.strip(" ") for cell in line.rstrip("\t ").split("\t")])
        for number, line in enumerate(lines, 1)
        if line.strip()
    ]
    marked = [cell for _, cells in rows for cell in cells if '"' in cell]
    if not marked or all(unquoted(cell) != cell for cell in marked):
        return [(number, list(map(unquoted, cells))) for number, cells in rows]
    # Here a quoted cell runs over a tab or a line end, or else quotation marks are part of the texts.
    outside_quotes = re.sub(r'(?<![^\t\n])"(?:[^"]|"")*"(?![^\t\n])', "", text)
    is_even = len({line.count("\t") for line in lines if line.strip()}) == 1
    return rows if (is_even and '""' not in text) or '"' in outside_quotes else list(csv_rows(text, "\t", reading))


def _has_header(rows: list[list[str]], reading: Reading) -> bool:
    """By its names, or by a value that no other row has in a column of few values."""
    first, options = rows[0], reading.options
    chosen = [str(name) for name in (options.text_column, options.pair_column, options.label_column) if name]
    named = field_names.matching(first, [*_KNOWN_NAMES, *(name for name in chosen if not name.lstrip("-").isdecimal())])
    repeats = rows.count(first)
    columns = [Counter(cells[column] for cells in rows if column < len(cells)) for column in range(len(first))]
    return any(
        name in named or (len(counts) * _ROWS_FOR_EACH_CLASS <= len(rows) and all(map(_NAME.fullmatch, first)))
        for name, counts in zip(first, columns, strict=True)
        if counts[name] == repeats
    )
