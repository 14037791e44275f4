"""A student learns what its teacher finds, and no answer of the teacher is lost or asked for twice."""

import logging
import re
from collections import Counter

import pytest
import safetensors.torch
import torch
import toy
from hypothesis import given
from hypothesis import strategies as st
from onnx_runtime import needs_onnx
from other_process import without_charword

import charword
from charword.configuration.documents import Document, Span
from charword.training.distilling.augmentation import SHARES, augmented

QUICK = {"bf16": False, "disable_tqdm": True}
NAMES = {name: kind for kind in ("PER", "LOC") for name in toy.ENGLISH[kind]}
PATTERN = re.compile("|".join(map(re.escape, sorted(NAMES, key=len, reverse=True))))


class Rules:
    """A teacher that counts what it is asked, and can be made to fail."""

    def __init__(self, fault=None):
        self.asked, self.fault = Counter(), fault

    def __call__(self, texts):
        if self.fault and self.asked.total() > 100:
            return self.fault(texts)
        self.asked.update(texts)
        return [[(*found.span(), NAMES[found[0]]) for found in PATTERN.finditer(text)] for text in texts]


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("assets")
        patch.setattr("charword.training.distilling.teacher.cached_assets_path", lambda *_: folder)
        yield


@pytest.fixture(scope="module")
def options(files, char_tagger):
    return {"text": files / "en.txt", "student": "fast", "base": char_tagger, "augment": ["lists"], **QUICK}


@pytest.fixture(scope="module")
def fast(options, files):
    charword.distil(teacher=Rules(), **options, num_train_epochs=3, output=files / "fast")
    return files / "fast"


def test_a_function_teaches_a_fast_student_which_travels(fast, files, hub, tmp_path):
    assert charword.evaluate(fast, files / "en.dev")["f1"] > 0.97
    assert "distilled from Rules, so its training labels are a model's" in (fast / "README.md").read_text()
    tagger, texts = charword.load(fast), ["Zoë", "Anna Lund visited New York and the U.S. today"]
    assert toy.rounded(tagger(texts)) == toy.rounded([tagger(text) for text in texts])
    [remote] = without_charword(hub, tmp_path / "home", [("use_task", "ner", fast, texts[1])], HF_HUB_OFFLINE="1")
    assert toy.found(remote["result"]) == [("PER", 0, 9), ("LOC", 18, 26), ("LOC", 35, 39)]


@needs_onnx
def test_a_fast_student_is_exported(fast, tmp_path):
    assert toy.found(charword.export_onnx(fast, tmp_path)("Anna left Oslo")) == [("PER", 0, 4), ("LOC", 10, 14)]


def test_the_command_distils_a_model_and_ends_with_a_table(char_tagger, files, command, tmp_path):
    flags = ["--teacher", char_tagger, "--base", char_tagger, "--text", files / "en.txt", "--dev", files / "en.dev"]
    status, _, messages = command("distil", *flags, "--max-steps", 30, "--max-minutes", 5, "--output", tmp_path)
    header, teacher, student = (line.split() for line in messages.splitlines()[-3:])
    assert (status, header, teacher[0], student[0]) == (
        0,
        ["F1", "agreement", "characters/s", "MB"],
        "teacher",
        "student",
    )
    assert float(student[1]) == pytest.approx(100 * charword.evaluate(tmp_path, files / "en.dev")["raw_f1"], abs=1)
    assert float(student[1]) > 90


def test_an_encoder_student_has_the_teachers_lowest_layers(word_aligned_crf, files, tmp_path):
    teacher = charword.load(word_aligned_crf, device="cpu")
    teacher.model.config.encoder_config.num_hidden_layers = 2
    deep = type(teacher.model)(teacher.model.config)
    deep.load_state_dict(teacher.model.state_dict(), strict=False)
    data = {"text": files / "zh.txt", "train": files / "zh.train", "dev": files / "zh.dev"}
    options = {"student": "encoder", "layers": 1, "max_steps": 20, **data, **QUICK}
    student = charword.distil(teacher=charword.load(deep, teacher.tokenizer), **options, output=tmp_path)
    assert (student.model.config.encoder_config.num_hidden_layers, len(deep.base_model.encoder.encoder.layer)) == (1, 2)
    assert charword.evaluate(student, files / "zh.dev")["f1"] > 0.9


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda texts: 1 / 0, "failed on the texts from .*ZeroDivisionError"),
        (lambda texts: [], "gave 0 results"),
        (lambda texts: [[(0, 9999, "PER")]] * len(texts), r"the teacher gave \[\(0, 9999"),
        (lambda texts: [[{"start": 0, "end": 1}]] * len(texts), "and a label"),
        (lambda texts: [None] * len(texts), "the teacher gave None"),
    ],
)
def test_a_failing_teacher_is_named_and_loses_no_answers(fault, message, options, tmp_path):
    teacher = Rules(fault)
    with pytest.raises(ValueError, match=message):
        charword.distil(teacher=teacher, **options, output=tmp_path)
    before, teacher.fault = teacher.asked.total(), None
    charword.distil(teacher=teacher, **options, max_steps=1, output=tmp_path)
    assert 100 < before < teacher.asked.total() and set(teacher.asked.values()) == {1}


