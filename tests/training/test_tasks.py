import json

import pytest
import toy

import charword
from charword.training.tasks import Answering


def test_classes_through_the_commands(command, encoder, classifier, files, tmp_path):
    scores = json.loads(
        command("evaluate", "--model", classifier, "--data", files / "reviews.dev", "--format", "json")[1]
    )
    assert scores["accuracy"] > 0.9 and scores["support"] == 40 and list(scores["labels"]) == ["nobody", "someone"]
    seen = toy.write_records(tmp_path / "seen.jsonl", toy.reviews(40, seed=1)[:10])
    _, table, messages = command("evaluate", "--model", classifier, "--data", files / "reviews.dev", "--exclude", seen)
    assert "\naccuracy " in table and "10 of 40" in messages
    assert "examples: 40" in command("inspect", files / "reviews.dev")[1]
    assert "cannot do token-classification" in command("tag", "--model", classifier, "我")[2]

    pairs = [f"{review['text']}\t我今天在上海{row}\t{review['label']}\n" for row, review in enumerate(toy.reviews(60))]
    (tmp_path / "pairs.tsv").write_text("".join(pairs), "utf-8")
    (tmp_path / "words.txt").write_text("王芳\n上海\n", "utf-8")
    train = [
        "train",
        "word-aligned",
        "--base",
        encoder,
        "--train",
        tmp_path / "pairs.tsv",
        "--output",
        tmp_path / "pairs",
    ]
    assert "Only tagging has a CRF" in command(*train, "--crf")[2]
    status, _, messages = command(
        *train, "--task", "classification", "--max-steps", 2, "--segmenters", tmp_path / "words.txt"
    )
    assert status == 0 and "pairs from column 2" in messages and "dev accuracy" in messages
    assert "is for single texts" in command("evaluate", "--model", classifier, "--data", tmp_path / "pairs.tsv")[2]
    assert charword.load(tmp_path / "pairs").model.config.segmenters == ["words.txt"]
    status, _, error = command(
        "evaluate", "--model", classifier, "--data", toy.write_records(seen, [{"text": "我", "label": 0}])
    )
    assert status == 2 and "The model's classes are nobody, someone" in error


def test_answers_through_the_commands(command, answerer, files):
    evaluate = ["evaluate", "--model", answerer, "--data", files / "questions.dev"]
    scores = json.loads(command(*evaluate, "--format", "json")[1])
    assert 1 >= scores["f1"] >= scores["exact_match"] > 0.9
    assert command(*evaluate)[1].startswith("exact match")
    assert "answers moved: 0" in command("inspect", files / "questions.dev")[1]


def test_each_passage_learns_the_answer_that_it_holds(answerer, files):
    lost = {"question": "我在?", "context": "我今天", "answers": {"text": ["天津"], "answer_start": [0]}}
    corpus, pipeline = (
        charword.read_corpus(toy.write_records(files / "lost.jsonl", [lost, *toy.questions(30)])),
        charword.load(answerer),
    )
    passages = list(Answering().encode(corpus, pipeline.tokenizer))
    examples = Answering().labelled(passages, corpus, pipeline.model.config)
    answered = set()
    for passage, example in zip(passages[1:], examples, strict=True):
        context, (first, last) = passage.window.text, (int(example[f"{edge}_positions"]) for edge in ("start", "end"))
        held = context[passage.spans.min() : passage.spans.max()]
        expected = next((place for place in toy.CHINESE["LOC"] if place in held), "")
        units = passage.spans[(first <= passage.tokens) & (passage.tokens <= last)]
        assert (context[units.min() : units.max()] if first else "") == expected
        answered |= {context} if first else set()
    assert len(examples) > 30 and answered == set(corpus["context"][1:])


@pytest.mark.parametrize(
    ("prediction", "answers", "exact", "f1"),
    [
        ("《北京》", ["北京。"], 1, 1),
        ("北京大学", ["北京", "大学生"], 0, 2 / 3),
        ("The  Oslo fjord!", ["oslo fjord"], 1, 1),
        ("1998年", ["1999年"], 0, 0.5),
        ("型血", ["A型血"], 0, 0.8),
        ("", [], 1, 1),
        ("北京", [], 0, 0),
        ("", ["北京"], 0, 0),
    ],
)
def test_answers_are_scored_by_han_character_and_by_word(prediction, answers, exact, f1):
    scores = charword.AnswerMetric().compute(predictions=[prediction], references=[answers])
    assert scores == {"exact_match": exact, "f1": pytest.approx(f1), "support": 1}


def test_class_scores_equal_scikit_learns():
    from sklearn.metrics import accuracy_score, f1_score

    predictions, references = list("aabbcdaaab"), list("abbbceaacb")
    scores = charword.ClassMetric().compute(predictions=predictions, references=references)
    assert scores["accuracy"] == pytest.approx(accuracy_score(references, predictions))
    assert scores["macro_f1"] == pytest.approx(f1_score(references, predictions, average="macro"))
