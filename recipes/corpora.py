"""The corpora that the recipes read, from the data folder or from the sources named in its place."""

from collections.abc import Iterator
from typing import NamedTuple

from datasets import Dataset, concatenate_datasets
from stages import Workshop

import charword
from charword.corpora.lm_text import text_lines
from charword.corpora.splits import hold_out, without_rows_of


class Files(NamedTuple):
    folder: str
    train: str
    dev: str | None
    """Without one, a fixed tenth of train is held out."""
    test: str
    tag_column: str | None = None


class Splits(NamedTuple):
    train: Dataset
    dev: Dataset
    test: Dataset


_CONLL = Files("conll2003_en", "eng.train", "eng.testa", "eng.testb")
TAGGED = {
    "conll": _CONLL,
    "chunking": _CONLL._replace(tag_column="chunk"),
    "german": Files("conll2003_de", "train.txt", "dev.txt", "test.txt"),
    "pos": Files("ud_english_ewt", *(f"en_ewt-ud-{split}.conllu" for split in ("train", "dev", "test"))),
    "msra": Files("msra_ner", "msra_train_bio", None, "msra_test_bio"),
    "weibo": Files("weibo_ner", *(f"weiboNER_2nd_conll.{split}" for split in ("train", "dev", "test"))),
    "resume": Files("resume_ner", *(f"{split}.char.bmes" for split in ("train", "dev", "test"))),
    "nested": Files("ewt_nested", "train.conll", "dev.conll", "test.conll"),
    "worldwide": Files("worldwide_newswire", *["articles.tar.gz"] * 3),
    "cluener": Files("cluener2020", "train.json", None, "dev.json"),
}
OTHER = {
    "news-en": "lm_en_1bw_heldout",
    "news-zh": "lm_zh_xinwenlianbo",
    "strokes": "strokes_conway/codepoint-character-sequence.txt",
    "vectors": "en_core_web_lg",
}


def source(shop: Workshop, name: str) -> str:
    return shop.sources.get(name) or _file(shop, OTHER[name])


def splits(shop: Workshop, name: str) -> Splits:
    """No sentence of dev or test stands in train."""
    train, dev, test = published_splits(shop, name)
    return Splits(without_rows_of(train, concatenate_datasets([dev, test])), dev, test)


def published_splits(shop: Workshop, name: str) -> Splits:
    files = TAGGED[name]

    def read(file: str, split: str) -> Dataset:
        data = shop.sources.get(name) or _file(shop, f"{files.folder}/{file}")
        return charword.read_corpus(data, split=split, tag_column=files.tag_column)

    train, test = read(files.train, "train"), read(files.test, "test")
    train, dev = (train, read(files.dev, "validation")) if files.dev else hold_out(train)
    return Splits(train, dev, test)


def lines(location: str) -> Iterator[str]:
    return text_lines(location, charword.ReadOptions(), "train")


def _file(shop: Workshop, name: str) -> str:
    path = shop.data / name
    return str(path if path.exists() else f"{path}.gz")
