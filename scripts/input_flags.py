"""The flags that say how a corpus or a text is read."""

import argparse
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..training.bulk_input import Inputs
    from ..training.corpora.sentences import ReadOptions


def add_encoding_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--encoding", help="needed for anything but UTF-8, UTF-16 and GB18030, such as latin-1")


def add_corpus_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading a corpus (each is worked out unless it is given)")
    group.add_argument("--layout", choices=["columns", "conllu", "csv", "two-lines", "chunks", "json"])
    group.add_argument("--token-column", metavar="COLUMN", help="a column's or field's name, or a number from 1")
    group.add_argument("--tag-column", metavar="COLUMN", help="the same, such as ner, chunk, xpos or -1")
    group.add_argument("--tag-names", metavar="O,B-PER,...", help="what numbers stand for, where tags are numbers")
    add_encoding_argument(group)


def read_options(arguments: argparse.Namespace) -> "ReadOptions":
    from ..training.corpora.sentences import ReadOptions

    given = {name: getattr(arguments, name, None) for name in ("layout", "encoding", "token_column", "tag_column")}
    names = getattr(arguments, "tag_names", None)
    return ReadOptions(**given, tag_names=tuple(names.split(",")) if names else None)


def add_text_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument("--input", metavar="FILE", help="without this or a TEXT, standard input is read")
    parser.add_argument(
        "--input-format",
        choices=["text", "jsonl", "corpus"],
        help="a text on each line (the default, except for *.jsonl), JSON Lines, or a corpus, whose tokens are kept",
    )
    parser.add_argument("--text-field", metavar="NAME", help="the field of JSON Lines that holds the text")
    add_corpus_arguments(parser)


def inputs(arguments: argparse.Namespace) -> "Inputs":
    from ..training.bulk_input import file_inputs, text_inputs

    if arguments.texts:
        if arguments.input:
            raise ValueError("Give either texts or --input, not both.")
        return text_inputs(arguments.texts)
    # A stream of our own: Python aborts at exit if a thread is still reading `sys.stdin`.
    source = arguments.input if arguments.input not in (None, "-") else os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    return file_inputs(source, arguments.input_format, arguments.text_field, read_options(arguments))
