import logging
import math
import tracemalloc
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import toy
from torch.nn import functional

import charword
from charword.inference.loading import load_pretrained
from charword.modeling.heads.tag_head import TagHead
from charword.modeling.recurrent_lm import RecurrentLM
from charword.training import vector_cache
from charword.training.strokes import read_strokes
from charword.training.tasks import Tagging, label_set


@pytest.mark.parametrize("family", ["word_aligned", "tagger"])
def test_mixed_precision_trains_in_bf16_and_scores_in_fp32(family, request, tmp_path):
    def record(module, inputs):
        if isinstance(module, TagHead):
            seen.add((module.training, torch.is_autocast_enabled("cpu")))

    options = request.getfixturevalue(f"{family}_options") | {"bf16": True, "use_cpu": True, "output": tmp_path}
    seen = set()
    with torch.nn.modules.module.register_module_forward_pre_hook(record):
        getattr(charword, f"train_{family}")(**options, max_steps=2, eval_steps=1)
    assert seen == {(True, True), (False, False)}


def test_each_tagger_learns_its_corpus(any_tagger, tmp_path):
    folder, sentences, _ = any_tagger
    assert charword.evaluate(folder, toy.write_columns(tmp_path / "test", sentences))["f1"] > 0.9


def test_long_sentences_are_windowed_and_never_cut(encoder, tmp_path):
    tokens, tags = ([item for sentence in toy.chinese(40) for item in sentence[side]] for side in (0, 1))
    corpus = charword.read_corpus(toy.write_columns(tmp_path / "long", [(tokens, tags)]))
    windows, labels = (
        list(Tagging().encode(corpus, charword.WordAlignedTokenizer.from_encoder(encoder))),
        label_set(corpus),
    )
    seen = {}
    for window, example in zip(
        windows, Tagging().labelled(windows, corpus, SimpleNamespace(labels=labels, head="tags")), strict=True
    ):
        assert window.num_tokens <= 64
        seen.update({word: labels[label] for word, label in enumerate(example["labels"][1:-1], window.window.offset)})
    assert list(seen.values()) == tags


def test_perplexity_equals_one_pass_over_the_text(lm, tmp_path):
    text = toy.write_text(tmp_path / "text", toy.english(30, seed=5)).read_text("utf-8")
    model, tokenizer = load_pretrained(lm)
    scores = charword.evaluate(lm, tmp_path / "text")["directions"]
    for index, (way, step) in enumerate([("forward", 1), ("backward", -1)]):
        ids = torch.tensor([tokenizer.convert_tokens_to_ids(list(("\n" + text)[::step]))])
        loss = functional.cross_entropy(model.predict_next(index, ids[:, :-1])[0][0], ids[0, 1:]).item()
        assert scores[way] == pytest.approx(
            {"perplexity": math.exp(loss), "bits_per_character": loss / math.log(2)}, rel=1e-4
        )
        assert scores[way]["perplexity"] < 2.5


def test_further_training_adds_characters_and_needs_an_lm(lm, word_aligned, tmp_path):
    (tmp_path / "text").write_text("Åse left Tromsø today\n" * 50, "utf-8")
    options = {"train": tmp_path / "text", "max_steps": 30, "learning_rate": 1e-2, "bf16": False}
    old, new = charword.load(lm), charword.train_lm(base=lm, output=tmp_path / "lm", **options)
    assert new.tokenizer.symbols[: len(old.tokenizer)] == old.tokenizer.symbols
    assert {"Å", "ø"} <= set(new.tokenizer.symbols) - set(old.tokenizer.symbols)
    assert (
        charword.evaluate(new, tmp_path / "text")["perplexity"]
        < charword.evaluate(old, tmp_path / "text")["perplexity"] / 2
    )
    with pytest.raises(ValueError, match="holds no character LM"):
        charword.train_lm(base=word_aligned, output=tmp_path / "refused", **options)


