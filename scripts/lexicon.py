"""Distil a segmenter, or a list of words, into a lexicon that is saved with a model."""

import argparse

from .input_flags import DATA_HELP, add_data_argument, add_encoding_argument, add_segmentations_argument
from .training_flags import given, positive


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--segmenter", metavar="NAME", help="jieba, icu, thulac, ltp, hanlp or nlpir")
    add_data_argument(parser, "--text", f"plain text: {DATA_HELP}")
    parser.add_argument("--text-field", metavar="NAME", help="the field of JSON Lines or a dataset that holds the text")
    add_segmentations_argument(parser)
    parser.add_argument("--words", metavar="FILE", help="a word on each line, and perhaps its count")
    parser.add_argument("--max-words", type=positive(int), metavar="N", help="the commonest are kept (default: 200000)")
    parser.add_argument("--output", required=True, metavar="FILE", help="to name in --segmenters when training")
    add_encoding_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..corpora.reading import ReadOptions
    from ..training.lexicons import distil_lexicon

    options = given(arguments, "segmenter", "text", "output", "words", "segmentations", "max_words")
    distil_lexicon(**options, read_options=ReadOptions(encoding=arguments.encoding, token_column=arguments.text_field))
