"""A new layout is one file, and its name in `LAYOUTS`."""

import json
import subprocess
import sys

import pytest

from charword import InputError, read_corpus
from charword.corpora import layouts

STANDOFF = '''
"""`NAME.offsets` has a line `START END TYPE` for each entity of `NAME.txt`."""

from ...configuration.documents import Document, Span
from ..reading import Entry
from ..sources import CorpusLayout


def read(source, reading):
    spans = [Span(int(start), int(end), label) for start, end, label in map(str.split, source.text.splitlines())]
    yield Entry(Document(source.beside(".txt").text, spans), lines=[1])


LAYOUT = CorpusLayout(recognises=lambda source: source.suffix == ".offsets", read=read)
'''
BINARY = """
from ...configuration.documents import Document, Span
from ..reading import Entry
from ..sources import CorpusLayout

LAYOUT = CorpusLayout(
    lambda source: source.suffix == ".bin",
    lambda source, _: [Entry(Document(["a", "b"], [Span(*source.path.read_bytes(), "X")]), [1], 7)],
)
"""


@pytest.fixture
def register(tmp_path, monkeypatch, request):
    def register(name, code):
        (tmp_path / f"{name}.py").write_text(code)
        monkeypatch.setattr(layouts, "__path__", [*layouts.__path__, str(tmp_path)])
        layouts.LAYOUTS.insert(0, name)
        request.addfinalizer(lambda: layouts.LAYOUTS.remove(name))

    return register


def test_nested_character_spans_in_a_pair_of_files(register, command, tmp_path):
    register("standoff", STANDOFF)
    (tmp_path / "news.txt").write_text("The Bank of Norway, said Zoë.", "utf-8")
    (offsets := tmp_path / "news.offsets").write_text("4 18 ORG\n12 18 LOC\n25 28 PER\n")
    (row,) = read_corpus(offsets)
    assert row["tokens"] == ["The", "Bank", "of", "Norway", ",", "said", "Zoë", "."]
    assert row["tags"] == ["O", "B-ORG", "I-ORG", "I-ORG", "O", "O", "B-PER", "O"]
    assert [tuple(span.values()) for span in row["spans"]] == [(1, 4, "ORG"), (3, 4, "LOC"), (6, 7, "PER")]

    offsets = offsets.rename(tmp_path / "news.unknown")
    summary = json.loads(command("inspect", offsets, "--layout", "standoff", "--format", "json")[1])
    assert (summary["layout"], summary["entities"]) == ("standoff", {"ORG": 1, "LOC": 1, "PER": 1})

    offsets.write_text("25 99 PER\n")
    with pytest.raises(InputError, match=r"news\.unknown, line 1: the span 25\.\.99"):
        read_corpus(offsets, layout="standoff")


def test_a_layout_that_is_not_text(register, tmp_path):
    register("binary", BINARY)
    (tmp_path / "corpus.bin").write_bytes(bytes([0, 2]))
    (row,) = read_corpus(tmp_path / "corpus.bin")
    assert (row["tags"], row["document"]) == (["B-X", "I-X"], 7)


def test_the_flags_are_built_without_importing_any_layout():
    code = "import sys, charword.scripts.main as main; main.build_parser(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert layouts.__name__ in modules and not {"torch", "datasets", "numpy"}.intersection(modules)
