"""Serve a page on which to try a model."""

import argparse

from .model_flags import add_model_arguments, load_pipeline
from .training_flags import given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, required=False)
    parser.add_argument("--host", help="default: 127.0.0.1, which only this machine can reach")
    parser.add_argument("--port", type=int, help="default: the first that is free from 7860 on")


def run(arguments: argparse.Namespace) -> None:
    from ..serving.demo import demo

    demo(load_pipeline(arguments), title=arguments.model, **given(arguments, "host", "port"))
