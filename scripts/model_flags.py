"""The flags that choose a model and how it runs."""

import argparse
from typing import Any

MODEL_HELP = "a Hub id, a folder, or the bundled en or zh"


def add_model_arguments(parser: argparse.ArgumentParser, *, required: bool = True, several: bool = False) -> None:
    default = "" if required else " (default: whichever of those two suits each text's script)"
    parser.add_argument("--model", required=required, nargs="+" if several else None, help=MODEL_HELP + default)
    parser.add_argument("--precision", choices=["fp32", "bf16", "int8"], default="fp32", help="default: fp32")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: the accelerator, if there is one)")
    parser.set_defaults(threshold=None, terms=None)


def add_revising_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threshold", type=float, metavar="SCORE", help="leave out entities that score less")
    parser.add_argument("--terms", metavar="FILE", help="a table of names and their types, which are found too")


def load_pipeline(arguments: argparse.Namespace, task: str | None = None, device: Any = None, model: Any = None) -> Any:
    from ..inference.loading import Terms, load

    return load(
        model or arguments.model,
        task=task,
        precision=arguments.precision,
        device=arguments.device or device,
        threshold=arguments.threshold,
        terms=arguments.terms and Terms(arguments.terms, arguments.encoding),
    )
