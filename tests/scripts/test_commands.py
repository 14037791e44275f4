import json
import re
import subprocess
import sys

import numpy as np
import pytest
import toy
from safetensors.numpy import load_file

import charword

COMMAND = [sys.executable, "-m", "charword"]


def rows(output):
    return [json.loads(line) for line in output.split("\n")[:-1]]


def test_help_needs_no_torch():
    program = (
        "import sys; from charword.scripts.main import build_parser; build_parser(); assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_tag_formats(command, char_tagger, tmp_path):
    def tag(*arguments):
        status, output, _ = command("tag", "--model", char_tagger, *arguments)
        assert status == 0
        return output

    assert tag("Anna left  New York", "") == "[Anna](PER) left  [New York](LOC)\n\n"
    assert tag("in New York.", "--format", "conll") == "in\tO\nNew\tB-LOC\nYork\tI-LOC\n.\tO\n\n"
    (tmp_path / "text").write_bytes("in Oslo\r\n\r\nthe\u2028and".encode("utf-16"))
    first, *others = rows(tag("--input", tmp_path / "text", "--format", "jsonl"))
    assert list(first["entities"][0]) == ["entity_group", "score", "word", "start", "end"]
    assert others == [{"text": "", "entities": []}, {"text": "the\u2028and", "entities": []}]
    (tmp_path / "corpus").write_text("1 Anna\n2 left,and\n\n1 in\n2 Oslo\n")
    tagged = tag("--input", tmp_path / "corpus", "--input-format", "corpus", "--format", "conll")
    assert tagged == "Anna\tB-PER\nleft,and\tO\n\nin\tO\nOslo\tB-LOC\n\n"


def test_text_and_labels_stay_text_in_html(char_tagger, tmp_path):
    tagger = charword.load(char_tagger)
    tagger.model.config.id2label = {
        index: label.replace("LOC", "<script>") for index, label in tagger.model.config.id2label.items()
    }
    (tmp_path / "text").write_text("in Oslo and <script>x</script>")
    charword.tag_file(tagger, tmp_path / "text", tmp_path / "page", output_format="html")
    page = (tmp_path / "page").read_text()
    assert "<script" not in page and re.search("Oslo<small [^>]*>&NoBreak;&lt;script&gt;</small></mark> and ", page)


def test_bulk_tagging_passes_fields_through_and_resumes_from_any_byte(command, char_tagger, word_aligned, tmp_path):
    source, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    lines = [
        '{"id": 1, "body": "Zoë left Oslo", "entities": 7}',
        "{oops",
        "",
        '{"id": 3}',
        '{"id": 4, "body": "Anna \\ud800"}',
    ]
    source.write_text("\n".join(lines), "utf-8")
    arguments = ["tag", "--input", source, "--text-field", "body", "--output", output]
    status, _, errors = command(*arguments, "--model", char_tagger)
    whole = output.read_bytes()
    results = rows(whole.decode())
    assert (status, "Line 2 is not valid JSON" in errors) == (1, True)
    assert [(row.get("id"), row.get("line"), "error" in row) for row in results] == [
        (1, None, False),
        (None, 2, True),
        (None, 4, True),
        (4, None, False),
    ]
    assert (results[0]["input_entities"], len(results[0]["entities"])) == (7, 2)

    tagger = charword.load(char_tagger)
    for length in [*range(0, len(whole), 23), len(whole) - 1, len(whole)]:
        output.write_bytes(whole[:length])
        assert charword.tag_file(tagger, source, output, text_field="body") == 2
        assert output.read_bytes() == whole

    assert "another model" in command(*arguments, "--model", word_aligned)[2]
    output.write_text("my notes")
    assert command(*arguments, "--model", char_tagger)[0] == 2 and output.read_text() == "my notes"


def test_a_pipe_gets_answers_at_once_and_may_close_early(char_tagger):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "tag", "--model", char_tagger], bufsize=0, **pipes) as process:
        process.stdin.write(b"in Oslo\n")
        assert process.stdout.readline() == b"in [Oslo](LOC)\n"
        process.stdout.close()
        process.stdin.write(b"in Oslo\n")
        assert (process.wait(60), process.stderr.read()) == (141, b"")


def test_embed(command, lm, tmp_path):
    texts = ["Anna left.", "", " Oslo " * 1000]
    assert command("embed", *texts, "--model", lm, "--output", tmp_path / "vectors")[:2] == (0, "")
    saved, expected = load_file(tmp_path / "vectors"), [word for words in charword.load(lm)(texts) for word in words]
    assert saved["text_index"].tolist() == [0] * 3 + [2] * 1000
    assert saved["offsets"].tolist() == [[word["start"], word["end"]] for word in expected]
    np.testing.assert_allclose(saved["vectors"], [word["vector"] for word in expected], atol=1e-5)
    assert command("embed", "x", "--model", lm, "--output", tmp_path / "vectors")[0] == 2


