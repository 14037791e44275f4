"""How the time and memory of reading grow with a corpus, in each layout."""

import multiprocessing
import random
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench import Bench

from charword import read_corpus

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests/support"))
from corpus_writers import WRITERS, random_document, write

SIZES, _SHORT_DOCUMENT = (5_000, 50_000), 10  # In sentences


def corpora(bench: Bench) -> None:
    """Each read runs in a fork of this process, so that imports and earlier reads are not counted."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as writer:
        for name in WRITERS:
            read_corpus(write(bench.folder, name, [random_document(random.Random(0))]))
            for shape in ("short documents", "one document"):
                costs = []
                for size in SIZES:
                    length = _SHORT_DOCUMENT if shape == "short documents" else size
                    path = writer.submit(_written, bench.folder, name, size // length, length).result()
                    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as reader:
                        costs.append("{:.2f} s, {:.0f} MB".format(*reader.submit(reading_cost, path).result()))
                print(f"Reading {name} as {shape}: {'; ten times as much: '.join(costs)}", flush=True)


def _written(folder: Path, name: str, count: int, length: int) -> Path:
    chance = random.Random(0)
    return write(folder, name, [random_document(chance, length) for _ in range(count)])


def reading_cost(path: Path) -> tuple[float, float]:
    """CPU seconds, and the megabytes by which the peak rose."""
    start, before = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    read_corpus(path)
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return time.process_time() - start, added / (1e6 if sys.platform == "darwin" else 1e3)
