"""Parses the command line, runs a subcommand, and turns a user's mistake into one message."""

import argparse
import gc
import logging
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from types import ModuleType

from . import (
    convert,
    demo,
    embed,
    evaluate,
    export,
    inspect,
    lexicon,
    push,
    tag,
    train_lm,
    train_tagger,
    train_word_aligned,
)

_COMMANDS = {
    "tag": tag,
    "embed": embed,
    "inspect": inspect,
    "evaluate": evaluate,
    "convert": convert,
    "lexicon": lexicon,
    "export": export,
    "push": push,
    "demo": demo,
}
_TRAINING_COMMANDS = {"word-aligned": train_word_aligned, "lm": train_lm, "tagger": train_tagger}
_QUIET_LIBRARIES = {"TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
# At the default of 700, collecting takes a fifth of the time that importing transformers does.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000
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

    _set_up_messages()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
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


def _set_up_messages() -> None:
    """Show our own messages on standard error, without the libraries' reports on every load and save."""
    from tqdm import tqdm

    class AboveProgressBars(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            tqdm.write(self.format(record), file=sys.stderr)

    logger = logging.getLogger("charword")
    logger.handlers = [AboveProgressBars()]
    logger.propagate = False  # Some segmenters give the root logger a handler.
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)  # One process reports.
    for variable, value in _QUIET_LIBRARIES.items():  # Read when each is imported, which some commands never do.
        os.environ.setdefault(variable, value)
