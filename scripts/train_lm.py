"""Train both directions of a character language model on plain text."""

import argparse
from typing import Any

from .input_flags import add_data_argument, add_encoding_argument, read_options
from .training_flags import add_training_arguments, given, positive, trainer_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count: dict[str, Any] = {"type": positive(int), "metavar": "N"}
    add_data_argument(parser, "--train", required=True)
    add_data_argument(parser, "--dev", "default: the end of the training text")
    add_training_arguments(parser)
    parser.add_argument(
        "--base", metavar="MODEL", help="an LM to go on training, or that of en or zh; it gains new characters"
    )
    parser.add_argument("--strokes", metavar="TABLE", help="spell Chinese characters as the strokes in this table")
    parser.add_argument("--unit", choices=["character", "word"], help="what gets a vector (default: by the script)")
    parser.add_argument("--directions", nargs="+", choices=["forward", "backward"], help="default: both")
    parser.add_argument("--hidden-size", **count, help="of each direction (default: 512)")
    parser.add_argument("--embedding-size", **count, help="default: 64")
    parser.add_argument("--layers", dest="num_hidden_layers", **count, help="default: 1")
    parser.add_argument("--projection-size", **count, help="default: no projection")
    parser.add_argument("--dropout", dest="lm_dropout", type=float, metavar="P", help="default: 0")
    parser.add_argument("--sequence-length", **count, help="characters in a window (default: 64)")
    parser.add_argument(
        "--case-noise", type=float, metavar="P", help="lines in lower and in upper case (default: 0.01)"
    )
    parser.add_argument("--text-field", dest="token_column", metavar="NAME", help="of a dataset or of JSON Lines")
    add_encoding_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    from ..training.language_model import train_lm

    config = ("directions", "hidden_size", "embedding_size", "num_hidden_layers", "projection_size", "lm_dropout")
    train_lm(
        **given(arguments, "train", "dev", "output", "base", "strokes", "unit"),
        **given(arguments, "max_minutes", "sequence_length", "case_noise", "language", "keep_checkpoints"),
        config=given(arguments, *config),
        read_options=read_options(arguments),
        **trainer_arguments(arguments),
    )
