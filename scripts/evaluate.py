"""Score a model on a corpus, overall and for each label."""

import argparse
import json
from typing import Any

from .input_flags import add_corpus_arguments, read_options
from .model_flags import add_model_arguments, load_pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--data", required=True, help="a corpus, or plain text for a language model")
    parser.add_argument("--format", choices=["text", "json"], default="text")
    add_corpus_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..training.evaluation import evaluate

    scores = evaluate(load_pipeline(arguments), arguments.data, read_options=read_options(arguments))
    print(json.dumps(scores, ensure_ascii=False) if arguments.format == "json" else _table(scores))


def _table(scores: dict[str, Any]) -> str:
    if "perplexity" in scores:
        rows = [*scores["directions"].items(), ("overall", scores)]
        lines = [f"{row['perplexity']:10.3f} {row['bits_per_character']:19.3f}  {name}" for name, row in rows]
        return "\n".join(["perplexity  bits per character", *lines])
    rows = [*scores["labels"].items(), *([("overall", scores)] if "f1" in scores else [])]
    lines = [
        f"{100 * row['precision']:9.2f} {100 * row['recall']:7.2f} {100 * row['f1']:7.2f} {row['support']:8}  {label}"
        for label, row in rows
    ]
    return "\n".join(["precision  recall      F1  support", *lines, f"\ntag accuracy {100 * scores['accuracy']:.2f}"])
