"""What a tagger is shown of raw text. No model is needed here."""

import textwrap
import time

import numpy as np
import pytest
from awkward_text import AWKWARD_TEXTS
from hypothesis import given, settings

from charword.inference.by_script import models_for
from charword.tokenization.layout import Layout
from charword.tokenization.marks import find_marks

PROSE = (
    "The old ferry, which had been out of service since the spring, was sold last week to Karin Holm of New Orleans, "
    "who told the Daily Courier that she means to take it to San Diego and run it there as a floating restaurant."
)
CHINESE_PROSE = (
    "昨天下午，来自黑龙江省的二十多名教师参观了清华大学，随后又前往国家图书馆，并同那里的工作人员进行了座谈。"
)


def lines(text, **options):
    return [line.rstrip() for line, _ in Layout.of(text, **options).lines()]


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\r", "\n\n", "\u2028", "\f", "\t", "    ", " | ", "|"])
@pytest.mark.parametrize("names", [["Karin Holm", "Lisbon", "Omar Reyes"], ["赵敏", "成都", "孙立军"]])
def test_lines_and_cells_stand_alone(names, separator):
    assert lines(separator.join(names * 10)) == names * 10


@pytest.mark.parametrize(
    "text",
    [
        "Yours sincerely,\nKarin Holm\nHead of Sales, Northern Europe and the Baltic\nVolvo Trucks",
        "- we have to call, before the week is out, Karin Holm\n- Omar Reyes wants to hear of it, too",
        "1. we have to call, before the week is out, Karin Holm\n2. Omar Reyes wants to hear of it, too",
        "# What we saw, heard and ate on the way to Lisbon\nPorto was the first stop, and the best.",
        "From: Karin Holm, head of the sales team\nTo: Omar Reyes, who leads the other team",
        "karin: yes, and after that we go to Lisbon\nomar: fine, but first we have to see Porto",
        "Karin Holm: yes, and after that we go to Lisbon\nOmar Reyes: fine, but first we have to see Porto",
        "[9:15] yes, and after that we go to Lisbon\n[9:16] fine, but first we have to see Porto",
        "3/4/27, 9:15 - yes, and then we go to Lisbon\n3/4/27, 9:16 - fine, but first we see Porto",
        "<karin> yes, and after that we go to Lisbon\n<omar> fine, but first we have to see Porto",
        "赵敏：好的，我们下个星期一起去成都\n孙立军：可以，不过我想先去一趟重庆",
        "\n".join(["Karin Holm,Northern Shipping Company,12 Harbour Street,Lisbon"] * 6),
        "\n".join(['"Karin Holm";"Northern Shipping Company";"12 Harbour Street";"Lisbon"'] * 6),
        "\n".join(["孙立军,西南交通大学土木工程学院,四川省成都市金牛区二环路,赵敏"] * 6),
        "\n".join(["Royal Society for the Protection of Northern Seabirds and Seals"] * 6),
    ],
)
def test_items_turns_and_records_are_not_taken_for_wrapped_prose(text):
    assert lines(text) == text.split("\n")


def test_a_wide_space_parts_chinese_names_unless_it_pads_one():
    assert lines("孙立军\u3000赵\u3000敏\u3000周海燕") == ["孙立军", "赵\u3000敏", "周海燕"]


@pytest.mark.parametrize(("margin", "newline"), [("", "\n"), ("", "\r\n"), ("    ", "\n"), ("> > ", "\n")])
@pytest.mark.parametrize(
    ("prose", "widths"), [(PROSE, range(30, 100)), (CHINESE_PROSE, range(13, 40))], ids=["en", "zh"]
)
def test_wrapped_prose_is_one_line(prose, widths, margin, newline):
    for width in widths:
        text = newline.join(margin + line for line in textwrap.wrap(prose, width))
        assert [line.lstrip("> ") for line in lines(text)] == [prose], width


