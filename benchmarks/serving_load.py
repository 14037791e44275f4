"""Loads `charword serve` with clients that each send one sentence at a time, and checks every answer.

`compare` sets it beside a plain endpoint that calls the pipeline for each request. `soak` mixes in bad requests and
long texts, and follows the server's memory.
"""

import argparse
import asyncio
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import uvicorn
import uvloop
from fastapi import FastAPI
from pydantic import BaseModel

import charword
from charword.scripts.process_settings import set_up_process

_WARM_UP_SECONDS, _ROUNDS, _MEMORY_READINGS = 2, 3, 10
_SCORE_TOLERANCE = 1e-3


class Case(NamedTuple):
    body: bytes
    status: int
    entities: Any = None

    def is_answered_by(self, status: int, answer: Any) -> bool:
        if status != self.status or status != 200:
            return status == self.status and "error" in answer
        return len(answer) == len(self.entities) and all(
            found | {"score": 0} == wanted | {"score": 0} and abs(found["score"] - wanted["score"]) < _SCORE_TOLERANCE
            for found, wanted in zip(answer, self.entities, strict=True)
        )


def _body(inputs: Any, **parameters: Any) -> bytes:
    return json.dumps({"inputs": inputs, "parameters": parameters}).encode()


def bad_cases() -> list[Case]:
    return [
        Case(b'{"inputs": "Anna', 400),
        Case(b'{"inputs": "\xff"}', 400),
        Case(b"{}", 422),
        Case(_body(["Anna", 3]), 422),
        Case(_body("Anna", top_k=2), 422),
        Case(_body("Anna", segmentations={"other": ["Anna"]}), 422),  # Only the pipeline finds it, within a batch.
    ]


def oversized_cases() -> list[Case]:
    return [Case(_body("a" * 1_000_001), 413), Case(_body(["a"] * 10_001), 413), Case(b" " * 8_000_001, 413)]


class Tally(NamedTuple):
    seconds: list[float]
    wrong: Counter[str]
    rate: float = 0
    """Requests a second."""
    cpu_seconds: float = 0
    """The server's."""


class Server(NamedTuple):
    port: int
    process: psutil.Process


