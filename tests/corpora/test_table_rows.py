import csv
import datetime

import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from charword import InputError
from charword.corpora import workbooks
from charword.corpora.table_rows import table_rows


@pytest.mark.parametrize(("suffix", "delimiter"), [("csv", ","), ("csv", ";"), ("csv", "\t"), ("tsv", "\t")])
@given(st.lists(st.lists(st.text('aé ,;\t"\r\n'), min_size=2, max_size=2)))
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, suffix, delimiter, rows):
    with (path := tmp_path_factory.getbasetemp() / f"rows.{suffix}").open(
        "w", encoding="utf-8-sig", newline=""
    ) as file:
        csv.writer(file, delimiter=delimiter).writerows([["id", "text"], *rows])
    assert [cells for _, cells in table_rows(path)] == [["id", "text"], *rows]


def test_rows_have_their_lines_and_tsv_need_not_quote(tmp_path):
    (path := tmp_path / "rows.tsv").write_text('a\tb\n\n1\t"x\ny"\n2\t"No," he said\n')
    assert list(table_rows(path)) == [(1, ["a", "b"]), (2, []), (3, ["1", "x\ny"]), (5, ["2", '"No," he said'])]
    path.write_text('a\tb\n1\t"x\n2\ty\n')
    with pytest.raises(InputError, match="line 2: is not valid CSV"):
        list(table_rows(path))


def test_parquet(tmp_path):
    pandas.DataFrame({"id": range(600), "text": "a"}).to_parquet(path := tmp_path / "rows.parquet")
    assert list(table_rows(path)) == [(0, ["id", "text"]), *((row + 1, [row, "a"]) for row in range(600))]
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="Parquet"):
        list(table_rows(path))


def test_workbooks(tmp_path, monkeypatch):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append([7, 0.5, "007", None, True, datetime.date(2020, 1, 2), "#N/A"])
    other = book.create_sheet("Other")
    book.save(path)
    assert list(table_rows(path)) == [(1, [7, 0.5, "007", "", True, datetime.date(2020, 1, 2), "#N/A"])]

    other["B2"] = "x"
    book.save(path)
    with pytest.raises(InputError, match=r"has the sheets Sheet, Other.*book\.xlsx:SHEET"):
        table_rows(path)
    assert list(table_rows(f"{path}:Other")) == [(1, [""]), (2, ["x"])]

    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 100)
    with pytest.raises(InputError, match="limit of 100 bytes"):
        table_rows(path)
    path.write_text("a,b")
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        table_rows(path)
