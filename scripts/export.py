"""Export a tagger to ONNX."""

import argparse

from .model_flags import MODEL_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help=MODEL_HELP)
    parser.add_argument("--output", required=True, metavar="DIR")


def run(arguments: argparse.Namespace) -> None:
    from ..conversion.onnx_export import export_onnx

    export_onnx(arguments.model, arguments.output)
