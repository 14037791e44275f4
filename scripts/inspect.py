"""Show how a corpus is read."""

import argparse
import dataclasses
import json
from collections.abc import Iterator
from typing import Any

from .input_flags import DATA_HELP, add_corpus_arguments, add_map_argument, add_task_argument, read_options

_TOKENS_SHOWN, _CHARACTERS_SHOWN = 40, 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", metavar="DATA", help=DATA_HELP)
    parser.add_argument("--format", choices=["text", "json"], default="text")
    add_task_argument(parser)
    add_map_argument(parser)
    add_corpus_arguments(parser, classes=True)


def run(arguments: argparse.Namespace) -> None:
    from ..corpora.summary import inspect_corpus

    summary = inspect_corpus(arguments.data, task=arguments.task, **dataclasses.asdict(read_options(arguments)))
    print(json.dumps(summary, ensure_ascii=False) if arguments.format == "json" else "\n".join(_lines(summary)))


def _lines(summary: dict[str, Any]) -> Iterator[str]:
    for name, value in summary.items():
        if isinstance(value, dict):
            value = ", ".join(f"{key} {count:,}" for key, count in value.items())
        if value != "" and not isinstance(value, list):
            yield f"{name.replace('_', ' ')}: {value}"
    yield "samples:"
    yield from ("  " + _sample(sample) for sample in summary["samples"])
    position = "record" if summary["layout"] in ("dataset", "docbin") else "line"
    for problem in summary["problems"]:
        file = f"{problem['file']}, " if "file" in problem else ""
        yield f"{file}{position} {problem['line']}: {problem['kind']}: {problem['detail']}"


def _sample(sample: dict[str, Any]) -> str:
    if "tags" in sample:
        words = [word if tag == "O" else f"{word}/{tag}" for word, tag in zip(*sample.values(), strict=True)]
        shown = (word if word.isprintable() else repr(word)[1:-1] for word in words[:_TOKENS_SHOWN])
        return " ".join(shown) + " ..." * (len(words) > _TOKENS_SHOWN)
    texts = {name: " / ".join(value["text"]) if name == "answers" else value for name, value in sample.items()}
    return ", ".join(
        f"{name} {text[:_CHARACTERS_SHOWN] + '...' * (len(text) > _CHARACTERS_SHOWN)!r}" for name, text in texts.items()
    )
