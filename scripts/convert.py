"""Convert a Flair tagger, or one or two Flair language models. Flair is not needed, and no pickle is run."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE.pt")
    parser.add_argument("--output", required=True, metavar="DIR")
    parser.add_argument(
        "--with-whitespace",
        action=argparse.BooleanOptionalAction,
        help="that option of FlairEmbeddings, which most checkpoints do not record (default: on)",
    )
    parser.add_argument(
        "--tokenizer",
        metavar="MODEL",
        help="the folder or Hub id of a transformer's tokenizer, which Flair before 0.11 did not save "
        "(default: the one that the tagger names)",
    )


def run(arguments: argparse.Namespace) -> None:
    from ..conversion.flair.conversion import convert

    convert(arguments.files, arguments.output, with_whitespace=arguments.with_whitespace, tokenizer=arguments.tokenizer)
