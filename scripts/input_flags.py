"""The flags that say how a corpus or a text is read."""

import argparse
import os
import sys
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from ..corpora.layouts import LAYOUTS

if TYPE_CHECKING:
    from ..corpora.reading import ReadOptions
    from ..inference.bulk_input import Inputs

DATA_HELP = "files, folders, archives, workbooks or Hub ids, each with an optional :SPLIT, :FILE or :SHEET"


def add_data_argument(
    parser: argparse.ArgumentParser, flag: str, help: str = DATA_HELP, *, required: bool = False
) -> None:
    parser.add_argument(flag, nargs="+", action="extend", required=required, metavar="DATA", help=help)


def add_encoding_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--encoding", help="such as gb18030 or cp1252 (default: UTF-8, or what a byte order mark names)"
    )


def add_corpus_arguments(parser: argparse.ArgumentParser, *, classes: bool = False) -> None:
    group = parser.add_argument_group("reading a corpus (each is worked out unless it is given)")
    group.add_argument("--layout", choices=LAYOUTS)
    group.add_argument("--token-column", metavar="COLUMN", help="a column's or field's name, or a number from 1")
    group.add_argument("--tag-column", metavar="COLUMN", help="the same, such as ner, xpos or -1; 2,3 for layers")
    group.add_argument(
        "--offsets",
        metavar="HOW",
        help="how spans count: exact, or some of inclusive, utf-16, utf-8, crlf-as-one, lf-as-two between commas",
    )
    if classes:
        group.add_argument("--text-column", metavar="COLUMN", help="the same, for a text to classify")
        group.add_argument("--pair-column", metavar="COLUMN", help="the same, for the second text of a pair")
        group.add_argument("--label-column", metavar="COLUMN", help="the same, for its class")
    names = ["--tag-names", *["--label-names"] * classes]
    group.add_argument(*names, metavar="O,B-PER,...", help="what numbers stand for, where tags or classes are numbers")
    add_encoding_argument(group)


def add_map_argument(parser: argparse.ArgumentParser) -> None:
    help = "rename or merge types, as in PERSON=PER GPE=LOC, or drop one, as in MISC="
    parser.add_argument("--map", nargs="+", action="extend", metavar="OLD=NEW", help=help)


def add_task_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", choices=["tagging", "classification", "qa"], help="default: by what the data holds")


def add_segmentations_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--segmentations",
        nargs="+",
        metavar="FILE",
        help="JSON with {segmenter: words} for each text, from segmenters that ran elsewhere",
    )


def read_options(arguments: argparse.Namespace) -> "ReadOptions":
    from ..corpora.reading import ReadOptions

    given: dict[str, Any] = {field.name: getattr(arguments, field.name, None) for field in fields(ReadOptions)}
    given["tag_names"] = tuple(given["tag_names"].split(",")) if given["tag_names"] else None
    given["map"] = _new_names(given["map"]) if given["map"] else None
    return ReadOptions(**given)


def _new_names(pairs: list[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for pair in pairs:
        old, _, new = map(str.strip, pair.rpartition("="))
        if not old:
            raise ValueError(f"--map takes OLD=NEW, or OLD= to drop a type, but not {pair!r}.")
        if names.setdefault(old, new) != new:
            raise ValueError(f"--map gives {old} two names.")
    return names


def add_text_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument("--input", metavar="FILE|FOLDER", help="without this or a TEXT, standard input is read")
    parser.add_argument(
        "--input-format",
        choices=["text", "document", "jsonl", "json", "csv", "tsv", "parquet", "xlsx", "corpus"],
        help="default: what the name says, or else text, which has a text on each line. A document is one text, "
        "and a corpus keeps its tokens",
    )
    parser.add_argument("--text-field", metavar="NAME", help="the column or JSON field that holds the text")
    add_corpus_arguments(parser)


def inputs(arguments: argparse.Namespace) -> "Inputs":
    from ..inference.bulk_input import file_inputs, text_inputs

    if arguments.texts:
        if arguments.input:
            raise ValueError("Give either texts or --input, not both.")
        return text_inputs(arguments.texts)
    # A stream of our own: Python aborts at exit if a thread is still reading `sys.stdin`.
    source = arguments.input if arguments.input not in (None, "-") else os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    return file_inputs(source, arguments.input_format, arguments.text_field, read_options(arguments))
