"""Score a model on a corpus, overall and for each label, or several side by side."""

import argparse
import json
from typing import Any

from .input_flags import (
    DATA_HELP,
    add_corpus_arguments,
    add_data_argument,
    add_map_argument,
    add_segmentations_argument,
    read_options,
)
from .model_flags import add_model_arguments, add_revising_arguments, load_pipeline
from .training_flags import given, positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, several=True)
    add_revising_arguments(parser)
    add_data_argument(parser, "--data", f"a corpus, or plain text for a language model: {DATA_HELP}", required=True)
    parser.add_argument("--format", choices=["text", "json"], default="text")
    add_data_argument(parser, "--exclude", "leave out the texts of this corpus, such as the train set")
    parser.add_argument("--errors", type=positive(int), metavar="N", help="list the N mistakes that it was surest of")
    add_segmentations_argument(parser)
    add_map_argument(parser)
    add_corpus_arguments(parser, classes=True)


def run(arguments: argparse.Namespace) -> None:
    from ..evaluation.scoring import evaluate

    options = given(arguments, "exclude", "segmentations", "errors")
    models = {name: load_pipeline(arguments, model=name) for name in arguments.model}
    chosen = models if arguments.model[1:] else models[arguments.model[0]]
    scores = evaluate(chosen, arguments.data, read_options=read_options(arguments), **options)
    if arguments.format == "json":
        print(json.dumps(scores, ensure_ascii=False))
    elif "models" in scores:
        errors = (f"{row['model']}: {_error(error)}" for row in scores["models"] for error in row.get("errors", ()))
        print(_side_by_side(scores["models"]), *errors, sep="\n\n")
    else:
        print(_table(scores), *map(_error, scores.get("errors", ())), sep="\n\n")


def _side_by_side(rows: list[dict[str, Any]]) -> str:
    name, title = ("f1", "F1") if "f1" in rows[0] else ("accuracy", "accuracy")
    lines = [f"{title:>8}  difference      95% interval  examples/s  model"]
    for row in rows:
        gains = [100 * each for each in (row["difference"], *row["interval"])] if "interval" in row else None
        compared = "{:+10.2f}  {:+6.2f} to {:+6.2f}".format(*gains) if gains else ""
        lines.append(f"{100 * row[name]:8.2f}  {compared:28}  {row['examples_per_second']:10.1f}  {row['model']}")
    return "\n".join(lines)


def _error(error: dict[str, Any]) -> str:
    context, expected, found = (" ".join(error[name].split()) or "nothing" for name in ("context", "expected", "found"))
    heading = f"Example {error['row'] + 1}, confidence {error['confidence']:.3f}: {context}"
    return f"{heading}\n  expected  {expected}\n  found     {found}"


def _table(scores: dict[str, Any]) -> str:
    if "perplexity" in scores:
        rows = [*scores["directions"].items(), ("overall", scores)]
        lines = [f"{row['perplexity']:10.3f} {row['bits_per_character']:19.3f}  {name}" for name, row in rows]
        return "\n".join(["perplexity  bits per character", *lines])
    if "exact_match" in scores:
        figures = f"{100 * scores['exact_match']:11.2f} {100 * scores['f1']:7.2f} {scores['support']:10}"
        return f"exact match      F1  questions\n{figures}"
    rows = [*scores["labels"].items(), *([("overall", scores)] if "f1" in scores else [])]
    lines = [
        f"{100 * row['precision']:9.2f} {100 * row['recall']:7.2f} {100 * row['f1']:7.2f} {row['support']:8}  {label}"
        for label, row in rows
    ]
    accuracy = f"{'accuracy' if 'macro_f1' in scores else 'tag accuracy'} {100 * scores['accuracy']:.2f}"
    titles = {"outer_f1": "F1 of the outer layer", "raw_f1": "F1 on raw text"}
    further = [f"{title} {100 * scores[name]:.2f}" for name, title in titles.items() if name in scores]
    return "\n".join(["precision  recall      F1  support", *lines, "", accuracy, *further])
