"""The bundled taggers: a teacher labels the news, and a small model learns from that and the gold corpus."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from datasets import Dataset, concatenate_datasets
from name_swaps import with_other_names
from runs import main_score, train_and_predict
from stages import Result, Stage, Workshop
from transformers import AutoModelForTokenClassification
from vectors import FILE, LABELLED

import charword
import corpora

ENGLISH_TEACHER = "dslim/bert-base-NER"
CHINESE_TEACHER = "msra/plain/1"
# Longer lines are mostly several sentences run together, and would pad a whole batch.
_MAX_CHARACTERS = 400
_GOLD_COPIES = 3
_CLASS_VECTOR_SIZE = 64


def _english_teacher(shop: Workshop) -> None:
    """The stock model in our classes, for their batching and their one tag for each word."""
    stock = AutoModelForTokenClassification.from_pretrained(ENGLISH_TEACHER)
    model = charword.BertWordAlignedForTokenClassification.from_encoder(
        ENGLISH_TEACHER, segmenters=[], use_crf=False, id2label=stock.config.id2label
    )
    model.head.classifier = stock.classifier
    shop.save(model, charword.WordAlignedTokenizer.from_encoder(ENGLISH_TEACHER, segmenters=[], unit="word"))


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


def _add_word_classes(shop: Workshop) -> None:
    """The student with one more feature, whose weights of 0 leave its results as they are."""
    student = charword.load(shop.model("student-zh"), device="cpu")
    config, weights = student.model.config, student.model.state_dict()
    tokenizer = student.tokenizer.extended(word_classes=True)
    config.update({"word_vocab_size": len(tokenizer.speller.words) + 1, "word_vector_size": _CLASS_VECTOR_SIZE})
    torch.manual_seed(0)
    model = charword.CharLMForTokenClassification(config)
    weights["word_vectors.weight"] = 2 * model.word_vectors.weight.detach()
    weights["projection.weight"] = torch.nn.functional.pad(weights["projection.weight"], (0, _CLASS_VECTOR_SIZE))
    model.load_state_dict(weights)
    shop.save(model, tokenizer)


def _swap_names(shop: Workshop) -> Result:
    """The student knows its training sentences by heart, so only changed ones can teach it to use the word classes."""
    gold = corpora.splits(shop, "msra").train
    swapped = charword.read_corpus(Dataset.from_list(with_other_names(gold, copies=2)))
    return train_and_predict(
        shop,
        charword.train_tagger,
        "msra",
        base=shop.model("classes-zh"),
        train=concatenate_datasets([swapped, gold.select(range(0, len(gold), 2))]),
        config={"freeze_lm": True, "feature_dropout": 0.3, "input_dropout": 0.2, "output_dropout": 0.4},
        num_train_epochs=1,
        per_device_train_batch_size=48,
        learning_rate=1e-3,
    )


def _finish_chinese(shop: Workshop) -> Result:
    """The mean of the weights before and after the swaps keeps the precision of one and the recall of the other."""
    before, after = (charword.load(shop.model(stage)) for stage in ("classes-zh", "swaps-zh"))
    first, second = before.model.state_dict(), after.model.state_dict()
    after.model.load_state_dict({name: (first[name] + second[name]) / 2 for name in first})
    shop.save(after.model, after.tokenizer)
    return {"dev": main_score(charword.evaluate(after, corpora.splits(shop, "msra").dev))}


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
    "classes-zh": Stage(_add_word_classes, ["student-zh"]),
    "swaps-zh": Stage(_swap_names, ["classes-zh"]),
    "tagger-zh": Stage(_finish_chinese, ["swaps-zh"]),
}
