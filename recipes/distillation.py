"""The bundled taggers: a teacher labels the news, and a small model learns from that before the gold corpus."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import corpora
from datasets import concatenate_datasets
from runs import train_and_predict
from stages import Result, Stage, Workshop
from transformers import AutoModelForTokenClassification
from vectors import FILE, LABELLED

import charword

ENGLISH_TEACHER = "dslim/bert-base-NER"
CHINESE_TEACHER = "msra/plain/1"
# Longer lines are mostly several sentences run together, and would pad a whole batch.
_MAX_CHARACTERS = 400
_GOLD_COPIES = 3


def _english_teacher(shop: Workshop) -> Any:
    """The stock model in our classes, for their batching and their one tag for each word."""
    stock = AutoModelForTokenClassification.from_pretrained(ENGLISH_TEACHER)
    model = charword.BertWordAlignedForTokenClassification.from_encoder(
        ENGLISH_TEACHER, segmenters=[], use_crf=False, id2label=stock.config.id2label
    )
    model.head.classifier = stock.classifier
    for part in (model, charword.WordAlignedTokenizer.from_encoder(ENGLISH_TEACHER, segmenters=[], unit="word")):
        part.save_pretrained(shop.model(shop.stage))


def _label(shop: Workshop, teacher: str, text: str, split: Callable[[str], list[str]]) -> Result:
    lines = corpora.lines(str(shop.work / text / "news.txt"))
    sentences = [split(line) for line in lines if len(line) <= _MAX_CHARACTERS][: shop.max_steps]
    tags = charword.load(shop.model(teacher), precision="bf16").tag_words(sentences)
    with (shop.folder / LABELLED).open("w", encoding="utf-8") as file:
        for row in zip(sentences, tags, strict=True):
            print(json.dumps(dict(zip(("tokens", "tags"), row, strict=True)), ensure_ascii=False), file=file)
    return {"sentences": len(sentences), "tokens": sum(map(len, sentences))}


def _student(shop: Workshop, language: str, corpus: str, **options: Any) -> Result:
    """The LM learns too, since it holds most of the weights that can remember names."""
    labelled = charword.read_corpus(shop.work / f"labels-{language}" / LABELLED)
    return train_and_predict(
        shop,
        charword.train_tagger,
        corpus,
        lm=shop.model(f"lm-{language}"),
        train=concatenate_datasets([labelled, *[corpora.splits(shop, corpus).train] * _GOLD_COPIES]),
        config={"freeze_lm": False, "feature_dropout": 0.2, "input_dropout": 0.1, "output_dropout": 0.2},
        per_device_train_batch_size=384,
        learning_rate=2e-3,
        lm_learning_rate=1e-3,
        language=language,
        **options,
    )


def _english_student(shop: Workshop) -> Result:
    vectors = shop.work / "compact-vectors" / FILE
    return _student(shop, "en", "conll", word_vectors=vectors, case_noise=0.05, num_train_epochs=6)


def _finish(shop: Workshop, language: str, corpus: str, **options: Any) -> Result:
    return train_and_predict(
        shop,
        charword.train_tagger,
        corpus,
        base=shop.model(f"student-{language}"),
        config={"freeze_lm": True, "feature_dropout": 0.3, "input_dropout": 0.2, "output_dropout": 0.4},
        num_train_epochs=3,
        learning_rate=3e-4,
        language=language,
        **options,
    )


STAGES = {
    "teacher-en": Stage(_english_teacher),
    "labels-en": Stage(
        partial(_label, teacher="teacher-en", text="text-en", split=str.split), ["teacher-en", "text-en"]
    ),
    "labels-zh": Stage(
        partial(_label, teacher=CHINESE_TEACHER, text="text-zh", split=list), [CHINESE_TEACHER, "text-zh"]
    ),
    "student-en": Stage(_english_student, ["lm-en", "labels-en", "compact-vectors"]),
    "student-zh": Stage(partial(_student, language="zh", corpus="msra", num_train_epochs=6), ["lm-zh", "labels-zh"]),
    "tagger-en": Stage(partial(_finish, language="en", corpus="conll", case_noise=0.1), ["student-en"]),
    "tagger-zh": Stage(partial(_finish, language="zh", corpus="msra", per_device_train_batch_size=64), ["student-zh"]),
}
