"""Serve a model over HTTP, in the Hub's inference format."""

import argparse

from .model_flags import add_model_arguments, add_revising_arguments
from .process_settings import exit_on_sigterm
from .training_flags import given


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser, required=False)
    parser.add_argument("--host", help="default: 127.0.0.1. One that other machines reach needs CHARWORD_TOKEN")
    parser.add_argument("--port", type=int, help="default: 8000")
    parser.add_argument("--task", choices=["feature-extraction"], help="a tagger's word vectors, and not its entities")
    add_revising_arguments(parser)
    parser.epilog = "If the variable CHARWORD_TOKEN is set, clients must send it as their bearer token."


def run(arguments: argparse.Namespace) -> None:
    with exit_on_sigterm():
        from ..serving.service import serve

        serve(**given(arguments, "model", "host", "port", "task", "precision", "device", "threshold", "terms"))
