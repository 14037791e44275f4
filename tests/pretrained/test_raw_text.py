"""The default tagger on text as people write it."""

import html
import json
import logging
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from awkward_text import AWKWARD_TEXTS, assert_indexes
from hypothesis import given, settings

import charword
from charword.inference import loading
from charword.inference.by_script import models_for
from charword.serving.page import build_page

MIXED = "Helen Carter lives in Dublin. 李建国在南京工作。"


@pytest.fixture(scope="module")
def tagger():
    return charword.load()


def words(entities):
    return [entity["word"] for entity in entities]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Stops:\nLisbon\nDublin\nWarsaw", ["Lisbon", "Dublin", "Warsaw"]),
        ("Thanks,\r\nHelen Carter\r\nDavid Brown\r\nToronto", ["Helen Carter", "David Brown", "Toronto"]),
        ("Helen Carter\tDavid Brown\tLisbon\tDublin", ["Helen Carter", "David Brown", "Lisbon", "Dublin"]),
        ("|Helen Carter|David Brown|\n|---|---|", ["Helen Carter", "David Brown"]),
        ("- Helen Carter\n- David Brown\n\n1. Spain\n2. Italy", ["Helen Carter", "David Brown", "Spain", "Italy"]),
        ("李建国\n王小明\n陈志强", ["李建国", "王小明", "陈志强"]),
        ("李建国\u3000王小明\u3000陈志强", ["李建国", "王小明", "陈志强"]),
        (
            "The prize, which is given every other year, went to Helen\r\n"
            "Carter, who has spent most of her working life in South\r\nAfrica.",
            ["Helen\r\nCarter", "South\r\nAfrica"],
        ),
        ("今天上午，二十多名教师参观了清华\n大学，随后又一起乘坐火车前往哈尔\n滨。", ["清华\n大学", "哈尔\n滨"]),
        ("We met **Helen Carter**🎉 in _Dublin_.", ["Helen Carter", "Dublin"]),
        ("Helen Carter² left Nokia® for Dublin[4].", ["Helen Carter", "Nokia", "Dublin"]),
        ("欢迎👏李建国👏来到**南京**！", ["李建国", "南京"]),
        ("<ul><li>Helen Carter</li><li>David Brown</li></ul>", ["Helen Carter", "David Brown"]),
        ("We wrote to Helen.Carter@example.org and read www.example.org/Dublin/News in Lisbon.", ["Lisbon"]),
        (MIXED, ["Helen Carter", "Dublin", "李建国", "南京"]),
        ("Helen Carter thanked 李建国 in Dublin.", ["Helen Carter", "李建国", "Dublin"]),
        ("Helen Carter下个月去南京。", ["Helen Carter", "南京"]),
        ("IBM公司在南京设有办事处。", ["IBM公司", "南京"]),
        ("He wrote Спасибо to Helen Carter.", ["Helen Carter"]),
    ],
)
def test_names_are_found_whole_and_alone(tagger, text, names):
    assert words(tagger(text)) == names


@given(AWKWARD_TEXTS)
@settings(max_examples=40)
def test_offsets_index_the_original_text(tagger, text):
    assert_indexes(text, tagger(text))
    assert_indexes(text, tagger(text, aggregation_strategy="none", ignore_labels=[]))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Xi Jinping (习近平) visited Paris on Monday", ["en", "zh"]),
        ("苹果公司的Tim Cook访问北京", ["en", "zh"]),
        (["北", "京", "2", "0", "0", "8"], ["zh"]),
        ("Zoë and the α-helix", ["en"]),
        ("12:30 …", ["en"]),
        ("Привет из Москвы", []),
        ("明日は大阪に行きます。", []),
        ("서울 and Dublin", ["en"]),
    ],
)
def test_the_scripts_choose_the_models(text, names):
    assert models_for(text) == names


def test_rows_name_their_models_and_an_unknown_script_gets_one_warning(command):
    status, output, messages = command("tag", "Привет из Москвы", MIXED, "مرحبا بالعالم", "--format", "jsonl")
    rows = [(row["charword_model"], len(row["entities"])) for row in map(json.loads, output.splitlines())]
    assert (status, rows) == (0, [(None, 0), ("en+zh", 4), (None, 0)])
    assert messages.count("No bundled model knows") == 1


def test_python_warns_once_for_each_tagger(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("charword.inference.by_script"), "handlers", [caplog.handler])
    monkeypatch.setattr(logging.getLogger("charword.inference.by_script"), "propagate", False)
    tagger = charword.load()
    assert [tagger("Привет из Москвы"), tagger("Καλημέρα")] == [[], []]
    assert caplog.messages == ["No bundled model knows the Cyrillic script, so such text is left untagged."]


def test_first_calls_from_several_threads_load_each_model_once(tagger, monkeypatch):
    expected, loaded, load, together = tagger(MIXED), [], loading.load_pretrained, threading.Barrier(6)

    def load_slowly(folder):
        loaded.append(folder.name)
        time.sleep(0.1)
        return load(folder)

    def call(_):
        together.wait()
        return fresh(MIXED)

    monkeypatch.setattr(loading, "load_pretrained", load_slowly)
    fresh = charword.load()
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(call, range(6))) == [expected] * 6
    assert loaded == ["en", "zh"]


def test_awkward_texts_give_their_entities_in_every_interface(real_data, tagger, command):
    source = real_data.parent / "inputs/texts.jsonl"
    rows = list(map(json.loads, source.read_bytes().splitlines()))
    texts = [row["text"] for row in rows]
    (respond,) = (each.fn for each in build_page(tagger, "title", [["text"]]).fns.values() if each.fn)

    def by_command(*arguments):
        status, output, _ = command("tag", "--format", "jsonl", *arguments)
        assert status == 0
        return [words(json.loads(line)["entities"]) for line in output.split("\n")[:-1]]

    on_page = [list(map(html.unescape, re.findall("<mark[^>]*>([^<]*)", respond(text)))) for text in texts]
    due = [index for index, row in enumerate(rows) if "needs" not in row]
    for found in ([words(tagger(text)) for text in texts], by_command(*texts), by_command("--input", source), on_page):
        assert due and [found[index] for index in due] == [rows[index]["entities"] for index in due]


def test_columns_keep_what_no_model_read(command):
    output = command("tag", "Dublin🎉 Спасибо **南京**", "--format", "conll")[1]
    assert output.split()[::2] == ["Dublin", "🎉", "Спасибо", "**", "南", "京", "**"]
