"""The flags that choose a model and how it runs."""

import argparse
from typing import Any

MODEL_HELP = "a Hub id, a folder, or the bundled en or zh"


def add_model_arguments(parser: argparse.ArgumentParser, *, required: bool = True) -> None:
    default = "" if required else " (default: whichever of those two suits each text's script)"
    parser.add_argument("--model", required=required, help=MODEL_HELP + default)
    parser.add_argument("--precision", choices=["fp32", "bf16", "int8"], default="fp32", help="default: fp32")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: the accelerator, if there is one)")


def load_pipeline(arguments: argparse.Namespace, task: str | None = None, device: Any = None) -> Any:
    from ..inference.loading import load

    return load(arguments.model, task=task, precision=arguments.precision, device=arguments.device or device)
