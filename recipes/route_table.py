"""What each route makes of a few hundred labelled sentences, with the rest of their corpus as plain text."""

import time
from functools import partial
from typing import Any

from datasets import Dataset
from runs import train_and_score
from stages import Result, Stage, Workshop
from tables import markdown

import charword
import corpora
from charword.corpora.typed_text import typed_texts

_LABELLED = {"cluener": 300, "worldwide": 400}
_BUNDLED = {"cluener": "zh", "worldwide": "en"}
_STUDENTS = ("base", "fast")
_ROUTES = ("teacher", "bundled", *_STUDENTS)
_TEXTS_TIMED = 200


def _few(shop: Workshop, corpus: str) -> tuple[corpora.Splits, Dataset]:
    """The splits with a random few in train, and the text of the others."""
    splits = corpora.splits(shop, corpus)
    shuffled = splits.train.shuffle(0).flatten_indices()
    rest = [document.text for document in typed_texts(shuffled.skip(_LABELLED[corpus]))]
    return splits._replace(train=shuffled.take(_LABELLED[corpus])), Dataset.from_dict({"text": rest})


def _train(shop: Workshop, corpus: str, **options: Any) -> Result:
    splits, _ = _few(shop, corpus)
    return train_and_score(shop, charword.train_tagger, splits, train=splits.train, **options)


def _distil(shop: Workshop, corpus: str, student: str) -> Result:
    splits, text = _few(shop, corpus)
    teacher = shop.model(f"route/{corpus}/teacher")
    options = {"teacher": teacher, "text": text, "train": splits.train, "cache": teacher.with_name("answers.sqlite")}
    return train_and_score(shop, charword.distil, splits, student=student, **options)


def _seconds(shop: Workshop, stage: str, texts: list[str]) -> float:
    tagger = charword.load(shop.model(stage))
    tagger(texts[:4])
    start = time.perf_counter()
    tagger(texts)
    return time.perf_counter() - start


def _table(shop: Workshop) -> Result:
    rows = []
    for corpus in _LABELLED:
        texts = [document.text for document in typed_texts(corpora.splits(shop, corpus).test.take(_TEXTS_TIMED))]
        seconds = {route: _seconds(shop, f"route/{corpus}/{route}", texts) for route in _ROUTES}
        for route in _ROUTES:
            result, speed = shop.result(f"route/{corpus}/{route}"), seconds["teacher"] / seconds[route]
            rows.append([corpus, route, *(f"{result[key]:.1f}" for key in ("dev", "test", "minutes")), f"{speed:.0f}×"])
    return markdown(["Corpus", "Route", "Dev", "Test", "CPU minutes", "Speed"], rows)


def _stages(corpus: str) -> dict[str, Stage]:
    teacher = f"route/{corpus}/teacher"
    return {
        teacher: Stage(partial(_train, corpus=corpus)),
        f"route/{corpus}/bundled": Stage(partial(_train, corpus=corpus, base=_BUNDLED[corpus])),
        **{
            f"route/{corpus}/{name}": Stage(partial(_distil, corpus=corpus, student=name), [teacher])
            for name in _STUDENTS
        },
    }


_RUNS = {name: stage for corpus in _LABELLED for name, stage in _stages(corpus).items()}
STAGES = {**_RUNS, "route-table": Stage(_table, list(_RUNS))}