@pytest.mark.parametrize(
    ("first", "second", "joint"),
    [
        ("They drove all night, and came at last to Baden-", "Württemberg, where they had a house.", ""),
        ("They drove all night, and came at last to New", "York: it was raining, as it always is.", " "),
    ],
)
def test_a_name_is_joined_at_a_hyphen_or_before_a_colon(first, second, joint):
    assert lines(f"{first}\n{second}") == [first + joint + second]


def test_sentences_stand_alone_where_they_surely_end():
    sentences = ["Dr. J. Holm joined Yahoo! Inc. in St. Louis today.", "Was it wise?", "她去了成都。", "他没去。"]
    assert lines(" ".join(sentences)) == sentences
    assert lines(" ".join(sentences), in_sentences=False) == [" ".join(sentences)]


@pytest.mark.parametrize(
    ("text", "kind", "marks"),
    [
        ("Ask Karin.Holm@example.org, please.", "address", ["Karin.Holm@example.org"]),
        ("(see https://example.org/Lisbon?a=1).", "address", ["https://example.org/Lisbon?a=1"]),
        ("访问www.example.org了解成都", "address", ["www.example.org"]),
        ("[Lisbon](trips/Lisbon.md) and [Porto](#Porto)", "address", ["trips/Lisbon.md", "#Porto"]),
        ("Lisbon🇵🇹 and 👩🏽\u200d🔬Karin ❤️", "emoji", ["🇵🇹", "👩🏽\u200d🔬", "❤️"]),
        ("**Karin** _Omar_ `Lisbon`", "markup", ["**", "**", "_", "_", "`", "`"]),
        ('<UL><font size="2">Karin</font><br />', "markup", ["<UL>", '<font size="2">', "</font>", "<br />"]),
        ("Lisbon¹² Porto[3] Karin† 成都①", "footnote", ["¹²", "[3]", "†", "①"]),
        ("Volvo® and Lego™", "trademark", ["®", "™"]),
        ("M*A*S*H, snake_case, 5 km², 10³, Ca²⁺, Amazon.com, <Karin>, a < b > c, 二○○八年, 卡尔•马克思", None, []),
    ],
)
def test_marks(text, kind, marks):
    assert [(text[mark.start : mark.end], mark.kind) for mark in find_marks(text)] == [(mark, kind) for mark in marks]


def test_marks_are_hidden_unless_asked_for():
    assert lines("a **Volvo®** van") == ["a   Volvo    van"]
    assert lines("a **Volvo®**\nvan", visible=["trademark", "line break"]) == ["a   Volvo®   van"]


def test_given_words_follow_their_lines():
    found = Layout.of("赵敏在成都\n孙立军").lines({"mine": ["赵敏", "在", "成都", "\n", "孙", "立军"]})
    assert list(found) == [("赵敏在成都", {"mine": ["赵敏", "在", "成都"]}), ("孙立军", {"mine": ["孙", "立军"]})]


@given(AWKWARD_TEXTS)
@settings(max_examples=300)
def test_every_letter_outside_a_mark_is_read_once_and_maps_back(text):
    layout = Layout.of(text, visible=["markup", "footnote", "trademark", "emoji"])
    places = [at for span in layout.line_spans for at in range(*span) if layout.readable[at].isalnum()]
    spans = layout.unwrapped.original_spans(np.array(places, dtype=int)[:, None] + [0, 1])
    assert spans.tolist() == [[at, at + 1] for at, character in enumerate(text) if character.isalnum()]
    assert [layout.readable[at] for at in places] == list(filter(str.isalnum, text))


@pytest.mark.parametrize(
    "piece", ["x", "*", "_", ".", "a.", "a@", "](", "<a b=", " ", "\n", "北", "北の", "я", "Anna\n"]
)
def test_long_awkward_text_takes_no_quadratic_time(piece):
    """It takes a fraction of a second, and would take minutes."""
    text, start = piece * (100_000 // len(piece)) + " é北", time.process_time()
    assert Layout.of(text).line_spans and models_for(text) is not None
    assert time.process_time() - start < 5
