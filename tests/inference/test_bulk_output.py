"""Each output of `tag` is read back by a library that did not write it, and can be resumed."""

import csv
import datetime
import decimal
import gzip
import io
import json
import os
import random
import re
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import charword
from charword.configuration.documents import Span
from charword.corpora import table_writers
from charword.corpora.table_rows import table_rows
from charword.inference.by_script import TaggerByScript
from charword.pipelines.tagged_text import TaggedText

ROWS = [{"id": "a", "text": "She left Paris."}, {"id": "b", "text": "no"}, {"id": "c", "text": "Zoë is in London"}]
FORMULAS = ["=1+1 in Paris", "+A1", "-2+3", "@SUM(A1)", "\t=A1", "\r=A1", " =A1", "＝A1", "{=A1}", "<r><t>x</t></r>"]
read_excel = partial(pd.read_excel, engine="openpyxl")
READERS = {
    "a.jsonl": lambda path: pd.read_json(path, lines=True),
    "a.jsonl.gz": lambda path: pd.read_json(path, lines=True),
    "no-suffix": lambda path: pd.read_json(path, lines=True),
    "a.json": pd.read_json,
    "a.CSV": pd.read_csv,
    "a.csv.xz": pd.read_csv,
    "a.tsv": lambda path: pd.read_csv(path, sep="\t"),
    "a.parquet": pd.read_parquet,
    "a.xlsx": read_excel,
}


