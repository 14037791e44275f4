"""The plain text, and the character LMs that are trained on it."""

import random
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from typing import Any

from stages import Result, Stage, Workshop

import charword
import corpora
from charword.tokenization.spelling import Speller

_DEV_SHARE = 0.01
_SENTENCE = re.compile(r"[^。！？；]+[。！？；]*[”’）]*")
_STEPS = {"per_device_train_batch_size": 384, "sequence_length": 128, "learning_rate": 6e-3, "weight_decay": 0.1}
_CHINESE = {"hidden_size": 768, "embedding_size": 128}


def _english_sentences(line: str) -> list[str]:
    """The benchmark splits "couldn 't", where CoNLL and our tokenizer split "could n't"."""
    return [line.replace("n 't", " n't")]


def _write_text(
    shop: Workshop, news: str, unit: str, sentences_of: Callable[[str], list[str]], tagged: Iterable[str]
) -> Result:
    """`news.txt` and `dev.txt` share the news, less any dev or test sentence of `tagged`. `gold.txt` is a train set."""
    speller = Speller(unit, normalize=True)
    main, *others = (corpora.splits(shop, name) for name in tagged)
    held = chain.from_iterable(split["tokens"][:] for splits in (main, *others) for split in (splits.dev, splits.test))
    banned = {speller.spell(" ".join(tokens)) for tokens in held}
    spelt = map(speller.spell, chain.from_iterable(map(sentences_of, corpora.lines(corpora.source(shop, news)))))
    sentences = [sentence for sentence in dict.fromkeys(spelt) if sentence and sentence not in banned]
    random.Random(0).shuffle(sentences)
    edge = max(int(len(sentences) * _DEV_SHARE), 1)
    gold = [speller.spell(" ".join(tokens)) for tokens in main.train["tokens"][:]]
    parts = {"dev": sentences[:edge], "news": sentences[edge:], "gold": gold}
    for name, part in parts.items():
        (shop.folder / f"{name}.txt").write_text("\n".join(part), encoding="utf-8")
    return {name: sum(map(len, part)) for name, part in parts.items()}


def _train(shop: Workshop, text: str, *, strokes: bool = False, **options: Any) -> Result:
    folder = shop.work / text
    mixed = [*corpora.lines(str(folder / "news.txt")), *corpora.lines(str(folder / "gold.txt"))]
    random.Random(0).shuffle(mixed)
    (shop.folder / "train.txt").write_text("\n".join(mixed), encoding="utf-8")
    options |= {"strokes": corpora.source(shop, "strokes")} if strokes else {}
    lm = shop.train(charword.train_lm, train=shop.folder / "train.txt", dev=folder / "dev.txt", **_STEPS | options)
    return charword.evaluate(lm, folder / "dev.txt")


def _german(shop: Workshop) -> Result:
    """The data has no plain German, so the English LM goes on with the text of the German train set."""
    train, dev, _ = corpora.splits(shop, "german")
    for name, split in (("train", train), ("dev", dev)):
        (shop.folder / f"{name}.txt").write_text("\n".join(map(" ".join, split["tokens"][:])), encoding="utf-8")
    texts = {"train": shop.folder / "train.txt", "dev": shop.folder / "dev.txt"}
    schedule = {"learning_rate": 2e-3}
    return charword.evaluate(shop.train(charword.train_lm, base=shop.model("lm-en"), **texts, **schedule), texts["dev"])


STAGES = {
    "text-en": Stage(lambda shop: _write_text(shop, "news-en", "word", _english_sentences, ["conll", "pos"])),
    "text-zh": Stage(
        lambda shop: _write_text(shop, "news-zh", "character", _SENTENCE.findall, ["msra", "resume", "weibo"])
    ),
    "lm-en": Stage(
        partial(
            _train,
            text="text-en",
            config={"hidden_size": 768, "lm_dropout": 0.05},
            case_noise=0.02,
            num_train_epochs=8,
            language="en",
        ),
        ["text-en"],
    ),
    "lm-zh": Stage(
        partial(
            _train,
            text="text-zh",
            config={**_CHINESE, "lm_dropout": 0.2},
            per_device_train_batch_size=256,
            sequence_length=64,
            num_train_epochs=6,
        ),
        ["text-zh"],
    ),
    "lm-strokes": Stage(
        partial(_train, text="text-zh", strokes=True, config=_CHINESE, num_train_epochs=2), ["text-zh"]
    ),
    "lm-de": Stage(_german, ["lm-en"]),
}
