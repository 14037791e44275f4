"""Show how a corpus is read."""

import argparse
import dataclasses
import json
from collections.abc import Iterator
from typing import Any

from .input_flags import add_corpus_arguments, read_options

_TOKENS_SHOWN = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a file, a `datasets` folder, or a Hub id with an optional :split")
    parser.add_argument("--format", choices=["text", "json"], default="text")
    add_corpus_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..training.corpora.summary import inspect_corpus

    summary = inspect_corpus(arguments.data, **dataclasses.asdict(read_options(arguments)))
    print(json.dumps(summary, ensure_ascii=False) if arguments.format == "json" else "\n".join(_lines(summary)))


def _lines(summary: dict[str, Any]) -> Iterator[str]:
    for name, value in summary.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key} {count:,}" for key, count in value.items())
        if value != "" and not isinstance(value, list):
            yield f"{name.replace('_', ' ')}: {value}"
    yield "examples:"
    for sample in summary["samples"]:
        words = [word if tag == "O" else f"{word}/{tag}" for word, tag in zip(*sample.values(), strict=True)]
        yield "  " + " ".join(words[:_TOKENS_SHOWN]) + " ..." * (len(words) > _TOKENS_SHOWN)
    position = "record" if summary["layout"] == "dataset" else "line"
    for problem in summary["problems"]:
        yield f"{position} {problem['line']}: {problem['kind']}: {problem['detail']}"
