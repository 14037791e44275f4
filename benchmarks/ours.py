"""charword's side of each benchmark."""

import logging
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from measure import serve, timed

import charword
from charword.scripts.main import main


def tag(model: str, texts: list[Any], precision: str, terms: Any = None) -> dict[str, Any]:
    tagger, pre_split = charword.load(model, precision=precision, terms=terms), not isinstance(texts[0], str)
    seconds, _ = timed(*(lambda part=part: tagger(part, is_split_into_words=pre_split) for part in (texts, texts[:4])))
    return {"seconds": seconds}


def embed(model: str, texts: list[list[str]], precision: str) -> dict[str, Any]:
    embedder = charword.load(model, task="feature-extraction", precision=precision)
    return {"seconds": timed(lambda: [embedder(words, is_split_into_words=True) for words in texts])[0]}


def forward(model: str, texts: list[str], precision: str) -> dict[str, Any]:
    tagger = charword.load(model)
    inputs = tagger.tokenizer(texts, padding=True, return_tensors="pt")
    with torch.no_grad(), tagger.model.precision(precision):
        return {"seconds": timed(lambda: tagger.model(**inputs))[0]}


def read(file: str) -> dict[str, Any]:
    reader, start = charword.read_corpus, time.perf_counter()
    reader(file)
    return {"seconds": time.perf_counter() - start}


def _training_command(kind: str, **options: Any) -> Callable[[], float]:
    """It runs in this process, so that as for the peers the time of imports is left out."""
    getattr(charword, f"train_{kind}")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]

    def seconds() -> float:
        start = time.perf_counter()
        if status := main(["train", kind.replace("_", "-"), *flags]):
            raise SystemExit(status)
        return time.perf_counter() - start

    return seconds


def train_word_aligned(**options: Any) -> dict[str, Any]:
    one_epoch = {"num_train_epochs": 1, "save_strategy": "no", "eval_strategy": "no"}
    return {"seconds": _training_command("word_aligned", **options, **one_epoch)()}


def train_lm(target: float, minutes: float, output: str, **options: Any) -> dict[str, Any]:
    """The schedule follows the budget, so budgets are tried from a small share of the peer's until one is enough."""
    for share in (12, 6, 3, 1):
        folder = Path(output, str(share))
        seconds = _training_command("lm", **options, output=folder, directions="forward", max_minutes=minutes / share)()
        if (score := charword.evaluate(folder, options["dev"])["perplexity"]) <= target:
            return {"seconds": seconds, "score": score}
    raise SystemExit(f"A perplexity of {target} was not reached.")


def train_tagger(target: float, **options: Any) -> dict[str, Any]:
    """The default run, up to the first epoch that is as good as `target`."""

    class Reached(BaseException):
        pass

    class Watcher(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if (found := re.search(r"dev F1 ([\d.]+)", record.getMessage())) and float(found[1]) >= target:
                raise Reached(float(found[1]))

    logging.getLogger("charword.training").addHandler(Watcher())
    train, start = _training_command("tagger", **options), time.perf_counter()
    try:
        train()
    except Reached as reached:
        return {"seconds": time.perf_counter() - start, "score": reached.args[0]}
    raise SystemExit(f"A dev F1 of {target} was not reached.")


serve(globals())
