"""What holds for every layout: documents survive it, however it is saved again, and damage does not pass unseen."""

import csv
import io
import random
import re
from itertools import groupby

import pytest
from corpus_writers import BY_DOCUMENT, BY_SENTENCE, WRITERS, joined, random_document, write
from hypothesis import given, settings
from hypothesis import strategies as st

from charword import InputError, read_corpus

TEXT_FILES = [name for name in WRITERS if name != "train.spacy"]
DOCUMENTS = [random_document(random.Random(seed)) for seed in range(4)]


def sentences(path):
    return [
        (row["tokens"], sorted((start, end, label.upper()) for start, end, label in map(dict.values, row["spans"])))
        for row in read_corpus(path)
    ]


def expected(name, documents):
    rows = [sentence for document in documents for sentence in document]
    rows = rows if name in BY_SENTENCE else list(map(joined, documents)) if name in BY_DOCUMENT else [joined(rows)]
    return [(words, sorted((start, end, label.upper()) for start, end, label in spans)) for words, spans in rows]


@pytest.mark.parametrize("name", WRITERS)
@given(st.integers(0, 10**6), st.integers(1, 4))
@settings(max_examples=40)
def test_random_documents_with_nested_spans_survive(tmp_path_factory, name, seed, count):
    chance = random.Random(seed)
    documents = [random_document(chance) for _ in range(count)]
    path = write(tmp_path_factory.getbasetemp(), name, documents)
    assert sentences(path) == expected(name, documents)
    if name in BY_SENTENCE:
        assert [len(list(run)) for _, run in groupby(read_corpus(path)["document"])] == list(map(len, documents))


JUNK = st.binary(max_size=3) | st.sampled_from(
    [*(bytes([byte]) for byte in b'\n\t ",[]{}()|/#\\;-'), b"null", b"-1", b"1e999", b"9" * 30, b"\\ud800", b"O"]
)


@pytest.mark.parametrize("name", WRITERS)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), JUNK), min_size=1, max_size=3))
@settings(max_examples=80)
def test_a_mangled_file_is_read_whole_or_refused(tmp_path_factory, name, edits):
    path = write(tmp_path_factory.getbasetemp(), name, DOCUMENTS)
    content = bytearray(path.read_bytes())
    for where, removed, added in edits:
        start = int(where * len(content))
        content[start : start + removed] = added
    path.write_bytes(content)
    try:
        found = sentences(path)
    except InputError as error:
        assert path.stem in str(error)
    else:  # An edit can cost what stands on its line, and in JSON its record, but never the rest of the file.
        whole = expected(name, DOCUMENTS)
        longest = max(len(words) for words, _ in whole)
        assert sum(len(words) for words, _ in found) >= sum(len(words) for words, _ in whole) - longest * len(edits)
        assert any(spans for _, spans in found)


def as_spreadsheet(delimiter):
    def save(text):
        is_csv = text.startswith("annotation_id")
        rows = list(csv.reader(io.StringIO(text))) if is_csv else [line.split("\t") for line in text.split("\n")]
        width = max(map(len, rows))
        csv.writer(table := io.StringIO(), delimiter=delimiter).writerows(
            row + [""] * (width - len(row)) for row in rows
        )
        return table.getvalue()

    return save


def with_case(change):
    """Of the tags and the layout's own words, and not of the texts."""
    return lambda text: re.sub(
        r"\b[BI]-|(?<=\t)O\b|-DOCSTART-|#FORMAT=.*|#T_SP=.*|NE=|\|[ta]\||^annotation_id.*|^T\d|newdoc",
        lambda found: change(found[0]),
        text,
        flags=re.MULTILINE,
    )


HARMLESS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "empty rows around": lambda text: f"\n\n{text}\n \n\n",
    "doubled empty rows": lambda text: text.replace("\n\n", "\n\n\t\n\n"),
    "upper case": with_case(str.upper),
}
RISKY = {
    "lower case": with_case(str.lower),
    "CR CR LF": lambda text: text.replace("\n", "\r\r\n"),
    "title rows": lambda text: f"Our corpus, second edition\nExported on Monday\n\n{text}",
    "spaces for tabs": lambda text: text.replace("\t", " "),
    "tabs": as_spreadsheet("\t"),
    "commas": as_spreadsheet(","),
    "semicolons": as_spreadsheet(";"),
}


@pytest.mark.parametrize("saving", [*HARMLESS, *RISKY])
@pytest.mark.parametrize("name", TEXT_FILES)
def test_a_file_saved_again_reads_the_same_or_is_refused_with_the_line(name, saving, tmp_path):
    path = write(tmp_path, name, DOCUMENTS)
    path.write_bytes((HARMLESS | RISKY)[saving](path.read_text("utf-8")).encode())
    try:
        assert sentences(path) == expected(name, DOCUMENTS)
    except InputError as error:
        assert saving in RISKY and re.search(rf"{name}, line \d+: .{{20}}", str(error))
