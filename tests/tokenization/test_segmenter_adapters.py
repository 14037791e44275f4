import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st
from ltp_extension.perceptron import CWSTrainer

from charword.tokenization.segmenters import chinese_segmenters, segmenter_adapters, segmenter_registry
from charword.tokenization.word_boundaries import cut_at, locate_words

LONG_TEXT = "我爱北京。 \n" * 100


def in_threads(function, inputs):
    """Threads take turns so often that a race is sure to show."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            return list(pool.map(function, inputs))
    finally:
        sys.setswitchinterval(usual)


def stripped_words(segmenter, text):
    return [word.strip() for word in cut_at(text, locate_words(text, segmenter(text)))]


@given(st.text("字a。， \n\0", max_size=8).map(lambda text: "".join(character * 173 for character in text)))
def test_pieces_are_short_and_lose_no_character(text):
    pieces = segmenter_adapters.in_pieces(lambda piece: [piece])(text)
    assert all(len(piece) <= 500 for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.replace("\0", "").split())


def test_thulac_cuts_a_long_text_and_prints_nothing(capfd):
    assert stripped_words(segmenter_adapters.ADAPTERS["thulac"](), LONG_TEXT).count("北京") == 100
    assert not capfd.readouterr().out


def test_ltp_cuts_a_long_text_with_the_model_that_it_downloads(tmp_path, monkeypatch):
    """A tiny model from LTP's own trainer stands in for the one on the Hub."""
    (corpus := tmp_path / "corpus.txt").write_text("我 爱 北京 。\n北京 爱 我 。\n" * 20, "utf-8")
    trainer = CWSTrainer()
    trainer.load_train_data(os.fspath(corpus))
    trainer.train().save(model := os.fspath(tmp_path / "cws_model.bin"))
    downloads = {("LTP/legacy", "cws_model.bin"): model}
    monkeypatch.setattr(chinese_segmenters, "hf_hub_download", lambda *name: downloads[name])
    segmenter = segmenter_adapters.ADAPTERS["ltp"]()
    assert stripped_words(segmenter, LONG_TEXT) == ["我", "爱", "北京", "。"] * 100
    assert in_threads(segmenter, [LONG_TEXT] * 8) == [segmenter(LONG_TEXT)] * 8


@pytest.mark.parametrize(
    ("name", "module", "package"),
    [
        ("jieba", "rjieba", "rjieba"),
        ("icu", "icu4py.breakers", "icu4py"),
        ("thulac", "thulac", "thulac"),
        ("ltp", "ltp_extension.perceptron", "ltp-extension"),
        ("hanlp", "hanlp", "hanlp"),
        ("nlpir", "pynlpir", "pynlpir"),
    ],
)
def test_an_adapter_names_its_missing_package(name, module, package, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=f"Run: pip install {package}$"):
        segmenter_adapters.ADAPTERS[name]()


def test_first_calls_from_several_threads_load_a_segmenter_once(monkeypatch):
    loads = []

    def load_slowly():
        loads.append(segmenter := partial(str.split))
        time.sleep(0.1)
        return segmenter

    monkeypatch.setattr(segmenter_registry, "_loaded", {})
    monkeypatch.setitem(segmenter_adapters.ADAPTERS, "thulac", load_slowly)
    assert in_threads(segmenter_registry.get_segmenter, ["thulac"] * 8) == loads * 8


@pytest.mark.parametrize("name", ["jieba", "icu", "thulac"])
def test_threads_get_the_words_that_one_thread_gets(name):
    segmenter, texts = segmenter_registry.get_segmenter(name), ["".join(tokens) for tokens, _ in toy.chinese(400)]
    assert in_threads(lambda text: list(segmenter(text)), texts) == [list(segmenter(text)) for text in texts]


@pytest.mark.parametrize(("name", "module"), [("hanlp", "hanlp"), ("nlpir", "pynlpir")])
def test_adapters_of_one_package_take_turns(name, module, monkeypatch):
    """With a stand-in, since these two need downloads. Each model's remote code makes an adapter of its own."""

    def segment(text, **_):
        package.text = text
        time.sleep(0.001)
        return [package.text]

    package = SimpleNamespace(load=lambda *_, **__: segment, open=lambda **_: None, segment=segment)
    monkeypatch.setitem(sys.modules, module, package)
    adapters = [segmenter_adapters.ADAPTERS[name]() for _ in range(2)]
    assert in_threads(lambda row: adapters[row % 2](str(row)), range(40)) == [[str(row)] for row in range(40)]
