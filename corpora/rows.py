"""Splits the lines of a table into cells."""

import csv
import re
from collections.abc import Iterator
from io import StringIO

from .reading import Reading

Row = tuple[int, list[str]]
"""A line's number and its cells. A blank line has none."""

SAMPLE_LINES = 5000
MAX_TITLE_ROWS = 20
# Only these separate columns. Other white space, such as U+3000, can be a token.
_SPACES = re.compile(r"[ \t]+")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def split_on_spaces(line: str) -> list[str]:
    return _SPACES.split(line.strip(" \t")) if line and not line.isspace() else []


def unquoted(cell: str) -> str:
    return found[1].replace('""', '"') if (found := _QUOTED.fullmatch(cell)) else cell


def csv_delimiter(lines: list[str]) -> str | None:
    """The one of comma, semicolon and tab that most lines hold, if there is one."""
    sample = [line for line in lines[:SAMPLE_LINES] if line.strip()]
    holding = {delimiter: sum(delimiter in line for line in sample) for delimiter in "\t;,"}
    delimiter = max(holding, key=holding.__getitem__)
    return delimiter if 2 * holding[delimiter] > len(sample) else None


def csv_rows(text: str, delimiter: str, reading: Reading, *, keeps_spaces: bool = False) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # A cell can hold a whole document.
    records = csv.reader(
        StringIO(text, newline=""), delimiter=delimiter, strict=True, skipinitialspace=not keeps_spaces
    )
    number = 1
    try:
        for record in records:
            cells = record if keeps_spaces else [cell.strip(" \t") for cell in record]
            while cells and not cells[-1].strip():
                cells.pop()
            yield number, cells
            number = records.line_num + 1
    except csv.Error as error:
        raise reading.error(number, f"is not valid CSV ({error}). Check the quotation marks.") from error
