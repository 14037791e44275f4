"""Write a character LM's vector for each word, with its offsets, as safetensors."""

import argparse
import sys

from .input_flags import add_text_arguments, inputs
from .model_flags import add_model_arguments, load_pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--output", required=True, metavar="FILE", help="gets `vectors`, `offsets` and `text_index`")
    add_text_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..inference.bulk_embedding import embed_to_file

    texts = inputs(arguments)
    count = embed_to_file(load_pipeline(arguments, "feature-extraction"), texts, arguments.output)
    print(f"Wrote {count:,} word vectors to {arguments.output}", file=sys.stderr)