@pytest.fixture
def tag(english, tmp_path):
    def run(source, name, tagger=english, **options):
        if isinstance(rows := source, list):
            (source := tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
        charword.tag_file(tagger, source, tmp_path / name, **options)
        return tmp_path / name

    return run


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("name", READERS)
def test_the_name_sets_the_format(name, tag):
    table = READERS[name](tag(ROWS, name))
    assert list(table) == ["id", "text", "entities"] and table[["id", "text"]].to_dict("records") == ROWS
    first, none, _ = (json.loads(cell) if isinstance(cell, str) else list(cell) for cell in table["entities"])
    assert [(each["entity_group"], each["word"], each["start"], each["end"]) for each in first] == [
        ("LOC", "Paris", 9, 14)
    ]
    assert none == []


def test_other_names_and_the_format_that_overrules_them(tag, tmp_path):
    assert tag(ROWS[:1], "a.txt").read_text() == "She left [Paris](LOC).\n"
    assert tag(ROWS[:1], "a.conll").read_text() == "She\tO\nleft\tO\nParis\tB-LOC\n.\tO\n\n"
    assert tag(ROWS[:1], "a.html").read_text().startswith("<!DOCTYPE html>")
    assert json.loads(tag(ROWS[:1], "b.csv", output_format="jsonl").read_text())["id"] == "a"
    with pytest.raises(ValueError, match=r"Cannot write \.xls\."):
        tag(ROWS, "a.xls")


def test_no_text_becomes_a_formula(tag):
    harmless = ["-5", "+1.5e3", "-", "a=b", "'x"]
    rows = [{"=title": text, "text": text} for text in FORMULAS + harmless]
    header, *cells = csv_rows(tag(rows, "a.csv"))
    guarded = [f"'{text}" for text in FORMULAS[:-2]] + FORMULAS[-2:] + harmless
    assert header[0] == "'=title" and [row[:2] for row in cells] == [[text, text] for text in guarded]
    (entity,) = json.loads(cells[0][2])
    assert cells[0][1][entity["start"] : entity["end"]] == "Paris"

    column = openpyxl.load_workbook(tag(rows, "a.xlsx")).active["A"]
    assert {cell.data_type for cell in column} == {"s"}
    assert [cells[1] for _, cells in table_rows(tag(rows, "b.xlsx"))][1:] == FORMULAS + harmless


def test_parquet_columns_pass_through_exactly(tag, tmp_path):
    table = pd.DataFrame(
        {
            "text": ["in Paris", None],
            "size": pd.Categorical(["large", "small"], ["small", "medium", "large"], ordered=True),
            "when": pd.to_datetime([1, None], unit="ns", utc=True),
            "count": pd.array([2**62 + 1, None], "Int64"),
            "ratio": np.array([0.1, np.inf], np.float32),
            "price": [decimal.Decimal("1.10"), None],
            "image": [b"\0\xff", None],
        },
        index=pd.Index(["x", "y"], name="key"),
    )
    table.to_parquet(source := tmp_path / "in.parquet")
    pd.testing.assert_frame_equal(
        pd.read_parquet(tag(source, "a.parquet")).drop(columns="entities"), pd.read_parquet(source)
    )
    first = json.loads(tag(source, "a.json").read_text(), parse_constant=pytest.fail)[0]
    assert (first["count"], first["price"], first["image"]) == (2**62 + 1, "1.10", "AP8=")
    assert read_excel(tag(source, "a.xlsx"), dtype=str)["count"][0] == str(2**62 + 1)


def test_a_sheets_values_keep_their_types(tag, tmp_path):
    row = ["in Paris", "007", 7, 0.5, True, datetime.datetime(2020, 1, 2), datetime.datetime(2020, 1, 2, 3, 4), None]
    book = openpyxl.Workbook()
    book.active.append(["text", *"abcdefg"])
    book.active.append(row)
    book.save(source := tmp_path / "in.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(tag(source, "a.xlsx")).active[2]][:-1] == row


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_an_inputs_own_entities_are_kept(kind, tag, tmp_path):
    getattr(pd.DataFrame({"text": ["in Paris"], "entities": ["mine"]}), f"to_{kind}")(
        tmp_path / f"in.{kind}", index=False
    )
    table = getattr(pd, f"read_{kind}")(tag(tag(tmp_path / f"in.{kind}", f"a.{kind}"), f"b.{kind}"))
    assert list(table) == ["text", "input_entities", "input_input_entities", "entities"] and table.iloc[0, 1] == "mine"


def test_fields_that_differ_from_row_to_row_are_all_kept(tag, monkeypatch):
    monkeypatch.setattr(table_writers, "_CHARACTERS_IN_BATCH", 1)
    rows = [{"text": "a", "n": 1, "any": 1}, {"text": "\ud800", "n": 0.5, "any": "x", "late": {"k": [1]}}]
    table = pq.read_table(tag(rows, "a.parquet"))
    assert table.drop_columns("entities").to_pydict() == {
        "text": ["a", "\ufffd"],
        "n": [1, 0.5],
        "any": ["1", "x"],
        "late": [None, {"k": [1]}],
    }
    assert table.schema.field("entities").type.value_type.field("start").type == pa.int64()
    assert csv_rows(tag(rows, "a.csv"))[::2] == [
        ["text", "n", "any", "late", "entities"],
        ["\ufffd", "0.5", "x", '{"k": [1]}', "[]"],
    ]


def test_what_a_sheet_cannot_hold_is_refused(tag, tmp_path):
    with pytest.raises(ValueError, match="32,767 characters, and 'long' in row 2 has more"):
        tag([{"text": "a", "long": "x" * 32_768}], "a.xlsx")
    assert not (tmp_path / "a.xlsx").exists()


def test_standard_output_is_added_to_and_never_replaced(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    program = [
        sys.executable,
        "-m",
        "charword",
        "tag",
        "--input-format",
        "csv",
        "--output",
        "/dev/stdout",
        "--format",
        "csv",
    ]
    with log.open("ab") as output:
        subprocess.run(program, input=b"id,text\n1,in Paris\n", stdout=output, check=True)
    earlier, header, row = csv_rows(log)
    assert (earlier, header, row[:3]) == (
        ["earlier"],
        ["id", "text", "charword_model", "entities"],
        ["1", "in Paris", "en"],
    )
    assert list(tmp_path.iterdir()) == [log]


@pytest.mark.parametrize(("name", "read"), [("a.parquet", pd.read_parquet), ("a.xlsx", read_excel)])
def test_a_named_pipe_takes_any_format(name, read, tag, tmp_path):
    os.mkfifo(pipe := tmp_path / name)
    with ThreadPoolExecutor() as pool:
        content = pool.submit(pipe.read_bytes)
        tag(ROWS, name)
    assert read(io.BytesIO(content.result()))["id"].tolist() == ["a", "b", "c"]


@pytest.fixture
def interrupted(english, monkeypatch):
    """Calls a function, as if Ctrl-C were pressed after the second result."""

    def stopping(*arguments, **options):
        yield from islice(type(english).run(english, *arguments, **options), 2)
        raise KeyboardInterrupt

    def call(function, *arguments, **options):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setitem(vars(english), "run", stopping)
            function(*arguments, **options)

    return call


@pytest.mark.parametrize(
    "name", ["jsonl.gz", "json", "csv", "parquet", "xlsx", "conll", "html", "txt", "doccano", "label-studio"]
)
def test_every_format_is_resumed(name, tag, interrupted, tmp_path, caplog):
    options = {"output_format": name} if name in ("doccano", "label-studio") else {}
    interrupted(tag, ROWS, f"a.{name}", **options)
    journal = tmp_path / f"a.{name}.unfinished"
    assert not (tmp_path / f"a.{name}").exists()
    journal.write_bytes(journal.read_bytes()[:-3])
    with caplog.at_level("INFO", "charword"):
        resumed, whole = tag(ROWS, f"a.{name}", **options), tag(ROWS, f"b.{name}", **options)
    assert "Resuming after the 1 records" in caplog.text
    read = {
        "jsonl.gz": lambda path: gzip.decompress(path.read_bytes()),
        "xlsx": lambda path: read_excel(path).to_csv(),
    }
    assert len(set(map(read.get(name, type(whole).read_bytes), (resumed, whole)))) == 1
    assert {path.name for path in tmp_path.iterdir()} == {
        "in.jsonl",
        resumed.name,
        whole.name,
    }


def test_other_work_and_other_files_are_left_as_they_are(tag, interrupted, tmp_path):
    interrupted(tag, ROWS, "a.csv")
    before = (journal := tmp_path / "a.csv.unfinished").read_bytes()
    for rows, options, cause in [
        (ROWS[::-1], {}, "line 1 is not the result for this input"),
        (ROWS[:1], {}, "line 2 is not the result for this input"),
        (ROWS, {"output_format": "tsv"}, "another format"),
        (ROWS, {"text_field": "id"}, "another text field"),
        (ROWS, {"tagger": "zh"}, "another model"),
    ]:
        with pytest.raises(FileExistsError, match=cause):
            tag(rows, "a.csv", **options)
        assert journal.read_bytes() == before and not (tmp_path / "a.csv").exists()
    finished = (path := tag(ROWS, "a.csv")).read_bytes()
    with pytest.raises(FileExistsError, match="already exists"):
        tag(path, "a.csv")
    assert path.read_bytes() == finished


class NestingTagger(TaggerByScript):
    """Finds names by rule, so that their spans nest and are known beforehand."""

    def run(self, texts, segmentations, **options):
        for text, _ in zip(texts, segmentations, strict=True):
            units = np.array([word.span() for word in re.finditer(r"\w+", text)]).reshape(-1, 2)
            spans = {Span(*units[:, 0].searchsorted(place).tolist(), label): 0.5 for label, place in names_in(text)}
            yield TaggedText(text, units, np.ones(len(units)), spans)


def names_in(text):
    patterns = {"ORG": "Bank of New York", "LOC": "New York|Oslo", "PER": "York"}
    return [(label, found.span()) for label, pattern in patterns.items() for found in re.finditer(pattern, text)]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["doccano", "label-studio", "conll", "jsonl", "json", "csv"])
def test_nested_entities_are_read_back(name, seed, tag):
    chance = random.Random(seed)
    phrases = ["Bank of New York", "Oslo", "left", "the", "🎉", "\r\n", "=", "café"]
    texts = [" ".join([*chance.choices(phrases, k=chance.randint(0, 8)), "today"]) for _ in range(20)]
    fields = {"id": 1, "label": "spam"} | ({"spans": [[0, 1, "OLD"]]} if name in ("doccano", "label-studio") else {})
    path = tag(
        [{"text": text, **fields} for text in texts], f"a.{name}", NestingTagger(None, "fp32"), output_format=name
    )
    read = [
        sorted((span["label"], " ".join(row["tokens"][span["start"] : span["end"]])) for span in row["spans"])
        for row in charword.read_corpus(path)
    ]
    assert read == [sorted((label, text[slice(*place)]) for label, place in names_in(text)) for text in texts]


@pytest.mark.parametrize("name", ["jsonl", "json", "csv"])
def test_rows_are_not_held_in_memory(name, tag, tmp_path, monkeypatch):
    monkeypatch.setattr(table_writers, "_CHARACTERS_IN_BATCH", 100_000)
    (source := tmp_path / "in.csv").write_text("text,other\n" + f"in Oslo,{'x' * 10_000}\n" * 2000)
    tracemalloc.start()
    try:
        tag(source, f"a.{name}", NestingTagger(None, "fp32"))
        assert tracemalloc.get_traced_memory()[1] < source.stat().st_size / 4
    finally:
        tracemalloc.stop()


def test_each_tool_gets_offsets_as_it_counts_them(tag):
    rows = [{"id": 7, "text": "🎉\r\nShe left Paris."}, {"id": 8, "text": " "}]
    (record,) = map(json.loads, tag(rows, "doccano.jsonl", output_format="doccano").read_text().splitlines())
    (span,) = record["label"]
    covered = record["text"].encode("utf-16-le")[2 * span["start_offset"] : 2 * span["end_offset"]]
    assert (covered.decode("utf-16-le"), span["label"], record["meta"]) == ("Paris", "LOC", {"id": 7})

    (task,) = json.loads(tag(rows, "tasks.json", output_format="label-studio").read_text())
    (region,) = task["predictions"][0]["result"]
    assert task["data"] == {"text": "🎉\nShe left Paris.", "id": 7}
    assert region["value"] == {"start": 11, "end": 16, "text": "Paris", "labels": ["LOC"]}
