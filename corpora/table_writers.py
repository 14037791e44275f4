"""Writes rows of any number as CSV, Parquet or an Excel sheet. Text stays text: no cell becomes a formula."""

import csv
import io
import math
import pickle
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any, NamedTuple

from ..pipelines.batching import chunked
from ..tokenization.plain_text import without_surrogates
from .json_values import as_text

Row = dict[str, Any]

_CHARACTERS_IN_BATCH = 2_000_000
_COPIED_ROWS, _READ_BUFFER = 2048, 1 << 20
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NO_FORMULA = re.compile(r"\s*(?:[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?%?|[+-]\.\d+|[+-]*)")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_SHEET_DIGITS = 15
_FIRST_SURE_DAY = (1900, 3, 1)  # Excel takes 1900 for a leap year, and knows no earlier one.
_TIME_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}


class Column(NamedTuple):
    title: str
    """What the header calls it. Titles may repeat, which the keys of a row cannot."""
    arrow_type: Any = None
    """By default it follows from the values."""


class Table(NamedTuple):
    rows: Iterable[Row]
    columns: Mapping[str, Column]
    """The first columns, by their keys. Any other key of a row adds one after them."""
    last_columns: Mapping[str, Column]


def csv_text(value: Any) -> str:
    """With an apostrophe before what a spreadsheet would run. Signed numbers and lone dashes need none."""
    text = without_surrogates(as_text(value))
    return (
        f"'{text}"
        if isinstance(value, (str, bytes)) and _FORMULA.match(text) and not _NO_FORMULA.fullmatch(text)
        else text
    )


def write_csv(file: IO[bytes], table: Table, delimiter: str = ",") -> None:
    with _spooled(table) as (columns, batches):
        for rows in chain([[{key: column.title for key, column in columns.items()}]], batches):
            lines = io.StringIO()
            csv.writer(lines, delimiter=delimiter).writerows(
                [csv_text(row.get(key)) for key in columns] for row in rows
            )
            file.write(lines.getvalue().encode())


def write_parquet(file: IO[bytes], table: Table) -> None:
    import pyarrow
    import pyarrow.parquet

    with _spooled(table) as (columns, batches):
        types = {key: column.arrow_type for key, column in columns.items()}
        types |= _arrow_types([key for key in columns if types[key] is None], batches)
        schema = _schema(types)
        with pyarrow.parquet.ParquetWriter(file, schema) as writer:
            for rows in batches:
                writer.write_batch(pyarrow.record_batch([_array(rows, *each) for each in types.items()], schema=schema))


def extend_parquet(file: IO[bytes], source: Path, names: list[str], added: Table) -> None:
    """Copies the columns of `source` as they are, under `names`, and puts those of `added` after them."""
    import pyarrow
    import pyarrow.parquet

    original = pyarrow.parquet.ParquetFile(source, buffer_size=_READ_BUFFER, pre_buffer=False)
    with original, _spooled(added) as (columns, batches):
        types, kept = {key: column.arrow_type for key, column in columns.items()}, original.schema_arrow
        fields = [field.with_name(name) for field, name in zip(kept, names, strict=True)]
        # pandas and `datasets` describe columns by name, so their notes would be wrong about one that is renamed.
        schema = pyarrow.schema([*fields, *_schema(types)], kept.metadata if names == kept.names else None)
        added_rows = chain.from_iterable(batches)
        with pyarrow.parquet.ParquetWriter(file, schema) as writer:
            for batch in original.iter_batches(_COPIED_ROWS):
                rows = list(islice(added_rows, len(batch)))
                arrays = [*batch.columns, *(_array(rows, *each) for each in types.items())]
                writer.write_batch(pyarrow.record_batch(arrays, schema=schema))


