"""How `tag` grows with each kind of input and output. A rule stands in for the model, whose work would hide theirs."""

import multiprocessing
import re
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from charword import tag_file
from charword.configuration.documents import Span
from charword.inference.by_script import TaggerByScript
from charword.pipelines.tagged_text import TaggedText

_TEXT = "On day {:06} Anna flew to Oslo, where the talks had been put off twice, and then she went home again."
_ROWS, _ROWS_IN_FILE = 10_000, 10
# The input, its format where the name does not say it, the output, and its format
_CASES = [
    ("in.jsonl", None, "out.jsonl", None),
    ("in.json", None, "out.json", None),
    ("in.csv", None, "out.csv", None),
    ("in.parquet", None, "out.parquet", None),
    ("in.xlsx", None, "out.xlsx", None),
    ("in.csv", None, "csv.parquet", None),
    ("in.csv", None, "tasks.json", "label-studio"),
    ("folder", None, "folder.jsonl", None),
    ("in.txt", "document", "doccano.jsonl", "doccano"),
]


class Capitals(TaggerByScript):
    def run(self, texts, segmentations, **options):
        for text, _ in zip(texts, segmentations, strict=True):
            units = np.array([name.span() for name in re.finditer(r"[A-Z]\w{3}", text)])
            spans = {Span(unit, unit + 1, "MISC"): 1.0 for unit in range(len(units))}
            yield TaggedText(text, units, np.ones(len(units)), spans)


def write_inputs(folder: Path, count: int) -> None:
    texts = [_TEXT.format(row) for row in range(count)]
    table = pd.DataFrame({"id": range(count), "text": texts})
    table.to_json(folder / "in.jsonl", orient="records", lines=True)
    table.to_json(folder / "in.json", orient="records")
    table.to_csv(folder / "in.csv", index=False)
    table.to_parquet(folder / "in.parquet")
    table.to_excel(folder / "in.xlsx", index=False)
    (folder / "in.txt").write_text("\n".join(texts))
    (folder / "folder").mkdir()
    for row in range(0, count, _ROWS_IN_FILE):
        (folder / f"folder/{row}.txt").write_text("\n".join(texts[row : row + _ROWS_IN_FILE]))


def measure(folder: Path, source: str, input_format: str | None, output: str, output_format: str | None) -> str:
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    formats = {"input_format": input_format, "output_format": output_format}
    tag_file(Capitals(None, "fp32"), folder / source, folder / output, **formats)
    megabytes = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    return f"{time.process_time() - start:.1f} s, {megabytes:.0f} MB"


def main() -> None:
    def in_fork(function, *arguments):
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
            return process.submit(function, *arguments).result()

    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as large:
        for folder, count in ((usual, _ROWS), (large, 10 * _ROWS)):
            in_fork(write_inputs, Path(folder), count)
        for case in _CASES:
            results = [in_fork(measure, Path(folder), *case) for folder in (usual, large)]
            print(f"{case[0]} to {case[2]}", *results, sep=" | ", flush=True)


if __name__ == "__main__":
    main()