def test_a_killed_run_resumes_to_the_same_student(options, tmp_path, monkeypatch):
    save, run = (
        torch.save,
        {**options, "augment": ["names", "typos"], "max_steps": 10, "save_steps": 5, "use_cpu": True},
    )
    run["load_best_model_at_end"] = False

    def killed(content, path, *args, **kwargs):
        if "checkpoint-10" in str(path):
            raise KeyboardInterrupt
        save(content, path, *args, **kwargs)

    charword.distil(teacher=Rules(), **run, output=tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(torch, "save", killed)
        charword.distil(teacher=Rules(), **run, output=tmp_path / "broken")
    charword.distil(teacher=(again := Rules()), **run, output=tmp_path / "broken")
    whole, resumed = (
        safetensors.torch.load_file(tmp_path / name / "model.safetensors") for name in ("whole", "broken")
    )
    torch.testing.assert_close(resumed, whole, atol=0, rtol=0)
    assert not again.asked


def test_the_teacher_stops_at_half_of_the_time(options, tmp_path, monkeypatch, caplog):
    clock = iter(range(0, 10**6, 100))  # Each call of the teacher takes 100 seconds.
    monkeypatch.setattr("charword.training.distilling.teacher.time", type("Clock", (), {"monotonic": clock.__next__}))
    monkeypatch.setattr(logging.getLogger("charword"), "propagate", True)
    with caplog.at_level(logging.INFO, "charword"):
        charword.distil(teacher=(teacher := Rules()), **options, max_minutes=9, max_steps=1, output=tmp_path)
    done, total = map(int, re.search(r"labelled (\d+) of (\d+)", caplog.text).groups())
    assert done < total / 2 and 2 * 2000 < sum(map(len, teacher.asked)) < 3.2 * 2000


@given(st.integers(0, 99), st.sampled_from(list(SHARES)))
def test_a_changed_copy_keeps_each_name_under_its_type(seed, kind):
    def plain(words):
        return [word.lower()[0] + "." * (kind == "typos" or len(word)) for word in words]

    town = Document(["in", "Oslo", "University"], [Span(1, 3, "ORG"), Span(1, 2, "LOC")])
    sentences = [town, Document(["Anna", "Lund", "likes", "Bergen"], [Span(0, 2, "PER"), Span(3, 4, "LOC")])] * 20
    known = [(plain(each.text[a:b]), label) for each in sentences for a, b, label in each.spans]
    for words, spans, _ in augmented(sentences, [kind], seed, is_chinese=False):
        assert spans and all((plain(words[a:b]), label) in known for a, b, label in spans)
        assert any(span.label == "ORG" for span in spans) <= (len(spans) > 1)


def test_traditional_copies_keep_their_spans():
    sentences = [Document(list("我在北京大学读书"), [Span(2, 6, "ORG")])] * 4
    assert list(augmented(sentences, ["traditional"], 0, is_chinese=True)) == [
        Document(list("我在北京大學讀書"), [Span(2, 6, "ORG")])
    ]


def test_keep_types_adds_a_type_that_a_corpus_marks_alone(char_tagger, files, tmp_path):
    days = [(words, ["B-DAY" if word == "today" else "O" for word in words]) for words, _ in toy.english(150, 5)]
    options = {"base": char_tagger, "train": toy.write_columns(tmp_path / "days", days), "learning_rate": 1e-2, **QUICK}
    text = "Anna Lund left Oslo today"
    kept = charword.train_tagger(**options, keep_types=True, output=tmp_path / "kept")
    assert [entity["entity_group"] for entity in kept(text)] == ["PER", "LOC", "DAY"]
    assert "labelled by its base" in (tmp_path / "kept/README.md").read_text()
    assert [entity["entity_group"] for entity in charword.train_tagger(**options, output=tmp_path / "new")(text)] == [
        "DAY"
    ]


def test_a_taggers_lm_goes_on_learning(char_tagger, lm, files, tmp_path):
    continued = charword.train_lm(base=char_tagger, train=files / "en.txt", max_steps=2, output=tmp_path, **QUICK)
    before, after = (charword.evaluate(model, files / "en.txt")["perplexity"] for model in (lm, continued))
    assert after < 1.1 * before
