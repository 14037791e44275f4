"""Trains one tagger on one corpus, and keeps its predictions, from which the tables are scored."""

import gzip
import json
import shutil
import time
from collections.abc import Callable
from typing import Any

from stages import Result, Workshop

import charword
import corpora


def train_and_predict(
    shop: Workshop, function: Callable[..., Any], corpus: str, *, keep_model: bool = True, **options: Any
) -> Result:
    """Only the dev set is scored here, so that no choice can rest on a test score."""
    train, dev, test = corpora.splits(shop, corpus)
    start = time.monotonic()
    tagger = shop.train(function, **{"train": train, "dev": dev, **options})
    seconds = time.monotonic() - start  # Of a resumed run, only the last stretch
    with gzip.open(shop.folder / "test-tags.json.gz", "wt", encoding="utf-8") as file:
        json.dump(list(tagger.tag_words(test["tokens"][:])), file)
    dev_score = main_score(charword.evaluate(tagger, dev))
    if not keep_model:
        shutil.rmtree(shop.model(shop.stage))
    return {"dev": dev_score, "seconds": round(seconds), "device": tagger.device.type}


def test_tags(shop: Workshop, stage: str) -> list[list[str]]:
    with gzip.open(shop.work / stage / "test-tags.json.gz", "rt", encoding="utf-8") as file:
        return json.load(file)


def main_score(scores: Result) -> float:
    return 100 * scores.get("f1", scores["accuracy"])


def train_and_score(shop: Workshop, function: Callable[..., Any], splits: corpora.Splits, **options: Any) -> Result:
    """Whole scores, which tags cannot give for nested entities or raw text. Only a final table shows the test set's."""
    start = time.process_time()
    shop.train(function, **options)
    minutes = (time.process_time() - start) / 60  # Of a resumed run, only the last stretch
    tagger = charword.load(shop.model(shop.stage), precision="int8")
    dev, test = (charword.evaluate(tagger, split) for split in splits[1:])
    return {"dev": main_score(dev), "test": main_score(test), "raw": 100 * test.get("raw_f1", 0), "minutes": minutes}