def test_an_lms_memory_does_not_grow_with_its_text(lm_options, files, tmp_path):
    peaks, text = [], (files / "en.txt").read_text("utf-8")
    for megabytes in (2, 20):
        (tmp_path / "text").write_text(text.replace("\n", " ") * (megabytes * 10**6 // len(text)), "utf-8")
        tracemalloc.start()
        options = {**lm_options, "train": tmp_path / "text", "dev": files / "en.txt"}
        charword.train_lm(**options, output=tmp_path / str(megabytes), max_steps=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_a_time_budget_ends_training(lm_options, files, tmp_path):
    embedder = charword.train_lm(**lm_options, output=tmp_path, max_minutes=0.01, max_steps=10**9)
    assert charword.evaluate(embedder, files / "en.txt")["perplexity"] < len(embedder.tokenizer)


@pytest.mark.parametrize("strokes", [False, True])
def test_chinese_is_tagged_by_character(strokes, lm_options, tagger_options, files, tmp_path):
    table = tmp_path / "strokes.txt"
    table.write_text(
        "".join(f"{han}\t{np.base_repr(index, 5).replace('0', '5')}\n" for index, han in enumerate(toy.HAN)), "utf-8"
    )
    options = {**lm_options, "train": files / "zh.txt", "strokes": table if strokes else None}
    embedder = charword.train_lm(**options, output=tmp_path / "lm", max_steps=60)
    table.unlink()
    assert [(word["word"], word["start"]) for word in embedder("王芳 IB")] == [("王", 0), ("芳", 1), ("I", 3), ("B", 4)]
    data = {"lm": tmp_path / "lm", "train": files / "zh.train", "dev": files / "zh.dev"}
    tagger = charword.train_tagger(**{**tagger_options, **data}, output=tmp_path / "tagger")
    assert ("㇐" in tagger.tokenizer.tokenize("北京大学")) == strokes
    assert toy.found(tagger("我在北京大学读书")) == [("ORG", 2, 6)]


@pytest.mark.parametrize("on_disk", [False, True])
def test_the_frozen_lm_reads_each_sentence_once(on_disk, tagger_options, tmp_path, monkeypatch):
    rows, outputs_at = [], RecurrentLM.outputs_at
    monkeypatch.setattr(
        RecurrentLM, "outputs_at", lambda lm, ids, *rest: rows.append(len(ids)) or outputs_at(lm, ids, *rest)
    )
    monkeypatch.setattr(vector_cache, "MAX_BYTES_IN_MEMORY", 0 if on_disk else 1 << 30)
    monkeypatch.setattr(vector_cache, "cached_assets_path", lambda *names: tmp_path)
    options = {**tagger_options, "num_train_epochs": 2}
    first, second = (charword.train_tagger(**options, output=tmp_path / name) for name in "ab")
    assert sum(rows) == 2 * ((400 + 40) * (1 if on_disk else 2) + 2)  # Each run's card has one example.
    torch.testing.assert_close(first.model.state_dict(), second.model.state_dict())

    unfrozen = charword.train_tagger(**{**options, "config": {"freeze_lm": False}}, max_steps=3, output=tmp_path / "c")
    assert not torch.equal(
        unfrozen.model.char_lm.lms[0].lstm.weight_hh_l0, first.model.char_lm.lms[0].lstm.weight_hh_l0
    )
    rows.clear()
    charword.train_tagger(**{**options, "lm": tmp_path / "c"}, max_steps=1, output=tmp_path / "d")
    assert sum(rows) == 2 * (400 + 40 + 1)


def test_a_tagger_goes_on_training_on_parts_of_speech(char_tagger, tmp_path):
    corpus = [(tokens, ["NAME" if token.istitle() else "WORD" for token in tokens]) for tokens, _ in toy.english(200)]
    data = toy.write_columns(tmp_path / "pos", corpus)
    tagger = charword.train_tagger(
        base=char_tagger, train=data, output=tmp_path / "out", learning_rate=2e-2, bf16=False
    )
    assert toy.found(tagger("Anna Lund left")) == [("NAME", 0, 4), ("NAME", 5, 9), ("WORD", 10, 14)]
    with pytest.raises(ValueError, match="plain tags"):
        charword.evaluate(char_tagger, data)


def test_a_tagger_without_string_embeddings_and_unknown_characters(tagger_options, files, tmp_path, caplog):
    options = {
        **tagger_options,
        "config": {"character_features": "bilstm"},
        "train": files / "zh.train",
        "max_steps": 2,
    }
    with caplog.at_level(logging.WARNING):
        tagger = charword.train_tagger(**options, string_embeddings=False, output=tmp_path)
    assert not tagger.model.char_lm.lms
    assert "unknown to the LM, most often '" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "Prose.\n\nU+4E2A!\t个*\t(34|35)2\nA note.\nU+4ECE\t从\t(34|1)\\1\n",
        "# Rime\n---\nname: stroke\n...\n\n个\tpns\t0\n从\tpnpn\n",
        "个\t342\n从\t3434\n从\t1\n",
    ],
)
def test_stroke_tables(content, tmp_path):
    (tmp_path / "table").write_text(content, "utf-8")
    assert read_strokes(tmp_path / "table") == {"个": "㇒㇔㇑", "从": "㇒㇔㇒㇔"}


def test_case_noise_teaches_the_tagger_capitals(tagger_options, tmp_path):
    toy.write_columns(
        tmp_path / "upper", [(list(map(str.upper, words)), tags) for words, tags in toy.english(40, seed=4)]
    )
    without, noised = (
        charword.evaluate(
            charword.train_tagger(**tagger_options, case_noise=share, output=tmp_path / str(share)), tmp_path / "upper"
        )["f1"]
        for share in (0, 0.5)
    )
    assert noised > without + 0.3


def test_word_classes_are_for_chinese_and_name_their_package(tagger_options, files, tmp_path):
    with pytest.raises(ValueError, match="is for Chinese"):
        charword.train_tagger(**tagger_options, word_classes=True, output=tmp_path)
    options = {
        **tagger_options,
        "lm": "zh",
        "train": files / "zh.train",
        "dev": files / "zh.dev",
        "num_train_epochs": 2,
    }
    tagger = charword.train_tagger(**options, word_classes=True, string_embeddings=False, output=tmp_path)
    assert charword.evaluate(tagger, files / "zh.dev")["f1"] > 0.8
    assert "pip install rjieba" in (tmp_path / "README.md").read_text("utf-8")


def test_the_bundled_tagger_learns_a_new_type_and_keeps_the_others(tmp_path):
    def sentences(drugs):
        for name, place, drug in product(["Anna", "Omar", "Peter"], ["Oslo", "Lima"], drugs):
            yield [name, "was", "given", drug, "in", place, "."], ["B-PER", "O", "O", "B-DRUG", "O", "B-LOC", "O"]
            yield ["Roche", "makes", drug, "for", "German", "clinics"], ["B-ORG", "O", "B-DRUG", "O", "B-MISC", "O"]

    corpus = list(sentences(["aspirin", "ibuprofen", "metformin", "codeine", "insulin", "warfarin"]))
    tagger = charword.train_tagger(
        base="en", train=toy.write_columns(tmp_path / "drugs", corpus), output=tmp_path / "out", save_strategy="no"
    )
    news = "Angela Merkel met French officials of the World Bank in New York, Reuters said."
    assert toy.found(tagger(news)) == toy.found(charword.load("en")(news)) and len(tagger(news)) == 5
    assert toy.found(tagger("Maria was given heparin in Boston.")) == [("PER", 0, 5), ("DRUG", 16, 23), ("LOC", 27, 33)]
