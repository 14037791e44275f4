import copy
import re
import threading
from itertools import count, islice, pairwise

import numpy as np
import pytest
import torch
import toy
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import TokenClassificationPipeline, pipeline

import charword
from charword.configuration.documents import Span
from charword.configuration.tag_schemes import spans_from_tags
from charword.modeling.heads.head import FoundSpans


@pytest.fixture(scope="module")
def tagger(any_tagger):
    return charword.load(any_tagger[0])


@pytest.fixture(scope="module")
def embedder(lm):
    return charword.load(lm, device="cpu")


@pytest.fixture(scope="module")
def zh_tagger():
    return charword.load("zh", device="cpu")


def words(entities):
    return [entity["word"] for entity in entities]


@pytest.mark.parametrize("before", ["", "\u200b", "😀", "𠮷", "\u3000", "\ud800"])
def test_word_is_a_slice_of_the_callers_text(word_aligned_crf, before):
    [entity] = charword.load(word_aligned_crf)(before + "我在北京大学读书")
    assert 0.5 < entity.pop("score") <= 1
    assert entity == {"entity_group": "ORG", "word": "北京大学", "start": 2 + len(before), "end": 6 + len(before)}


@given(st.text(st.characters() | st.sampled_from([*"王芳 ßİ\u0301\ud800", *"Oslo."]), max_size=200))
@settings(max_examples=40)
def test_any_text_gives_ordered_slices_and_probabilities(tagger, text):
    for options in ({}, {"aggregation_strategy": "none", "ignore_labels": []}):
        entities = tagger(text, **options)
        assert all(entity["word"] == text[entity["start"] : entity["end"]] != "" for entity in entities)
        assert all(0 <= entity["score"] <= 1 for entity in entities)
        assert all(first["end"] <= second["start"] for first, second in pairwise(entities))


def test_empty_inputs(tagger):
    assert tagger("") == tagger(" \n") == tagger([]) == list(tagger(iter([]))) == []
    assert tagger(["", " "]) == tagger([[], [" "]], is_split_into_words=True) == [[], []]


def test_the_stock_class_finds_the_same_spans(any_tagger, tagger):
    _, sentences, delimiter = any_tagger
    texts = [delimiter.join(tokens) for tokens, _ in sentences]
    stock = pipeline("ner", model=tagger.model, tokenizer=tagger.tokenizer, aggregation_strategy="simple")
    assert type(stock) is TokenClassificationPipeline
    expected = list(map(toy.found, tagger(texts)))
    assert any(expected)
    assert list(map(toy.found, stock(texts))) == list(map(toy.found, stock(texts, batch_size=8))) == expected


@pytest.mark.parametrize("pre_split", [False, True])
def test_entities_across_windows_and_at_the_very_end_are_found_once(any_tagger, tagger, pre_split):
    _, _, delimiter = any_tagger
    lexicon, split = (toy.ENGLISH, str.split) if delimiter else (toy.CHINESE, list)
    name, filler = lexicon["LOC"][1 if delimiter else 2], lexicon["O"][:5]
    tokens = [token for index in range(700) for token in split(filler[index % 5]) + split(name)]
    text = tokens if pre_split else delimiter.join(tokens)
    assert len(list(tagger.preprocess([text], pre_split))) > 5
    assert words(tagger(text, is_split_into_words=pre_split, delimiter=delimiter)) == [name] * 700


def test_a_word_that_fills_many_windows_is_one_unit(char_tagger, embedder):
    text = "x" * 300_000 + " and Anna left"
    assert [(unit["start"], unit["end"]) for unit in embedder(text)][:2] == [(0, 300_000), (300_001, 300_004)]
    tagger = charword.load(char_tagger)
    assert words(tagger(text))[-1] == words(tagger(text.split(), is_split_into_words=True))[-1] == "Anna"


def test_a_name_of_several_pieces_is_one_span(word_aligned_options, files, tmp_path):
    data = {"train": files / "en.train", "dev": files / "en.dev"}
    tagger = charword.train_word_aligned(**{**word_aligned_options, **data}, output=tmp_path)
    assert "##sson" in tagger.tokenizer.tokenize("Johansson")
    assert words(tagger("Johansson met Peter Smithson in Oslo")) == ["Johansson", "Peter Smithson", "Oslo"]


def test_an_iterable_is_read_lazily(tagger):
    assert len(list(islice(tagger(f"{number} " * 20 for number in count()), 3))) == 3


def test_scores_are_the_crfs_true_marginals(word_aligned_crf):
    tagger = charword.load(word_aligned_crf, device="cpu")
    output = tagger.model(**tagger.tokenizer("海学王行西", return_tensors="pt"), output_probabilities=True)
    labels = output.logits[0, 1:-1].argmax(1)
    chosen = output.probabilities[0, 1:-1][torch.arange(5), labels].tolist()
    spans = spans_from_tags(tagger.model.config.labels[label] for label in labels)
    assert spans
    assert [entity["score"] for entity in tagger("海学王行西")] == pytest.approx(
        [np.mean(chosen[a:b]) for a, b, _ in spans], abs=1e-5
    )


