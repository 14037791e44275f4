"""Upload a model, its tokenizer and its code to the Hugging Face Hub."""

import argparse

from .model_flags import MODEL_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument("repo_id", metavar="REPO_ID", help="such as your-name/resume-ner")
    parser.add_argument("--public", action="store_true", help="a new repository is private without this")
    parser.add_argument("--space", action="store_true", help="also publish the page of `charword demo` as a Space")


def run(arguments: argparse.Namespace) -> None:
    from ..serving.publishing import push

    print(push(arguments.model, arguments.repo_id, public=arguments.public, space=arguments.space))
