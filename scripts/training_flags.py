"""The flags that every training command has, and the Trainer's own."""

import argparse
from collections.abc import Callable
from typing import Any

from .input_flags import add_corpus_arguments, add_data_argument, add_map_argument, read_options


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        required=True,
        metavar="DIR",
        help="where checkpoints and the model go; an unfinished run in this folder is resumed",
    )
    parser.add_argument("--max-minutes", type=positive(float), metavar="N", help="a time budget")
    parser.add_argument("--language", metavar="CODE", help="the corpus's, such as fr")
    parser.add_argument("--keep-checkpoints", action="store_true", help="once the run has finished, too")
    parser.set_defaults(trainer_flags=[])
    parser.epilog = (
        "Any argument of transformers' Trainer is accepted too: --num-train-epochs, --max-steps, --learning-rate, "
        "--per-device-train-batch-size, --seed, --save-steps, --resume-from-checkpoint, --push-to-hub, ..."
    )


def add_supervised_arguments(parser: argparse.ArgumentParser, *, classes: bool = False) -> None:
    add_data_argument(parser, "--train", required=True)
    add_data_argument(parser, "--dev", "chooses the best checkpoint (default: a tenth of train)")
    add_training_arguments(parser)
    parser.add_argument("--crf", dest="use_crf", action=argparse.BooleanOptionalAction, help="default: on")
    parser.add_argument("--crf-scheme", choices=["BIO", "BIOES"], help="its own states (default: BIOES)")
    parser.add_argument("--crf-learning-rate", type=float, metavar="RATE", help="default: 1e-2")
    parser.add_argument("--head-learning-rate", type=float, metavar="RATE", help="default: 3e-4 above an encoder")
    parser.add_argument("--flat", dest="head", action="store_const", const="tags", help="learn no nested entities")
    parser.add_argument("--card-examples", type=positive(int), metavar="N", help="show N dev examples in the card")
    add_map_argument(parser)
    add_corpus_arguments(parser, classes=classes)


def supervised_options(arguments: argparse.Namespace, config: dict[str, Any]) -> dict[str, Any]:
    """What those flags ask of a training function, which also gets `config`."""
    return {
        **given(arguments, "base", "train", "dev", "output", "max_minutes", "language", "keep_checkpoints"),
        **given(arguments, "crf_learning_rate", "head_learning_rate", "card_examples"),
        "config": config | given(arguments, "use_crf", "crf_scheme", "head"),
        "read_options": read_options(arguments),
        **trainer_arguments(arguments),
    }


def positive(convert: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not (value := convert(text)) > 0:
            raise ValueError
        return value

    return positive_number


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options among `names` that the user set. The defaults stand once, in the functions that take them."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def trainer_arguments(arguments: argparse.Namespace) -> dict[str, Any]:
    """The `TrainingArguments` that the user set."""
    from transformers import HfArgumentParser, TrainingArguments

    parser = HfArgumentParser(TrainingArguments, allow_abbrev=False, exit_on_error=False)
    for action in parser._actions:
        action.default = argparse.SUPPRESS
    try:
        parsed, unknown = parser.parse_known_args(arguments.trainer_flags)
    except argparse.ArgumentError as error:
        raise ValueError(str(error)) from error
    if unknown:
        raise ValueError(f"unrecognized arguments: {' '.join(unknown)}")
    return vars(parsed)
