"""Parses the command line, runs a subcommand, and turns a user's mistake into one message."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from types import ModuleType

from . import (
    convert,
    demo,
    distil,
    embed,
    evaluate,
    export,
    inspect,
    lexicon,
    push,
    serve,
    tag,
    train_lm,
    train_tagger,
    train_word_aligned,
)
from .process_settings import set_up_process

_COMMANDS = {
    "tag": tag,
    "embed": embed,
    "inspect": inspect,
    "evaluate": evaluate,
    "distil": distil,
    "convert": convert,
    "lexicon": lexicon,
    "export": export,
    "push": push,
    "serve": serve,
    "demo": demo,
}
_TRAINING_COMMANDS = {"word-aligned": train_word_aligned, "lm": train_lm, "tagger": train_tagger}
_EXIT_MISTAKE, _EXIT_INTERRUPTED, _EXIT_PIPE_CLOSED = 2, 130, 141


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="charword", description="Character-level models with a sense of words.")
    parser.add_argument("--version", action="version", version=version("charword"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        _add_command(commands, name, module)
    training = commands.add_parser("train", help="Train a model.").add_subparsers(required=True, metavar="MODEL")
    for name, module in _TRAINING_COMMANDS.items():
        _add_command(training, name, module)
    return parser


def _add_command(commands: argparse._SubParsersAction, name: str, module: ModuleType) -> None:
    # No abbreviations, since they would capture the Trainer's own flags.
    parser = commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments, other_flags = parser.parse_known_args(argv)
    if "trainer_flags" in arguments:
        arguments.trainer_flags = other_flags
    elif other_flags:
        parser.error(f"unrecognized arguments: {' '.join(other_flags)}")

    set_up_process(training="trainer_flags" in arguments)
    try:
        status = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.
        return _EXIT_PIPE_CLOSED
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except (ValueError, OSError, ImportError, FloatingPointError) as error:
        if os.environ.get("CHARWORD_TRACEBACK"):
            raise
        print(f"charword: error: {error}", file=sys.stderr)
        return _EXIT_MISTAKE
    return status or 0
