"""charword's side of each benchmark."""

import logging
import re
import time
from pathlib import Path
from typing import Any

import torch
from measure import serve, timed

import charword


def tag(model: str, texts: list[Any], precision: str) -> dict[str, Any]:
    tagger, pre_split = charword.load(model, precision=precision), not isinstance(texts[0], str)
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


def train_word_aligned(**options: Any) -> dict[str, Any]:
    train, start = charword.train_word_aligned, time.perf_counter()
    train(**options, num_train_epochs=1, save_strategy="no", eval_strategy="no")
    return {"seconds": time.perf_counter() - start}


def train_lm(target: float, minutes: float, output: str, **options: Any) -> dict[str, Any]:
    """The schedule follows the budget, so budgets are tried from a small share of the peer's until one is enough."""
    for share in (12, 6, 3, 1):
        train, start = charword.train_lm, time.perf_counter()
        config = {"directions": ["forward"]}
        embedder = train(**options, output=Path(output, str(share)), config=config, max_minutes=minutes / share)
        seconds, score = time.perf_counter() - start, charword.evaluate(embedder, options["dev"])["perplexity"]
        if score <= target:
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

    logging.getLogger("charword").addHandler(Watcher())
    logging.getLogger("charword").setLevel(logging.INFO)
    train, start = charword.train_tagger, time.perf_counter()
    try:
        train(**options)
    except Reached as reached:
        return {"seconds": time.perf_counter() - start, "score": reached.args[0]}
    raise SystemExit(f"A dev F1 of {target} was not reached.")


serve(globals())
