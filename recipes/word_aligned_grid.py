"""What word-aligned attention is worth: a grid of forms and seeds, each against plain BERT with the same recipe."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from runs import train_and_predict
from stages import Result, Stage, Workshop
from tables import bootstrap_gains, entity_counts, interval, markdown, mean_and_deviation, scores

import charword

_RANDOM_SOURCES = ["random-1", "random-2", "random-3"]
# About the shares of words with one to four characters that the real segmenters find.
_WORD_LENGTHS = {1: 50, 2: 42, 3: 5, 4: 3}

_PLAIN = {"segmenters": []}
_PLACES = {"word_places": True}
FORMS: dict[str, tuple[str, dict[str, Any]]] = {
    "plain": ("Plain BERT", _PLAIN),
    "default": ("Word-aligned attention, the default", {}),
    "random": ("The default with random word boundaries", {"segmenters": _RANDOM_SOURCES}),
    "jieba": ("One segmenter", {"segmenters": ["jieba"]}),
    "6-heads": ("6 heads", {"config": {"num_word_heads": 6}}),
    "12-heads": ("12 heads", {"config": {"num_word_heads": 12}}),
    "keys": ("Pooling keys", {"config": {"pooling_axis": "keys"}}),
    "no-crf": ("No CRF", {"config": {"use_crf": False}}),
    "plain-no-crf": ("Plain BERT, no CRF", {**_PLAIN, "config": {"use_crf": False}}),
    "slow": ("Half the encoder's learning rate", {"learning_rate": 2e-5}),
    "plain-slow": ("Plain BERT, half the learning rate", {**_PLAIN, "learning_rate": 2e-5}),
    "residual": ("Residual fusion", {"config": {"fusion": "residual"}}),
    "residual-places": ("Residual fusion and word places", {"config": {"fusion": "residual", **_PLACES}}),
    "places": ("Word places without attention", {"config": {"num_word_heads": 0, **_PLACES}}),
}
# For each corpus, how many seeds each form gets
Plan = dict[str, dict[str, int]]
_TRIAL: Plan = {"weibo": {"plain": 2, "default": 2, "residual-places": 2}}
_STUDY: Plan = {
    "weibo": dict.fromkeys(FORMS, 2) | {"plain": 3, "default": 3, "random": 3},
    "resume": {"plain": 3, "default": 3},
    "cluener": {"plain": 1, "default": 1},
    "msra": {"plain": 1, "default": 1},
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
    return train_and_predict(
        shop, charword.train_word_aligned, corpus, keep_model=corpus == "msra", seed=seed, **FORMS[form][1]
    )


def _runs(plan: Plan, corpus: str, form: str) -> list[str]:
    return [f"{corpus}/{form}/{seed}" for seed in range(1, plan[corpus][form] + 1)]


def _dev_table(shop: Workshop, plan: Plan) -> Result:
    """For choosing between forms, which no test score may do."""
    rows = [
        [
            corpus,
            FORMS[form][0],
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
        plain = entity_counts(shop, corpus, _runs(plan, corpus, "plain"))
        _, plain_test = scores(shop, corpus, _runs(plan, corpus, "plain"))
        for form, seeds in forms.items():
            dev, test = scores(shop, corpus, runs := _runs(plan, corpus, form))
            gain, draws = fmean(test) - fmean(plain_test), bootstrap_gains(entity_counts(shop, corpus, runs), plain)
            compared = ["", ""] if form == "plain" else [f"{gain:+.2f}", interval(draws)]
            rows.append([corpus, FORMS[form][0], seeds, *map(mean_and_deviation, (dev, test)), *compared])
            default_gains += [(gain, draws)] * (form == "default")
    gain, draws = (np.mean(part, axis=0) for part in zip(*default_gains, strict=True))
    rows.append(["Mean", FORMS["default"][0], "", "", "", f"{gain:+.2f}", interval(draws)])
    return markdown(["Corpus", "Model", "Seeds", "Dev", "Test", "Gain on plain BERT", "Its 95% interval"], rows)


def _table_stage(table: Callable[[Workshop, Plan], Result], plan: Plan) -> Stage:
    return Stage(
        partial(table, plan=plan),
        [run for corpus in plan for form in plan[corpus] for run in _runs(plan, corpus, form)],
    )


STAGES = {
    **{
        run: Stage(partial(_run, corpus=corpus, form=form, seed=seed))
        for corpus, forms in _STUDY.items()
        for form in forms
        for seed, run in enumerate(_runs(_STUDY, corpus, form), 1)
    },
    "word-aligned-trial": _table_stage(_dev_table, _TRIAL),
    "word-aligned-dev-table": _table_stage(_dev_table, {"weibo": _STUDY["weibo"]}),
    "word-aligned-table": _table_stage(final_table, _STUDY),
}
