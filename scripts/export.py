"""Export a tagger to ONNX."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", required=True, help="a Hub id or a folder")
    parser.add_argument("--output", required=True, metavar="DIR")


def run(arguments: argparse.Namespace) -> None:
    from ..training.onnx_export import export_onnx

    export_onnx(arguments.model, arguments.output)
