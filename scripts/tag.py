"""Tag each argument, or each line of a file or of standard input."""

import argparse
import sys

from .input_flags import add_segmentations_argument, add_text_arguments, inputs
from .model_flags import add_model_arguments, load_pipeline

_EXIT_BAD_RECORDS = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, required=False)
    parser.add_argument(
        "--format",
        choices=["text", "jsonl", "conll", "html"],
        help="default: jsonl with --output or JSON input, else text",
    )
    parser.add_argument("--output", metavar="FILE", help="JSON Lines that a crash left unfinished are resumed")
    add_text_arguments(parser)
    add_segmentations_argument(parser)


def run(arguments: argparse.Namespace) -> int:
    from ..corpora.segmentation_files import SegmentationFiles
    from ..inference.bulk_shares import Processes
    from ..inference.bulk_tagging import tag_to_file, write_tagged

    texts = inputs(arguments)
    if arguments.segmentations:
        texts = texts.with_words_from(SegmentationFiles(arguments.segmentations))
    tagger = load_pipeline(arguments, "token-classification", Processes().device)
    output_format = arguments.format or ("jsonl" if arguments.output or texts.has_fields else "text")
    if arguments.output:
        num_bad = tag_to_file(tagger, texts, arguments.output, output_format)
    else:
        num_bad = write_tagged(tagger, texts, sys.stdout.buffer, output_format)
    if num_bad:
        print(f"charword: {num_bad} bad records were not tagged.", file=sys.stderr)
    return _EXIT_BAD_RECORDS if num_bad else 0
