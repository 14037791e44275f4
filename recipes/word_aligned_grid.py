"""What word-aligned attention is worth: a grid of forms and seeds, each against plain BERT with the same recipe."""

import random
from collections.abc import Iterator, Mapping
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from runs import train_and_predict
from stages import Result, Stage, Workshop
from tables import bootstrap_gains, entity_counts, interval, markdown, mean_and_deviation, scores

import charword

_RANDOM_SOURCES = ["random-1", "random-2", "random-3"]
# About the shares of words with one to four characters that the real segmenters find.
_WORD_LENGTHS = {1: 50, 2: 42, 3: 5, 4: 3}


class Form(NamedTuple):
    title: str
    config: Mapping[str, Any] = {}
    training: Mapping[str, Any] = {}


_PLAIN, _LONG, _NO_CRF = {"segmenters": []}, {"num_train_epochs": 10}, {"use_crf": False}
_RANDOM_INIT, _HIGH_RATE = {"attention_init": "random"}, {"head_learning_rate": 1e-3}
_WITH_ENCODER = {**_RANDOM_INIT, "word_places": False, "fusion": "with-encoder"}
FORMS = {
    "plain": Form("Plain BERT", training=_PLAIN),
    "default": Form("The default"),
    "random": Form("Random word boundaries", training={"segmenters": _RANDOM_SOURCES}),
    "jieba": Form("One segmenter", training={"segmenters": ["jieba"]}),
    "6-heads": Form("6 heads", {"num_word_heads": 6}),
    "12-heads": Form("12 heads", {"num_word_heads": 12}),
    "keys": Form("Pooling keys", {"pooling_axis": "keys"}),
    "random-init": Form("Attention from random weights", _RANDOM_INIT),
    "no-places": Form("No word places", {"word_places": False}),
    "no-attention": Form("Word places alone", {"num_word_heads": 0}),
    "authors": Form("The form of the authors' code", {**_WITH_ENCODER, "pooling_axis": "keys", "use_relu": True}),
    "high-rate": Form("New layers at a rate of 1e-3", training=_HIGH_RATE),
    "plain-high-rate": Form("Plain BERT, new layers at a rate of 1e-3", training=_PLAIN | _HIGH_RATE),
    "no-crf": Form("No CRF", _NO_CRF),
    "plain-no-crf": Form("Plain BERT, no CRF", _NO_CRF, _PLAIN),
    "plain-long": Form("10 epochs: plain BERT", training=_PLAIN | _LONG),
    "random-init-long": Form("10 epochs: attention from random weights", _RANDOM_INIT, _LONG),
    "with-encoder-long": Form("10 epochs: the paper's form with the encoder's term", _WITH_ENCODER, _LONG),
}
# For each corpus, how many seeds each form gets
Plan = dict[str, dict[str, int]]
_STUDY: Plan = {
    "weibo": dict.fromkeys(FORMS, 2) | dict.fromkeys(("plain", "default", "random", "6-heads", "keys"), 3),
    "resume": {"plain": 3, "default": 3},
    "cluener": {"plain": 1, "default": 1, "no-places": 1},
    "msra": {"plain": 1, "default": 1},
}
# BERT with a CRF as eznlp's documentation collects it, MMOCR's BERT on CLUENER, and Qiu Zhenyu's replication on MSRA
_PUBLISHED_F1 = {
    ("weibo", "plain"): "68.79",
    ("resume", "plain"): "95.68",
    ("cluener", "plain"): "78.94 without a CRF",
    ("msra", "plain"): "95.92, and 94.3 in the replication",
    ("msra", "default"): "95.1 in the replication",
}


def _random_words(text: str, source: str) -> Iterator[str]:
    chance, start = random.Random(source + text), 0
    while start < len(text):
        (length,) = chance.choices(list(_WORD_LENGTHS), list(_WORD_LENGTHS.values()))
        yield text[start : start + length]
        start += length


def _run(shop: Workshop, corpus: str, form: str, seed: int) -> Result:
    for name in _RANDOM_SOURCES:
        charword.register_segmenter(name, lambda text, name=name: list(_random_words(text, name)))
    options = {"config": dict(FORMS[form].config), "seed": seed, **FORMS[form].training}
    keep_model = seed == 1 and form in ("plain", "default")  # Each takes 400 MB.
    return train_and_predict(shop, charword.train_word_aligned, corpus, keep_model=keep_model, **options)


def _runs(plan: Plan, corpus: str, form: str) -> list[str]:
    return [f"{corpus}/{form}/{seed}" for seed in range(1, plan[corpus][form] + 1)]


def _dev_table(shop: Workshop, plan: Plan) -> Result:
    """For choosing between forms, which no test score may do."""
    rows = [
        [
            corpus,
            FORMS[form].title,
            seeds,
            mean_and_deviation([shop.result(run)["dev"] for run in _runs(plan, corpus, form)]),
        ]
        for corpus, forms in plan.items()
        for form, seeds in forms.items()
    ]
    return markdown(["Corpus", "Model", "Seeds", "Dev"], rows)


def final_table(shop: Workshop, plan: Plan) -> Result:
    rows, default_gains = [], []
    for corpus, forms in plan.items():
        runs = {form: _runs(plan, corpus, form) for form in forms}
        scored = {form: scores(shop, corpus, runs[form]) for form in forms}
        counts = {form: entity_counts(shop, corpus, runs[form]) for form in forms}
        _, plain_test = scored["plain"]
        for form, seeds in forms.items():
            dev, test = scored[form]
            gain, draws = fmean(test) - fmean(plain_test), bootstrap_gains(counts[form], counts["plain"])
            compared = ["", ""] if form == "plain" else [f"{gain:+.2f}", interval(draws)]
            figures = [*map(mean_and_deviation, (dev, test)), *compared, _PUBLISHED_F1.get((corpus, form), "")]
            rows.append([corpus, FORMS[form].title, seeds, *figures])
            default_gains += [(gain, draws)] * (form == "default")
    gain, draws = (np.mean(part, axis=0) for part in zip(*default_gains, strict=True))
    rows.append(["Mean", FORMS["default"].title, "", "", "", f"{gain:+.2f}", interval(draws), ""])
    header = ["Corpus", "Model", "Seeds", "Dev", "Test", "Gain on plain BERT", "Its 95% interval", "Published test"]
    return markdown(header, rows)


_RUN_STAGES = {
    run: Stage(partial(_run, corpus=corpus, form=form, seed=seed))
    for corpus, forms in _STUDY.items()
    for form in forms
    for seed, run in enumerate(_runs(_STUDY, corpus, form), 1)
}
STAGES = {
    **_RUN_STAGES,
    "word-aligned-dev-table": Stage(partial(_dev_table, plan=_STUDY), list(_RUN_STAGES)),
    "word-aligned-table": Stage(partial(final_table, plan=_STUDY), list(_RUN_STAGES)),
}
