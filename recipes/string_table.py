"""The table of Akbik et al. (2018) at our scale, and characters against strokes."""

from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import torch
from runs import main_score, train_and_predict
from stages import Result, Stage, Workshop
from tables import markdown, mean_and_deviation, scores
from typos import TYPO_RATES, with_typos
from vectors import FILE

import charword
import corpora

SEEDS = (1, 2, 3)
_CHAR = {"config": {"character_features": "bilstm"}}
_WORD = {"vectors": True}
# Each row's title, options and published test score
ENGLISH: dict[str, tuple[str, dict[str, Any], str]] = {
    "static": ("Static vectors alone", {**_WORD, "string_embeddings": False}, ""),
    "string": ("String embeddings alone", {}, "91.97"),
    "word": ("+word", _WORD, "93.07"),
    "char": ("+char", _CHAR, "91.92"),
    "word-char": ("+word +char", {**_WORD, **_CHAR}, "93.09"),
    "distilled": (
        "+word, on the LM inside the distilled `en`",
        {**_WORD, "lm": "student-en", "case_noise": 0.1, "num_train_epochs": 5},
        "",
    ),
}
_SHORT = {"lm": "lm-en", "num_train_epochs": 6}
OTHERS: dict[str, tuple[str, dict[str, Any], str]] = {
    "german/string": ("CoNLL-03 German", {**_SHORT, "lm": "lm-de"}, "85.78"),
    "chunking/string": ("Chunking, CoNLL-03", _SHORT, "96.68"),
    "pos/string": ("Parts of speech, UD English EWT", _SHORT, "97.73"),
    "resume/characters": ("Resume, characters", {"lm": "lm-zh"}, ""),
    "resume/strokes": ("Resume, strokes", {"lm": "lm-strokes"}, ""),
    "weibo/characters": ("Weibo, characters", {"lm": "lm-zh"}, ""),
    "weibo/strokes": ("Weibo, strokes", {"lm": "lm-strokes"}, ""),
}
_SENSES = ["Washington curbed its support for the plan .", "The ball was caught by Washington in the first innings ."]
_TYPO_ROWS = ("static", "string", "word")
_NEIGHBOURS = 6


def _run(shop: Workshop, corpus: str, lm: str, *, vectors: bool = False, **options: Any) -> Result:
    options |= {"word_vectors": shop.work / "vectors" / FILE} if vectors else {}
    return train_and_predict(shop, charword.train_tagger, corpus, lm=shop.model(lm), **options)


def _stage(name: str, options: dict[str, Any], seed: int = 1) -> Stage:
    options = {"corpus": name.partition("/")[0], "lm": "lm-en", "seed": seed, **options}
    return Stage(partial(_run, **options), [options["lm"], *["vectors"] * ("vectors" in options)])


def _seeds(row: str) -> list[str]:
    return [f"conll/{row}/{seed}" for seed in SEEDS]


def _english_table(shop: Workshop) -> Result:
    rows = [
        [title, *map(mean_and_deviation, scores(shop, "conll", _seeds(row))), published]
        for row, (title, _, published) in ENGLISH.items()
    ]
    return markdown(["Features", "Dev", "Test", "Published test"], rows)


def _other_table(shop: Workshop) -> Result:
    rows = [
        [title, *map(mean_and_deviation, scores(shop, stage.partition("/")[0], [stage])), published]
        for stage, (title, _, published) in OTHERS.items()
    ]
    return markdown(["Task", "Dev", "Test", "Published test"], rows)


def _typo_table(shop: Workshop) -> Result:
    test = corpora.splits(shop, "conll").test

    def row(name: str) -> list[str]:
        tagger = charword.load(shop.model(_seeds(name)[0]))
        guesses = (list(tagger.tag_words(with_typos(test["tokens"][:], rate))) for rate in TYPO_RATES)
        results = (charword.EntityMetric().compute(predictions=tags, references=test["tags"][:]) for tags in guesses)
        return [ENGLISH[name][0], *(f"{main_score(result):.2f}" for result in results)]

    return markdown(["Words with a typo", *(f"{rate:.0%}" for rate in TYPO_RATES)], map(row, _TYPO_ROWS))


def _vectors_of(words: list[dict[str, Any]]) -> torch.Tensor:
    return torch.from_numpy(np.stack([word["vector"] for word in words]))


def _neighbour_table(shop: Workshop) -> Result:
    """The words of CoNLL-03's train set that are nearest by cosine, other than Washington itself."""
    embedder, sentences = charword.load(shop.model("lm-en")), corpora.splits(shop, "conll").train["tokens"][:]
    words = list(chain.from_iterable(sentences))
    vectors = torch.cat([_vectors_of(row) for row in embedder(sentences, is_split_into_words=True)])
    rows = []
    for sense in _SENSES:
        query = _vectors_of(embedder(sense))[sense.split().index("Washington")]
        order = torch.cosine_similarity(vectors, query[None]).argsort(descending=True)
        nearest = [word for word in dict.fromkeys(words[index] for index in order.tolist()) if word != "Washington"]
        rows.append([sense, ", ".join(nearest[:_NEIGHBOURS])])
    return markdown(["Sentence", "Nearest to its Washington"], rows)


STAGES = {
    **{
        stage: _stage(stage, options, seed)
        for row, (_, options, _) in ENGLISH.items()
        for stage, seed in zip(_seeds(row), SEEDS, strict=True)
    },
    **{stage: _stage(stage, options) for stage, (_, options, _) in OTHERS.items()},
    "english-table": Stage(_english_table, [stage for row in ENGLISH for stage in _seeds(row)]),
    "other-table": Stage(_other_table, OTHERS),
    "typo-table": Stage(_typo_table, [_seeds(row)[0] for row in _TYPO_ROWS]),
    "neighbour-table": Stage(_neighbour_table, ["lm-en"]),
}