def test_wrong_inputs_and_options_are_refused(tagger):
    with pytest.raises(TypeError, match="is_split_into_words"):
        tagger([["a", "b"]])
    with pytest.raises(TypeError, match="truncate"):
        tagger("a", truncate=True)


def test_word_vectors_come_with_offsets_and_do_not_depend_on_the_batch(embedder):
    alone = embedder(" Anna's left.")
    assert [(word["word"], word["start"], word["end"]) for word in alone] == [
        ("Anna", 1, 5),
        ("'s", 5, 7),
        ("left", 8, 12),
        (".", 12, 13),
    ]
    expected = embedder.model.char_lm(**embedder.tokenizer("Anna 's left .", return_tensors="pt")).word_vectors[0]
    for result in (
        alone,
        embedder(["the " * 100, " Anna's left."])[1],
        embedder(words(alone), is_split_into_words=True),
    ):
        np.testing.assert_allclose([word["vector"] for word in result], expected.detach(), atol=1e-5)


def test_documents_hold_the_entities(any_tagger, tagger):
    _, sentences, delimiter = any_tagger
    tokens = [words for words, _ in sentences]
    texts = list(map(delimiter.join, tokens))
    assert list(tagger.documents(texts)) == [
        (text, [(e["start"], e["end"], e["entity_group"]) for e in found], pytest.approx([e["score"] for e in found]))
        for text, found in zip(texts, tagger(texts), strict=True)
    ]
    documents = list(tagger.documents(tokens, is_split_into_words=True))
    assert [document.spans for document in documents] == list(map(spans_from_tags, tagger.tag_words(tokens)))


def test_window_options_hold_from_construction_or_from_a_call(zh_tagger, monkeypatch):
    tagger, text, rows = zh_tagger, "我在北京大学读书" * 20, []
    forward = type(tagger)._forward
    monkeypatch.setattr(
        type(tagger), "_forward", lambda self, batch, model: rows.append(batch) or forward(self, batch, model)
    )

    def shapes(pipeline, **options):
        rows.clear()
        assert words(pipeline(text, **options)) == ["北京大学"] * 20
        return [tuple(batch["input_ids"].shape) for batch in rows]

    options = {"max_length": 60, "stride": 40, "batch_size": 3, "num_workers": 1}
    narrow = type(tagger)(tagger.model, tagger.tokenizer, device="cpu", **options)
    assert shapes(tagger) == shapes(narrow, max_length=200) == [(1, 168)]  # With the two markers, rounded up
    assert shapes(narrow) == shapes(tagger, **options)
    # Each window of 58 characters moves on by about 18.
    assert [rows for rows, _ in shapes(narrow)] == [3, 3, 3] and all(50 < width <= 60 for _, width in shapes(narrow))
    assert shapes(charword.load(device="cpu"), tokenizer_kwargs=options) == shapes(narrow)
    for refused in ({"truncation": True}, {"offset_mapping": [(0, 1)]}, {"stride": 60}, {"batch_size": 0}):
        with pytest.raises((TypeError, ValueError), match=next(iter(refused))):
            narrow(text, **refused)


def test_a_worker_reads_the_input_in_order_and_passes_on_its_errors(embedder):
    threads = set()

    def texts():
        threads.add(threading.current_thread())
        yield from ("Anna left", "Oslo")

    assert list(map(words, embedder(texts(), num_workers=2))) == [["Anna", "left"], ["Oslo"]]
    assert threads and threading.current_thread() not in threads
    with pytest.raises(TypeError, match="Expected a string"):
        embedder(["Anna", 1], num_workers=1)


def test_word_vectors_take_the_stock_options(embedder):
    found = embedder("Anna left Oslo today", truncation=True, tokenize_kwargs={"max_length": 11}, return_tensors=True)
    assert words(found) == ["Anna", "left"] and torch.is_tensor(found[0]["vector"])


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 30)), max_size=6), st.integers(8, 40))
@settings(max_examples=30)
def test_nested_spans_are_joined_across_windows(zh_tagger, sizes, max_length):
    """The stand-in head finds each run of 北 and 京 as a span, and within it each run of 京."""
    tagger = copy.copy(zh_tagger)
    text = "".join("我" + "北" * outer + "京" * inner for outer, inner in sizes)

    def runs(text):
        patterns = {"ORG": "[北京]+", "LOC": "京+"}
        return sorted(Span(*run.span(), label) for label, each in patterns.items() for run in re.finditer(each, text))

    def find(batch, model):
        rows = ["".join(tagger.tokenizer.convert_ids_to_tokens(ids, True)) for ids in batch["input_ids"].tolist()]
        return [FoundSpans(runs(row), [1.0] * len(runs(row)), np.ones(len(row))) for row in rows]

    tagger._forward, tagger.options = find, {"max_length": max_length, "stride": 4}
    [document] = tagger.documents([text])
    assert document.spans == runs(text)
    outer = [span[:2] for span in runs(text) if span.label == "ORG"]
    assert [span[:2] for span in spans_from_tags(*tagger.tag_words([list(text)]))] == outer
