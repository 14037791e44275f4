"""Rebuilds the bundled models and the tables of docs/accuracy.md. Run it again to go on where it stopped."""

import argparse
import gc
import logging
import subprocess
import sys
from dataclasses import replace
from fnmatch import filter as matching
from pathlib import Path

import bundling
import distillation
import documents
import encoder_table
import language_models
import route_table
import string_table
import vectors
import word_aligned_grid
from stages import Workshop, run_in_order

import corpora

_RECIPES = (
    language_models,
    vectors,
    distillation,
    bundling,
    documents,
    string_table,
    word_aligned_grid,
    encoder_table,
    route_table,
)
STAGES = {name: stage for recipe in _RECIPES for name, stage in recipe.STAGES.items()}


def named_source(text: str) -> tuple[str, str]:
    name, _, location = text.partition("=")
    if not location or name not in (names := [*corpora.TAGGED, *corpora.OTHER]):
        raise argparse.ArgumentTypeError(f"expected NAME=DATA, where NAME is one of {', '.join(names)}")
    return name, location


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", metavar="STAGE", help="a name, or a pattern such as 'weibo/*'")
    parser.add_argument("--data", type=Path, default="data", help="the folder of corpora")
    parser.add_argument("--work", type=Path, default="work", help="where each stage gets a folder")
    parser.add_argument(
        "--source", type=named_source, action="append", default=[], help="NAME=DATA, such as a Hub dataset's id"
    )
    parser.add_argument("--jobs", type=int, default=1, help="stages to run side by side")
    parser.add_argument("--max-steps", type=int, help="cut every training short, to try a recipe out in a folder apart")
    parser.add_argument("--stage", help=argparse.SUPPRESS)
    options = parser.parse_args()
    work = options.work / f"trial-{options.max_steps}" if options.max_steps else options.work
    shop = Workshop(options.data, dict(options.source), work, max_steps=options.max_steps)
    if options.stage:
        gc.set_threshold(
            200_000
        )  # At the default, collecting takes much of the time on a corpus of millions of tokens.
        logging.basicConfig(format="%(asctime)s %(message)s")
        logging.getLogger("charword").setLevel(logging.INFO)
        replace(shop, stage=options.stage).build(STAGES[options.stage])
        return 0
    if unknown := [target for target in options.targets if not matching(STAGES, target)]:
        parser.error(f"no stage is called {unknown[0]}")

    def run(name: str) -> bool:
        """In a process of its own, since the Trainer's choice of device and precision lasts as long as one."""
        (shop.work / name).mkdir(parents=True, exist_ok=True)
        print(f"Started {name}", file=sys.stderr)
        with (shop.work / name / "log.txt").open("a") as log:
            status = subprocess.call([sys.executable, *sys.argv, "--stage", name], stdout=log, stderr=log)
        print(f"{name} failed: see {log.name}" if status else f"Finished {name}", file=sys.stderr)
        return not status

    targets = [name for target in options.targets for name in matching(STAGES, target)]
    failed = run_in_order(targets, STAGES, shop, run, options.jobs)
    for name in filter(shop.is_finished, targets):
        result = shop.result(name)
        print(result.get("table") or f"{name}: {result}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
