"""Taggers by the defaults of `train tagger`, on corpora as they are published."""

from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

from runs import train_and_score
from stages import Result, Stage, Workshop
from tables import markdown, mean_and_deviation

import charword
import corpora


class Row(NamedTuple):
    corpus: str
    options: dict[str, Any]
    seeds: tuple[int, ...] = (42,)


_FLAT, _ON_LM = {"config": {"head": "tags"}}, {"base": "en", "learning_rate": 2e-3, "num_train_epochs": 6}
ROWS = {
    "conll": Row("conll", {}),
    "conll-large": Row("conll", {"base": "FacebookAI/roberta-large", "num_train_epochs": 4}, (1, 2, 3)),
    "german": Row("german", {}),
    "pos": Row("pos", {}),
    "weibo": Row("weibo", {}, (1, 2, 3, 4, 4711)),
    "nested": Row("nested", {}),
    "nested-flat": Row("nested", _FLAT),
    "nested-en": Row("nested", _ON_LM),
    "nested-en-flat": Row("nested", _ON_LM | _FLAT),
}


def _run(shop: Workshop, row: Row, seed: int) -> Result:
    splits = corpora.published_splits(shop, row.corpus)
    options = {"train": splits.train, "dev": splits.dev, "seed": seed, **row.options}
    return train_and_score(shop, charword.train_tagger, splits, **options)


def _table(shop: Workshop) -> Result:
    rows = []
    for name, row in ROWS.items():
        results = [shop.result(f"encoder/{name}/{seed}") for seed in row.seeds]
        dev, test, raw, minutes = ([each[key] for each in results] for key in ("dev", "test", "raw", "minutes"))
        scores = [mean_and_deviation(each) if any(each) else "" for each in (dev, test, raw)]
        rows.append([name, len(row.seeds), *scores, f"{fmean(minutes):.0f}"])
    return markdown(["Run", "Seeds", "Dev", "Test", "Test, as raw text", "CPU minutes"], rows)


_RUNS = {
    f"encoder/{name}/{seed}": Stage(partial(_run, row=row, seed=seed))
    for name, row in ROWS.items()
    for seed in row.seeds
}
STAGES = {**_RUNS, "encoder-table": Stage(_table, list(_RUNS))}
