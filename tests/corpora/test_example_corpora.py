"""Corpora of texts with classes, and of questions."""

import csv
import io
import json

import datasets
import pytest

from charword import InputError, inspect_corpus, read_corpus

TEXTS = [
    '"很好"的酒店, 下次还来',
    '他说"太差了; 不想再去',
    '"房间很干净也很安静"',
    "NA and None of it",
    "服务一般般吧",
    "位置非常方便",
]
LABELS = ["1", "0", "1", "0", "0", "1"]
CONTEXT = "北京是首都。上海不是首都，北京才是。"


def save(tmp_path, content, name="corpus.tsv", encoding="utf-8"):
    (tmp_path / name).write_bytes(content.encode(encoding))
    return tmp_path / name


def spreadsheet(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def raw(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


ROWS = list(zip(LABELS, TEXTS, strict=True))
RECORDS = [{"id": row, "label": int(label), "text": text} for row, (label, text) in enumerate(ROWS)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("unquoted.tsv", raw([("label", "text_a"), *ROWS])),
        ("no-header.txt", raw(row[::-1] for row in ROWS)),
        ("numbered.tsv", raw((number, *row) for number, row in enumerate(ROWS))),
        ("joined.tsv", raw([("label", "text"), *ROWS[:2], ("\ufefflabel", "text"), (), *ROWS[2:]])),
        ("quoted.tsv", spreadsheet([("Label", "Review"), *ROWS], "\t")),
        ("excel.csv", "\ufeff" + spreadsheet([("label", "text"), *ROWS], ";")),
        ("pandas.csv", spreadsheet([("", "label", "text"), *((n, f"{y}.0", x) for n, (y, x) in enumerate(ROWS))])),
        ("titled.csv", "sep=;\nReviews, 2026\n\n" + spreadsheet([("label", "text"), *ROWS], ";")),
        ("commas.tsv", spreadsheet([("label", "text"), *ROWS])),
        ("no-header.csv", spreadsheet(ROWS)),
        ("lines.jsonl", "\n".join(map(json.dumps, RECORDS))),
        (
            "doccano.json",
            json.dumps([{"text": "未标注", "label": []}, *({"text": text, "label": [label]} for label, text in ROWS)]),
        ),
    ],
)
def test_every_form_gives_the_same_examples(tmp_path, name, content):
    corpus = read_corpus(save(tmp_path, content, name))
    assert corpus.remove_columns("document").to_dict() == {"text": TEXTS, "label": LABELS}
    assert read_corpus(corpus).to_dict() == corpus.to_dict()


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_quoted_text_may_hold_line_ends_and_tabs(tmp_path, delimiter):
    texts = [*TEXTS[:5], "第一行很好\n第二行\t也很好" + "好" * 200_000]
    content = spreadsheet([("label", "text"), *zip(LABELS, texts, strict=True)], delimiter)
    assert read_corpus(save(tmp_path, content, "corpus.csv"))["text"][:] == texts


@pytest.mark.parametrize("header", [[], [("sentence1", "sentence2", "gold_label")]])
def test_pairs(tmp_path, header):
    corpus = read_corpus(
        save(tmp_path, raw([*header, *zip(TEXTS, TEXTS[::-1], LABELS, strict=True)]), encoding="gb18030"),
        encoding="gb18030",
    )
    assert corpus.remove_columns("document").to_dict() == {"text": TEXTS, "text_pair": TEXTS[::-1], "label": LABELS}


def test_columns_and_names_can_be_chosen(tmp_path):
    file = save(tmp_path, raw((label, "ab"[row % 2], text) for row, (label, text) in enumerate(ROWS)))
    with pytest.raises(InputError, match="--label-column"):
        read_corpus(file)
    assert read_corpus(file, label_column=1, tag_names=("bad", "good"))["label"][:2] == ["good", "bad"]
    assert read_corpus(file, label_column=2, text_column=-1)[0] == {"text": TEXTS[0], "label": "a", "document": 0}


def test_a_slip_in_a_label_makes_no_class(tmp_path):
    summary = inspect_corpus(save(tmp_path, raw(zip(TEXTS, ["good", "good", "Good.", "a", "a", "A"], strict=True))))
    assert (summary["labels"], summary["problems"][0]["line"]) == ({"good": 3, "a": 2, "A": 1}, 3)


def test_a_second_text_is_never_left_out_unasked(tmp_path):
    file = save(tmp_path, raw([("query", "reply", "label"), *zip(TEXTS, TEXTS[::-1], "+-+-+-", strict=True)]))
    with pytest.raises(InputError, match="--pair-column reply"):
        read_corpus(file)
    assert read_corpus(file, pair_column="reply")["text_pair"][:] == TEXTS[::-1]
    assert "text_pair" not in read_corpus(file, text_column="query").column_names


def test_a_header_of_unknown_names_is_no_example(tmp_path):
    rows = [(row % 2, f"u_{row}", f"{TEXTS[row % 6]}{row}", f"{TEXTS[row % 5]}{row}") for row in range(40)]
    summary = inspect_corpus(save(tmp_path, raw([("Quality", "#1 ID", "#1 String", "#2 String"), *rows])))
    assert (summary["labels"], summary["pair_column"]) == ({"0": 20, "1": 20}, "#2 String")


def test_lists_of_tags_are_not_classes(tmp_path):
    rows = {"tokens": [[f"word{row}"] * 30 for row in range(9)], "ner_tags": [[row % 2] * 30 for row in range(9)]}
    datasets.Dataset.from_dict(rows).to_csv(tmp_path / "tags.csv")
    assert inspect_corpus(tmp_path / "tags.csv", tag_names=("O", "B-X"))["entities"] == {"X": 120}


def test_a_datasets_classes_are_read_by_name():
    dataset = datasets.Dataset.from_dict({"sentence": TEXTS[:3], "label": [1, -1, 0]})
    summary = inspect_corpus(dataset.cast_column("label", datasets.ClassLabel(names=["bad", "good"])))
    assert (summary["examples"], summary["labels"], len(summary["problems"])) == (2, {"good": 1, "bad": 1}, 1)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("1", "一个", "制表符"), "has 3 columns"),
        (("", "没有标签的一行"), "expected one label"),
        (("0.7", "分数不是类别"), "has the score 0.7"),
    ],
)
def test_a_broken_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"corpus.tsv, line 8: {cause}"):
        read_corpus(save(tmp_path, raw([("label", "text"), *ROWS, row])))