def write_sheet(file: IO[bytes], table: Table) -> None:
    import xlsxwriter

    checked = table._replace(rows=(_within_sheet(row, number) for number, row in enumerate(table.rows, 2)))
    with _spooled(checked) as (columns, batches), TemporaryDirectory() as folder:
        if len(columns) > _SHEET_COLUMNS:
            raise _too_large(f"A sheet holds {_SHEET_COLUMNS:,} columns, and there are {len(columns):,}")
        path = Path(folder, "book.xlsx")  # A zip file is mended in place, which a pipe does not allow.
        with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book:
            sheet = book.add_worksheet()
            formats = {kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
            header = _within_sheet({key: column.title for key, column in columns.items()}, 1)
            for number, row in enumerate(chain([header], chain.from_iterable(batches))):
                for place, value in enumerate(map(row.get, columns)):
                    if not isinstance(value, str):
                        style = next((style for kind, style in formats.items() if isinstance(value, kind)), None)
                        sheet.write(number, place, value, style)
                    elif value:
                        sheet.write_string(number, place, value)
        with path.open("rb") as written:
            shutil.copyfileobj(written, file)


class _Batches:
    """Rows in a nameless temporary file, which can be read several times."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    def __iter__(self) -> Iterator[list[Row]]:
        end = self.file.seek(0, io.SEEK_END)
        self.file.seek(0)
        while self.file.tell() < end:
            yield pickle.load(self.file)


@contextmanager
def _spooled(table: Table) -> Iterator[tuple[dict[str, Column], _Batches]]:
    """A table states its columns first, so the rows wait on disk, and not in memory, until all are known."""
    columns = dict(table.columns)
    with TemporaryFile() as file:
        for rows in chunked(table.rows, _CHARACTERS_IN_BATCH, _size):
            columns |= {key: Column(key) for row in rows for key in row if key not in columns}
            pickle.dump(rows, file)
        first = {key: column for key, column in columns.items() if key not in table.last_columns}
        yield first | dict(table.last_columns), _Batches(file)


def _size(row: Row) -> int:
    return sum(50 + (len(value) if isinstance(value, (str, bytes)) else len(repr(value))) for value in row.values())


def _schema(types: dict[str, Any]) -> Any:
    import pyarrow

    return pyarrow.schema([(without_surrogates(key), kind or pyarrow.string()) for key, kind in types.items()])


def _arrow_types(keys: list[str], batches: _Batches) -> dict[str, Any]:
    """Each column's type, or None where no one type holds all its values as they are."""
    import pyarrow

    types = dict.fromkeys(keys, pyarrow.null())
    # The second round tries the earlier values in the type that later ones have widened.
    for rows in chain(batches, batches) if keys else ():
        for key in filter(types.get, keys):
            try:
                schemas = [pyarrow.schema([("", kind)]) for kind in (types[key], _own_type(rows, key))]
                types[key] = pyarrow.unify_schemas(schemas, promote_options="permissive")[0].type
                _array(rows, key, types[key])
            except (pyarrow.ArrowException, TypeError, OverflowError):
                types[key] = None
    return {key: None if "struct<>" in str(kind) else kind for key, kind in types.items()}  # Parquet has none.


def _own_type(rows: list[Row], key: str) -> Any:
    import pyarrow

    values = [_valid(row[key]) for row in rows if row.get(key) is not None]
    kinds = set(map(type, values))
    if kinds == {date, datetime}:  # A sheet gives midnight as a date.
        return pyarrow.timestamp("us")
    if len(kinds) > 1 and kinds != {int, float}:
        raise TypeError("Arrow would turn some of the values into the others' type.")
    return pyarrow.infer_type(values) if values else pyarrow.null()


def _array(rows: list[Row], key: str, arrow_type: Any) -> Any:
    import pyarrow

    values = [row.get(key) for row in rows]
    if arrow_type is None:
        return pyarrow.array([None if value is None else _valid(as_text(value)) for value in values], pyarrow.string())
    if pyarrow.types.is_timestamp(arrow_type):
        values = [datetime.combine(value, time()) if type(value) is date else value for value in values]
    return pyarrow.array(_valid(values), arrow_type)


def _valid(value: Any) -> Any:
    """Without the lone surrogates that JSON allows."""
    if isinstance(value, dict):
        return {_valid(key): _valid(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_valid, value))
    return without_surrogates(value) if isinstance(value, str) else value


def _within_sheet(row: Row, number: int) -> Row:
    """The row as values that a sheet holds exactly. Others become text."""
    if number > _SHEET_ROWS:
        raise _too_large(f"A sheet holds {_SHEET_ROWS:,} rows")
    cells = {key: value if _fits_cell(value) else without_surrogates(as_text(value)) for key, value in row.items()}
    for key, value in cells.items():
        if isinstance(value, str) and len(value.encode("utf-16-le")) > 2 * _CELL_CHARACTERS:
            raise _too_large(
                f"A sheet's cell holds {_CELL_CHARACTERS:,} characters, and {key!r} in row {number} has more"
            )
    return cells


def _fits_cell(value: Any) -> bool:
    if isinstance(value, (date, time)):
        is_early = isinstance(value, date) and (value.year, value.month, value.day) < _FIRST_SURE_DAY
        return not is_early and getattr(value, "tzinfo", None) is None
    if isinstance(value, (int, Decimal)):
        return len(Decimal(value).as_tuple().digits) <= _SHEET_DIGITS
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, timedelta)


def _too_large(limit: str) -> ValueError:
    return ValueError(f"{limit}. Write CSV, Parquet or JSON Lines instead.")
