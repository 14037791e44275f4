"""What word-aligned attention is worth: a grid of forms and seeds, each against plain BERT with the same recipe."""

import random
from collections.abc import Iterator
from functools import partial
from typing import Any

from runs import train_and_predict
from stages import Result, Stage, Workshop

import charword

_RANDOM_SOURCES = ["random-1", "random-2", "random-3"]
# About the shares of words with one to four characters that the real segmenters find.
_WORD_LENGTHS = {1: 50, 2: 42, 3: 5, 4: 3}

_PLAIN = {"segmenters": []}
FORMS: dict[str, dict[str, Any]] = {
    "plain": _PLAIN,
    "plain-no-crf": {**_PLAIN, "config": {"use_crf": False}},
    "plain-slow": {**_PLAIN, "learning_rate": 2e-5},
    "plain-4-epochs": {**_PLAIN, "num_train_epochs": 4},
    "tanh": {"config": {"fusion": "with-encoder", "word_places": False}},
    "residual": {"config": {"fusion": "residual", "word_places": False}},
    "residual-places": {"config": {"fusion": "residual", "word_places": True}},
    "places": {"config": {"num_word_heads": 0, "word_places": True}},
    "default": {},
    "random": {"segmenters": _RANDOM_SOURCES},
    "jieba": {"segmenters": ["jieba"]},
    "6-heads": {"config": {"num_word_heads": 6}},
    "12-heads": {"config": {"num_word_heads": 12}},
    "keys": {"config": {"pooling_axis": "keys"}},
    "no-crf": {"config": {"use_crf": False}},
    "slow": {"learning_rate": 2e-5},
    "4-epochs": {"num_train_epochs": 4},
    "slow-head": {"head_learning_rate": 1e-4},
    "plain-slow-head": {**_PLAIN, "head_learning_rate": 1e-4},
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
        shop, charword.train_word_aligned, corpus, keep_model=corpus == "msra", seed=seed, **FORMS[form]
    )


STAGES = {
    f"{corpus}/{form}/{seed}": Stage(partial(_run, corpus=corpus, form=form, seed=seed))
    for corpus in ("weibo", "resume", "cluener", "msra")
    for form in FORMS
    for seed in (1, 2, 3)
}
