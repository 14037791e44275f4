"""Upload a model, its tokenizer and its code to the Hugging Face Hub."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="DIR")
    parser.add_argument("repo_id", metavar="REPO_ID", help="such as your-name/resume-ner")
    parser.add_argument("--public", action="store_true", help="a new repository is private without this")


def run(arguments: argparse.Namespace) -> None:
    from ..training.publishing import push

    print(push(arguments.model, arguments.repo_id, public=arguments.public))