def test_train_inspect_and_evaluate(command, encoder, files, tmp_path):
    (tmp_path / "words.txt").write_text("在北京 10 ns\n", "utf-8")
    quick = ["--max-steps", 2, "--seed", 1]
    for model, arguments in {
        "word-aligned": [
            "--base",
            encoder,
            "--train",
            files / "zh.train",
            "--segmenters",
            "icu",
            "--heads",
            2,
            "--no-crf",
            "--user-dictionary",
            tmp_path / "words.txt",
        ],
        "lm": ["--train", files / "en.txt", files / "zh.txt", "--hidden-size", 8],
        "tagger": ["--lm", tmp_path / "lm", "--train", files / "en.train", "--no-crf", "--character-features"],
    }.items():
        status, output, messages = command("train", model, *arguments, *quick, "--output", tmp_path / model)
        assert (status, output) == (0, "") and "held out" in messages
    tagger = charword.load(tmp_path / "word-aligned")
    assert (tagger.model.config.num_word_heads, tagger.model.config.use_crf) == (2, False)
    assert tagger.tokenizer.segment("在北京") == {"icu": [("在北京", 0, 3)]}

    summary = json.loads(command("inspect", files / "en.dev", "--format", "json")[1])
    scores = json.loads(
        command("evaluate", "--model", tmp_path / "tagger", "--data", files / "en.dev", "--format", "json")[1]
    )
    assert {label: row["support"] for label, row in scores["labels"].items()} == summary["entities"]
    assert "scheme: BIO" in command("inspect", files / "en.dev")[1]
    assert "perplexity" in command("evaluate", "--model", tmp_path / "lm", "--data", files / "en.txt")[1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["--train", "missing.txt"], "missing.txt: no such file"),
        (["--base", "./no/such/model"], "Cannot find the model"),
        (["--segmenters", "jeiba"], "Unknown segmenter 'jeiba'. Choose from news, jieba, icu"),
        (["--heads", "5"], "5 heads do not divide"),
        (["--max-stepz", "5"], "unrecognized arguments: --max-stepz"),
        (["--max-steps", "many"], "invalid int value"),
    ],
)
def test_a_mistake_gives_one_message_and_writes_nothing(changes, message, command, encoder, files, tmp_path):
    arguments = ["--base", encoder, "--train", files / "zh.train", "--output", tmp_path / "out"]
    status, output, errors = command("train", "word-aligned", *arguments, *changes)
    assert (status, output, errors.count("charword: error:")) == (2, "", 1)
    assert message in errors.splitlines()[-1] and not (tmp_path / "out").exists()


def test_evaluate_lists_the_surest_mistakes_first(command, char_tagger, tmp_path):
    corpus = [
        (["Anna", "Lund", "left", "New", "York"], ["B-PER", "O", "O", "B-PER", "I-PER"]),
        (["Anna", "left", "Oslo"], ["B-PER", "O", "B-LOC"]),
        (["the", "Oslo"], ["B-PER", "B-LOC"]),
    ]
    toy.write_columns(tmp_path / "test", corpus)
    errors = charword.evaluate(char_tagger, tmp_path / "test", errors=10)["errors"]
    assert {(each["row"], each["expected"], each["found"]) for each in errors} == {
        (0, "Anna (PER)", "Anna Lund (PER)"),
        (0, "New York (PER)", "New York (LOC)"),
        (2, "the (PER)", ""),
    }
    assert errors == sorted(errors, key=lambda each: -each["confidence"])
    output = command("evaluate", "--model", char_tagger, "--data", tmp_path / "test", "--errors", 2)[1]
    assert re.findall("expected  (.*)", output) == [each["expected"] for each in errors[:2]]


def test_evaluate_lists_wrong_classes_and_answers(classifier, answerer, tmp_path):
    first, second = toy.reviews(2, seed=1)
    other = next(label for label in charword.load(classifier).model.config.labels if label != first["label"])
    toy.write_records(tmp_path / "reviews", [{**first, "label": other}, second])
    (error,) = charword.evaluate(classifier, tmp_path / "reviews", errors=5)["errors"]
    assert (error["context"], error["expected"], error["found"]) == (first["text"], other, first["label"])

    question = next(toy.questions(1, seed=5))
    wrong = {**question, "id": "2", "answers": {"text": [question["context"]], "answer_start": [0]}}
    (error,) = charword.evaluate(answerer, toy.write_records(tmp_path / "qa", [question, wrong]), errors=5)["errors"]
    assert (error["row"], error["found"]) == (1, question["answers"]["text"][0])
