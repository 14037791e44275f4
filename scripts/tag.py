"""Tag each argument, or each line, row or document of a file, a folder or standard input."""

import argparse
import sys

from .input_flags import add_segmentations_argument, add_text_arguments, inputs
from .model_flags import add_model_arguments, add_revising_arguments, load_pipeline

_EXIT_BAD_RECORDS = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, required=False)
    parser.add_argument(
        "--format",
        choices=["text", "jsonl", "json", "csv", "tsv", "parquet", "xlsx", "conll", "html", "doccano", "label-studio"],
        help="default: what the name of --output says; else jsonl, but text for plain text on standard output",
    )
    parser.add_argument("--output", metavar="FILE", help="work on it that a crash left unfinished is resumed")
    add_revising_arguments(parser)
    add_text_arguments(parser)
    add_segmentations_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..corpora.segmentation_files import SegmentationFiles
    from ..inference.bulk_shares import Processes
    from ..inference.bulk_tagging import tag_inputs

    texts = inputs(arguments)
    if arguments.segmentations:
        texts = texts.with_words_from(SegmentationFiles(arguments.segmentations))
    tagger = load_pipeline(arguments, "token-classification", Processes().device)
    output_format = arguments.format or (None if arguments.output or texts.has_fields else "text")
    num_bad = tag_inputs(tagger, texts, arguments.output or "-", output_format)
    if num_bad:
        print(f"charword: {num_bad} bad records were not tagged.", file=sys.stderr)
    return _EXIT_BAD_RECORDS if num_bad else 0
