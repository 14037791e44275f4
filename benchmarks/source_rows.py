"""How the time and memory of reading grow with a corpus, wherever it is kept."""

import csv
import lzma
import multiprocessing
import shutil
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import openpyxl
import pandas
from bench import Bench
from corpus_rows import SIZES, reading_cost

from charword import read_corpus

_SENTENCES_IN_FILE = 10
_TAGS = ["B-PER", "I-PER", "O", "O", "B-LOC", "O", "O", "O", "O", "O"]


def sources(bench: Bench) -> None:
    small, *measured = (_forked(_written, bench.folder / str(size), size) for size in (_SENTENCES_IN_FILE, *SIZES))
    for name, path in small.items():
        read_corpus(path)  # So that no import is counted
        costs = ("{:.2f} s, {:.0f} MB".format(*_forked(reading_cost, paths[name])) for paths in measured)
        print(f"Reading {name}: {'; ten times as much: '.join(costs)}", flush=True)


def _forked(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        return process.submit(function, *arguments).result()


def _written(folder: Path, size: int) -> dict[str, Path]:
    sentences = [f"Anna Lund flew to Oslo on flight {number} today .".split() for number in range(size)]
    blocks = ["".join(map("{} {}\n".format, words, _TAGS)) + "\n" for words in sentences]
    for name in ("columns", "brat"):
        (folder / name).mkdir(parents=True)
    for first in range(0, size, _SENTENCES_IN_FILE):
        (folder / f"columns/{first}.conll").write_text("".join(blocks[first : first + _SENTENCES_IN_FILE]))
        text, entities = "", ""
        for number, words in enumerate(sentences[first : first + _SENTENCES_IN_FILE], 1):
            entities += f"T{number}\tPER {len(text)} {len(text) + 9}\tAnna Lund\n"
            text += " ".join(words) + "\n"
        (folder / f"brat/{first}.txt").write_text(text)
        (folder / f"brat/{first}.ann").write_text(entities)
    (folder / "all.xz").write_bytes(lzma.compress("".join(blocks).encode(), preset=1))
    pandas.DataFrame({"tokens": sentences, "tags": [_TAGS] * size}).to_parquet(folder / "all.parquet")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in csv.reader("".join(blocks).splitlines(), delimiter=" "):
        sheet.append(row)
    book.save(folder / "all.xlsx")
    return {
        "an xz file": folder / "all.xz",
        "a folder": folder / "columns",
        "a tar.gz": Path(shutil.make_archive(str(folder / "columns"), "gztar", folder / "columns")),
        "a folder of brat pairs": folder / "brat",
        "a zip of brat pairs": Path(shutil.make_archive(str(folder / "brat"), "zip", folder / "brat")),
        "a workbook": folder / "all.xlsx",
        "Parquet": folder / "all.parquet",
    }
