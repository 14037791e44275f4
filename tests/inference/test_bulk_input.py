"""Wherever texts are kept, `tag` finds in them what the pipeline does, and keeps what stands beside them."""

import gzip
import io
import json

import pandas as pd
import pytest
from safetensors.numpy import load_file

import charword
from charword.inference import bulk_input

TEXTS = ['She said "no", and left Paris.', None, "He lives in London;\nZoë is in Berlin."]
TABLE = pd.DataFrame({"id": ["007", "x", "9"], "text": TEXTS, "note": ["a,b", "c", "北京"]})
WRITERS = {
    "a.csv": lambda path: TABLE.to_csv(path, index=False),
    "a.csv.gz": lambda path: TABLE.to_csv(path, index=False),
    "excel.CSV": lambda path: TABLE.to_csv(path, index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n"),
    "titled.csv": lambda path: path.write_text("Survey 2024,,\n,,\n\n" + TABLE.to_csv(index=False) + "\n", "utf-8"),
    "a.tsv": lambda path: TABLE.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "a.parquet": lambda path: TABLE.to_parquet(path),
    "a.xlsx": lambda path: TABLE.to_excel(path, index=False, startrow=2, startcol=1),
    "a.json": lambda path: TABLE.to_json(path, orient="records"),
    "indented.json": lambda path: TABLE.to_json(path, orient="records", indent=2),
    "lines.json": lambda path: TABLE.to_json(path, orient="records", lines=True),
    "a.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True),
}


@pytest.fixture
def tag(english):
    def run(source, **options):
        charword.tag_file(english, source, output := io.BytesIO(), **options)
        return list(map(json.loads, output.getvalue().splitlines()))

    return run


def words(rows, field="text"):
    return [[row[field][each["start"] : each["end"]] for each in row["entities"]] for row in rows]


@pytest.mark.parametrize("name", WRITERS)
def test_every_kind_of_table_gives_the_same_rows(name, tag, english, tmp_path):
    WRITERS[name](tmp_path / name)
    rows = tag(tmp_path / name)
    assert [list(row) for row in rows] == [["id", "text", "note", "entities"]] * 3
    assert [(row["id"], row["text"] or None, row["note"]) for row in rows] == list(
        zip(TABLE.id, TEXTS, TABLE.note, strict=True)
    )
    assert words(rows) == [[each["word"] for each in found] for found in english(TEXTS)] and words(rows)[0] == ["Paris"]


def test_a_column_is_named_or_else_the_header_is_shown(tag, tmp_path):
    (path := tmp_path / "a.csv").write_text("id,Body,id\n1,in Paris,2\n")
    (row,) = tag(path, text_field="body")
    assert (row["id"], row["id.1"], words([row], "Body")) == ("1", "2", [["Paris"]])
    with pytest.raises(charword.InputError, match=r"a\.csv: has no column 'text'.*'Body'.*--text-field"):
        tag(path)
    assert [row["text"] for row in tag(path, input_format="text")] == ["id,Body,id", "1,in Paris,2"]


def test_a_row_with_too_many_cells_spoils_no_other(command, tmp_path):
    (path := tmp_path / "a.csv").write_text("id,text\n1,Well, Paris\n2,in Paris\n3\n")
    status, output, messages = command("tag", "--model", "en", "--input", path)
    bad, good, short = map(json.loads, output.splitlines())
    assert (status, bad["line"], words([good]), short["entities"]) == (1, 2, [["Paris"]], [])
    assert "Line 2 has 3 cells, and the header has 2" in messages
    path.write_text("text\nWell, he left Paris\n")
    assert json.loads(command("tag", "--model", "en", "--input", path)[1])["text"] == "Well, he left Paris"


def test_blank_lines_are_skipped_and_empty_rows_kept(tag, tmp_path):
    (path := tmp_path / "a.csv").write_text("id,text\n\n  \n,\n1,in Paris\n")
    assert words(tag(path)) == [[], ["Paris"]] and len(pd.read_csv(path)) == 2


def test_a_sheet_is_named_after_a_colon(tag, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        TABLE[1:].to_excel(book, sheet_name="Old", index=False)
        TABLE[:1].to_excel(book, sheet_name="New", index=False)
    assert words(tag(f"{path}:New")) == [["Paris"]]
    with pytest.raises(charword.InputError, match="has the sheets Old, New"):
        tag(path)


def test_a_stream_is_read_in_the_format_that_is_named(tag):
    assert words(tag(io.BytesIO(b"id,text\n1,in Paris\n"), input_format="csv")) == [["Paris"]]


def test_a_json_list_of_strings_and_what_is_none(tag, tmp_path):
    (path := tmp_path / "a.json").write_text('["in Paris", null, 7]')
    first, missing, number = tag(path)
    assert (words([first]), missing["entities"], number["input"]) == ([["Paris"]], [], "7")
    path.write_text('[\n["in", "Paris"]\n]')
    assert [(row["line"], row["error"]) for row in tag(path)] == [(2, "is not a JSON object.")]
    path.write_text("[]")
    assert tag(path) == []
    path.write_text('[{"text": "in Paris"},\n{"text": "in')
    with pytest.raises(charword.InputError, match="line 2: the JSON list is not closed"):
        tag(path)


def test_a_document_keeps_its_line_ends(tag, tmp_path):
    text = "Offices:\r\nLondon\r\n\r\nParis\r\n"
    (path := tmp_path / "a.csv").write_bytes(text.encode("utf-8-sig"))
    rows = tag(path, input_format="document")
    assert [row["text"] for row in rows] == [text] and words(rows) == [["London", "Paris"]]


def test_a_folder_gives_a_row_for_each_file(english, tmp_path):
    files = {
        "b.txt": b"in\n\nParis",
        "a/c.txt.gz": gzip.compress(b"in London"),
        "d.pdf": b"%PDF-1.7 \xe2",
        "e": b"caf\xe9",
    }
    for name, content in {**files, ".git/config": b"x", ".DS_Store": b"\0"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    for _ in range(2):  # The second run finds the output among the documents.
        assert charword.tag_file(english, tmp_path, tmp_path / "out.jsonl") == 2
        rows = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
        assert [row["file"] for row in rows] == sorted(files) and words(rows[:2]) == [["London"], ["Paris"]]
        assert "is not plain text" in rows[2]["error"] and "--encoding" in rows[3]["error"]


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.csv", "", {}, "is empty"),
        ("a.csv", 'text\n"in Paris\n', {}, "line 2: is not valid CSV"),
        ("a.parquet", "text", {}, "cannot be read as Parquet"),
        ("a.txt", "x", {"input_format": "document", "text_field": "text"}, "there are no fields"),
        ("a.txt", "x", {"input_format": "pdf"}, "must be one of"),
        ("a.txt", "x" * 51, {"input_format": "document"}, "limit of 50 characters"),
        ("a.json", "[" + '\n"x",' * 50 + '"x"]', {}, "limit of 100 characters. Use JSON Lines"),
    ],
)
def test_refusals(name, content, options, cause, tag, tmp_path, monkeypatch):
    monkeypatch.setattr(bulk_input, "MAX_LINE_CHARACTERS", 50)
    monkeypatch.setattr(bulk_input, "MAX_CORPUS_CHARACTERS", 100)
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=cause):
        tag(tmp_path / name, **options)


def test_embed_reads_the_same_inputs(tmp_path):
    TABLE.to_parquet(tmp_path / "a.parquet")
    expected = charword.load("en", task="feature-extraction")(TEXTS)
    charword.embed_file("en", tmp_path / "a.parquet", tmp_path / "vectors")
    assert load_file(tmp_path / "vectors")["text_index"].tolist() == [0] * len(expected[0]) + [2] * len(expected[2])
