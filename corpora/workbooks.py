"""Reads the sheets of an Excel or OpenDocument workbook."""

import csv
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from .text_files import InputError

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_WORKBOOK_BYTES = 2_000_000_000
_LINE_END = re.compile(r"\r\n?|\n")
_EXACT_INTEGERS = 2**53


class Workbook:
    """`name` is what messages call it."""

    def __init__(self, path: Path, name: str) -> None:
        self.name = name
        try:
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as parts:
                    if sum(part.file_size for part in parts.infolist()) > MAX_WORKBOOK_BYTES:
                        raise InputError(name, None, f"unpacks to over the limit of {MAX_WORKBOOK_BYTES:,} bytes.")
            book = CalamineWorkbook.from_path(path)
            with book:
                sheets = {
                    each.name: book.get_sheet_by_name(each.name, load_merged_cells=False)
                    for each in book.sheets_metadata
                }
                hidden = {each.name for each in book.sheets_metadata if each.visible != SheetVisibleEnum.Visible}
        except (CalamineError, zipfile.BadZipFile) as error:
            raise InputError(name, None, f"cannot be read as a workbook ({error}).") from error
        self.sheets = {title: sheet for title, sheet in sheets.items() if sheet.height}
        self.visible = [title for title in self.sheets if title not in hidden]

    def rows(self, title: str) -> Iterator[list[Any]]:
        """From the sheet's first row, and from its first column that is used. An empty cell is `""`."""
        return (list(map(_value, row)) for row in self.sheets[title].iter_rows(preserve_errors=True))

    def save_as_text(self, title: str, stem: Path) -> tuple[Path, list[int]]:
        """A CSV file, or plain lines for a single column, and the line on which each row begins."""
        is_table = self.sheets[title].width > 1
        path, row_lines = stem.with_suffix(".csv" if is_table else ".txt"), [1]
        with path.open("w", encoding="utf-8-sig", newline="") as file:  # The mark overrules --encoding.
            # With every cell quoted, no other delimiter gives valid CSV.
            writer = csv.writer(file, quoting=csv.QUOTE_ALL)
            for row in self.rows(title):
                cells = [str(value).upper() if isinstance(value, bool) else str(value) for value in row]
                if is_table:
                    writer.writerow(cells if any(cells) else [])
                else:
                    file.write(cells[0] + "\r\n")
                row_lines.append(row_lines[-1] + 1 + len(_LINE_END.findall(",".join(cells))))
        return path, row_lines


def _value(cell: Any) -> Any:
    """Workbooks store whole numbers as floats. An error becomes its text."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < _EXACT_INTEGERS else cell
    return cell.value if isinstance(cell, CellError) else cell