async def client(port: int, cases: Iterator[Case], until: float, tally: Tally) -> None:
    """It writes HTTP itself, since a library's client would take as much of the cores as the server does."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    while (start := time.perf_counter()) < until:
        case = next(cases)
        writer.write(head % len(case.body) + case.body)
        headers = (await reader.readuntil(b"\r\n\r\n")).lower()
        answer = await reader.readexactly(int(headers.partition(b"content-length:")[2].split()[0]))
        tally.seconds.append(time.perf_counter() - start)
        if not case.is_answered_by(status := int(headers.split()[1]), json.loads(answer)):
            tally.wrong[f"{status} for {case.body[:60]!r}"] += 1
    writer.close()


def load(server: Server, cases: Iterator[Case], clients: int, seconds: float) -> Tally:
    tally, start, used = Tally([], Counter()), time.perf_counter(), sum(server.process.cpu_times()[:2])

    async def all_clients() -> None:
        await asyncio.gather(*(client(server.port, cases, start + seconds, tally) for _ in range(clients)))

    uvloop.run(all_clients())
    rate = len(tally.seconds) / (time.perf_counter() - start)
    return tally._replace(rate=rate, cpu_seconds=sum(server.process.cpu_times()[:2]) - used)


@contextmanager
def started(*command: str, model: str | None) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [sys.executable, *command, "--port", str(port), *(["--model", model] if model else [])]
    with subprocess.Popen(arguments, env=os.environ | {"CHARWORD_TOKEN": ""}) as server:
        try:
            process = psutil.Process(server.pid)
            while not any(each.laddr.port == port for each in process.net_connections()):
                if server.poll() is not None:
                    raise SystemExit(f"{command} did not start.")
                time.sleep(0.2)
            yield Server(port, process)
        finally:
            server.terminate()


def plain(options: argparse.Namespace) -> None:
    """What a user would write, with the same server and settings. Its calls take turns in the event loop."""
    pipeline, app = charword.load(options.model), FastAPI()

    class Request(BaseModel):
        inputs: str

    @app.post("/")
    async def infer(request: Request) -> list[dict[str, Any]]:
        return pipeline(request.inputs)

    uvicorn.run(app, port=options.port, log_level="warning")


def compare(options: argparse.Namespace) -> int:
    tagger, texts = charword.load(options.model), sentences(options)
    cases = [Case(_body(text), 200, entities) for text, entities in zip(texts, tagger(texts), strict=True)]
    with (
        started("-m", "charword", "serve", model=options.model) as ours,
        started(__file__, "plain", model=options.model) as theirs,
    ):
        runs: dict[Server, list[Tally]] = {ours: [], theirs: []}
        for server in runs:
            load(server, cycle(cases), options.clients, options.seconds / _ROUNDS)  # Kernels are compiled on first use.
        for server in [*runs] * _ROUNDS:
            runs[server].append(load(server, cycle(cases), options.clients, options.seconds / _ROUNDS))
    print(
        "| Server | Requests a second | Median ms | 99th percentile ms | CPU ms a request | Wrong |",
        "|---" * 6 + "|",
        sep="\n",
    )
    rates = {server: statistics.median(tally.rate for tally in its) for server, its in runs.items()}
    wrong = {server: sum(tally.wrong.total() for tally in its) for server, its in runs.items()}
    for name, server in (("`charword serve`", ours), ("Plain endpoint", theirs)):
        waits = [1000 * each for tally in runs[server] for each in tally.seconds]
        cuts, cpu = statistics.quantiles(waits, n=100), 1000 * sum(tally.cpu_seconds for tally in runs[server])
        cells = f"{rates[server]:.0f} | {cuts[49]:.1f} | {cuts[98]:.1f} | {cpu / len(waits):.2f} | {wrong[server]}"
        print(f"| {name} | {cells} |")
    print(f"\nWith {options.clients} clients, {rates[ours] / rates[theirs]:.2f} times as many requests.")
    return sum(wrong.values())


def soak(options: argparse.Namespace) -> int:
    tagger, texts, draw = charword.load(options.model), sentences(options), random.Random(0)
    long_texts = ["\n".join(draw.choices(texts, k=count)) for count in (30, 100, 400)]
    good, long = (
        [Case(_body(text), 200, entities) for text, entities in zip(each, tagger(each), strict=True)]
        for each in (texts, long_texts)
    )
    kinds, weights = [good, bad_cases(), long, oversized_cases()], [900, 98, 1, 1]
    cases = iter(lambda: draw.choice(draw.choices(kinds, weights)[0]), None)
    wrong: Counter[str] = Counter()
    with started("-m", "charword", "serve", model=options.model) as server:
        load(server, cycle(good), options.clients, _WARM_UP_SECONDS)
        print("| Seconds | Requests | Wrong | Resident MB |\n|---|---|---|---|")
        for reading in range(1, _MEMORY_READINGS + 1):
            tally = load(server, cases, options.clients, step := options.seconds / _MEMORY_READINGS)
            wrong += tally.wrong
            cells = f"{len(tally.seconds)} | {tally.wrong.total()} | {server.process.memory_info().rss / 1e6:.0f}"
            print(f"| {reading * step:.0f} | {cells} |", flush=True)
    print(
        f"\n{wrong.total()} wrong answers.", *(f"{count} × {what}" for what, count in wrong.most_common(10)), sep="\n"
    )
    return wrong.total()


def sentences(options: argparse.Namespace) -> list[str]:
    corpus = charword.read_corpus(options.corpus)["tokens"][:]
    delimiter = "" if all(len(token) == 1 for tokens in corpus[:20] for token in tokens) else " "
    return [delimiter.join(tokens) for tokens in random.Random(0).sample(corpus, min(len(corpus), options.sentences))]


def main() -> None:
    modes = {mode.__name__: mode for mode in (compare, soak, plain)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("--model", help="a tagger (default: the bundled ones)")
    corpus = Path(os.environ.get("CHARWORD_DATA", ""), "conll2003_en/eng.testb.gz")
    parser.add_argument("--corpus", default=corpus, help="default: CoNLL-03's test set in $CHARWORD_DATA")
    parser.add_argument("--sentences", type=int, default=3000, help="how many of it are used")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=30, help="for each server")
    parser.add_argument("--port", type=int, help="for `plain`, which `compare` starts")
    options = parser.parse_args()
    set_up_process(training=False)
    sys.exit(bool(modes[options.mode](options)))


main()