def squad(*answers):
    questions = [{"id": f"q{row}", "question": "首都?", "answers": each} for row, each in enumerate(answers)]
    return json.dumps(
        {"version": "1", "data": [{"title": "t", "paragraphs": [{"context": CONTEXT, "qas": questions}]}]}
    )


def test_answers_are_located_in_their_context(tmp_path):
    stated = [("北京", 0), ("北京", 13), ("北京", 11), ("北京", -1), ("上海", 99), (" 上海", 6), ("天津", 0)]
    file = save(tmp_path, squad(*([{"text": text, "answer_start": start}] for text, start in stated), []), "squad.json")
    starts = [answers["answer_start"] for answers in read_corpus(file)["answers"][:]]
    assert starts == [[0], [13], [13], [0], [6], [6], [-1], []]
    summary = inspect_corpus(file)
    assert [summary[name] for name in ("examples", "answers_moved", "answers_dropped", "unanswerable")] == [8, 4, 1, 1]


def test_every_form_gives_the_same_questions(tmp_path):
    expected = read_corpus(save(tmp_path, squad([{"text": "上海", "answer_start": 6}]), "squad.json"))
    expected.to_json(tmp_path / "flat.jsonl")
    expected.to_csv(tmp_path / "datasets.csv")
    cmrc = [{"context_text": CONTEXT, "qas": [{"query_id": "q0", "query_text": "首都?", "answers": ["上海"]}]}]
    table = raw([("id", "question", "context", "answer"), ("q0", "首都?", CONTEXT, "上海")])
    for data in (
        expected,
        tmp_path / "flat.jsonl",
        tmp_path / "datasets.csv",
        save(tmp_path, json.dumps(cmrc), "cmrc.json"),
        save(tmp_path, table),
    ):
        assert read_corpus(data).to_dict() == expected.to_dict()
    with pytest.raises(InputError, match="question q0 has no answers"):
        read_corpus(save(tmp_path, squad(None), "broken.json"))
