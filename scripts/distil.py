"""Make a small, fast tagger from a slow one and plain text."""

import argparse

from .input_flags import add_corpus_arguments, add_data_argument, add_map_argument, read_options
from .model_flags import MODEL_HELP
from .process_settings import FEW_KERNELS, set_unless_set
from .training_flags import add_training_arguments, given, positive, trainer_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--teacher", required=True, metavar="MODEL", help=MODEL_HELP)
    add_data_argument(parser, "--text", "plain text, for the teacher to label", required=True)
    add_data_argument(parser, "--train", "a labelled corpus to learn from too")
    add_data_argument(parser, "--dev", "a labelled corpus to score both on (default: agreement with the teacher)")
    add_training_arguments(parser)
    parser.add_argument("--student", choices=["base", "fast", "encoder"], help="default: base")
    parser.add_argument("--base", metavar="MODEL", help="what the student starts from (default: en, zh or the teacher)")
    parser.add_argument("--layers", type=positive(int), metavar="N", help="of an encoder student (default: 4)")
    parser.add_argument(
        "--augment",
        nargs="*",
        choices=["lists", "upper", "headlines", "names", "lower", "typos", "traditional"],
        help="changed copies to learn from (default: the first three)",
    )
    parser.add_argument("--precision", choices=["fp32", "bf16", "int8"], help="the teacher's (default: int8)")
    add_map_argument(parser)
    add_corpus_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.student == "encoder":
        set_unless_set(FEW_KERNELS)
    from ..training.distilling.distillation import distil

    distil(
        **given(arguments, "teacher", "text", "train", "dev", "output", "student", "base", "layers", "augment"),
        **given(arguments, "precision", "max_minutes", "language", "keep_checkpoints"),
        read_options=read_options(arguments),
        **trainer_arguments(arguments),
    )
