"""Each kind of tagger that `train tagger` makes learns what it is for, and travels as any model does."""

import logging
import re
from collections import Counter

import pytest
import recipe
import torch
import toy
from encoders import byte_level
from onnx_runtime import needs_onnx
from other_process import without_charword

import charword
from charword.inference.loading import load_pretrained
from charword.training import encoder_choice
from charword.training.task_trainer import TaskTrainer

QUICK = {"bf16": False, "disable_tqdm": True, "learning_rate": 5e-3, "head_learning_rate": 1e-2}
SMALL = {"tagger_hidden_size": 16, "tagger_input_size": 32}
KINDS = ["encoder", "stacked", "pooled", "nested"]
STORY = "Anna {} Paris.\nParis today."


@pytest.fixture(scope="module")
def roberta(files):
    """Its config and its tokenizer disagree on the padding id, which must not change a saved model's results."""
    return byte_level(files / "roberta")


@pytest.fixture(scope="module")
def stories(files):
    return {"train": toy.write_stories(files / "stories", 200), "dev": toy.write_stories(files / "stories.dev", 30, 1)}


@pytest.fixture(scope="module")
def universities(files):
    return {
        name: toy.write_records(files / f"nested.{name}", toy.nested(count, count))
        for name, count in (("train", 400), ("dev", 60))
    }


@pytest.fixture(scope="module")
def trained(files, roberta, lm, stories, universities):
    (vectors := files / "paris.txt").write_text("paris 1 0\nanna 0 1\n")
    every_feature = {"lm": lm, "word_vectors": vectors, "config": {**SMALL, "character_features": "bilstm"}}
    options = {
        "encoder": {"base": roberta, **stories, "per_device_train_batch_size": 16, "learning_rate": 1e-3},
        "stacked": {
            "base": roberta,
            **every_feature,
            **stories,
            "per_device_train_batch_size": 16,
            "num_train_epochs": 4,
        },
        "pooled": {
            "lm": lm,
            "config": {**SMALL, "pooled_embeddings": True},
            **stories,
            "num_train_epochs": 1,
        },
        "nested": {"base": roberta, **universities},
    }
    for kind, given in options.items():
        charword.train_tagger(**QUICK | given, output=files / f"kind-{kind}")
    return {kind: files / f"kind-{kind}" for kind in options}


def types(entities):
    return [entity["entity_group"] for entity in entities]


@pytest.mark.parametrize("kind", ["encoder", "stacked", "pooled"])
def test_a_sentence_is_read_with_its_own_document_and_no_other(kind, trained, stories):
    tagger, texts = charword.load(trained[kind]), [STORY.format("likes"), STORY.format("visited"), "Paris today."]
    together = tagger(texts)
    assert toy.rounded(together) == toy.rounded([tagger(text) for text in texts])
    assert len({entities[-1]["score"] for entities in together}) == 3

    sentences = [text.replace(".", " .").split() for text in STORY.format("likes").split("\n")]
    for documents, expected in (([7, 7], together[0]), ([7, 8], together[2]), (None, together[2])):
        *_, last = tagger.run(sentences, is_split_into_words=True, documents=documents)
        assert last.document().scores == pytest.approx([expected[-1]["score"]], abs=1e-5)
    scores = charword.evaluate(tagger, stories["dev"])
    assert scores["f1"] == scores["raw_f1"] > 0.6


def test_training_reads_passages_whole_and_in_turn_apart(roberta, stories, tmp_path, monkeypatch):
    seen, collate = [], TaskTrainer.collate
    monkeypatch.setattr(
        TaskTrainer, "collate", lambda self, batch: seen.extend(map(len, batch)) or collate(self, batch)
    )
    options = {"base": roberta, **stories, **QUICK, "num_train_epochs": 1, "per_device_train_batch_size": 50}
    charword.train_tagger(**options, output=tmp_path / "context")
    assert Counter(seen) == {1: 150, 2: 50}
    assert not charword.train_tagger(**options, context=False, output=tmp_path / "none").model.config.context_tokens


@pytest.mark.parametrize("kind", KINDS)
def test_long_and_odd_texts_keep_their_offsets(kind, trained):
    text = f"{STORY.format('likes')}\n\n" * 40 + "é😀 " * 300 + "\n\n\nAnna likes Paris."
    words, *empty = charword.load(trained[kind])([text, "", "\n"], aggregation_strategy="none", ignore_labels=[])
    assert [text[word["start"] : word["end"]] for word in words] == re.findall(r"\w+|\.", text) and empty == [[], []]


def test_the_nested_head_is_the_default_where_entities_nest(trained, roberta, universities, tmp_path):
    tagger = charword.load(trained["nested"])
    found = tagger("Anna left in New York University")
    assert [(each["word"], each["entity_group"]) for each in found[1:]] == [
        ("New York University", "ORG"),
        ("New York", "LOC"),
    ]
    assert found._repr_html_().count("<mark") == 3 and "nest" in (trained["nested"] / "README.md").read_text()
    words, outer = ["in", "New", "York", "University"], ["O", "B-ORG", "I-ORG", "I-ORG"]
    assert next(tagger.tag_words([words])) == outer
    inputs = tagger.tokenizer(words, is_split_into_words=True, return_tensors="pt").to(tagger.device)
    best = tagger.model(**inputs).logits.argmax(2)[inputs["token_roles"] == 1]
    assert [tagger.model.config.labels[index] for index in best] == outer

    flat = charword.train_tagger(base=roberta, **universities, **QUICK, config={"head": "tags"}, output=tmp_path)
    nested, flat = (charword.evaluate(each, universities["dev"]) for each in (tagger, flat))
    assert min(nested["f1"], nested["raw_f1"]) > 0.97 and flat["f1"] < flat["outer_f1"] - 0.05


def test_a_flat_tagger_gains_inner_layers_and_a_nested_one_keeps_them(
    trained, char_tagger, universities, files, tmp_path
):
    deeper = charword.train_tagger(base=char_tagger, **universities, **QUICK, output=tmp_path / "deeper")
    assert charword.evaluate(deeper, universities["dev"])["f1"] > 0.95
    kept = charword.train_tagger(base=trained["nested"], train=files / "en.dev", max_steps=2, output=tmp_path / "kept")
    assert types(kept("Anna left in New York University")) == ["PER", "ORG", "LOC"]


def test_every_kind_loads_and_trains_without_charword(trained, hub, tmp_path):
    text, corpus = "Anna likes Paris .", [(["Anna", "likes", "Paris"], ["B-NAME", "O", "O"])] * 32
    jobs = [("use_tagger", folder, text, corpus, tmp_path / kind) for kind, folder in trained.items()]
    jobs += [("use_tagger", tmp_path / kind / "final", text) for kind in trained]
    results = without_charword(hub, tmp_path / "home", jobs, HF_HUB_OFFLINE="1")
    for kind, before, after in zip(KINDS, results, results[len(KINDS) :], strict=False):
        assert before["spans"] == list(map(list, toy.found(charword.load(trained[kind])(text)))) != []
        assert after["spans"] == list(map(list, toy.found(charword.load(tmp_path / kind / "final")(text))))
        assert ["NAME", 0, 4] in after["spans"]


@needs_onnx
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_exports_its_outer_layer(kind, trained, tmp_path):
    sentences = [["Anna", "visited", "Paris", "."], ["Paris", "today"], ["in", "Oslo", "University"] * 9]
    taggers = charword.export_onnx(trained[kind], tmp_path), charword.load(trained[kind])
    exported, own = (list(tagger.tag_words(sentences, documents=[0, 0, 1])) for tagger in taggers)
    assert exported == own


def test_a_stacked_encoder_reads_the_pieces_that_its_own_tokenizer_gives(trained, roberta):
    model, tokenizer = load_pretrained(trained["stacked"])
    own = charword.WordAlignedTokenizer.from_encoder(roberta, segmenters=[], unit="word")
    texts = ["Zoë met 😀 in 北京, didn't she?", "<s> Anna", ""]
    inputs = tokenizer(texts, padding=True, return_tensors="pt")
    assert [(row[row > 0] - 1).tolist() for row in inputs["encoder_pieces"]] == own(texts)["input_ids"]

    pieces = own(texts[0], return_tensors="pt")
    with torch.no_grad():
        expected = model.encoder_states.encoder(pieces["input_ids"]).last_hidden_state[pieces["token_roles"] == 1]
        features = model(**inputs, output_hidden_states=True).hidden_states[0][0][inputs["token_roles"][0] == 1]
    torch.testing.assert_close(features[:, -expected.shape[1] :], expected, atol=1e-4, rtol=0)


def test_pooled_embeddings_are_the_mean_over_words_spelt_alike(trained):
    model, tokenizer = load_pretrained(trained["pooled"])
    words = ["Anna", "met", "nAna", "Anna", "tem", "met", "Ann", "Anna"]
    inputs = tokenizer([words, words[:2]], is_split_into_words=True, padding=True, return_tensors="pt")
    own, pooled = (
        model(**inputs, output_hidden_states=True).hidden_states[0][0][inputs["token_roles"][0] == 1].chunk(2, 1)
    )
    expected = [own[[other == word for other in words]].mean(0) for word in words]
    torch.testing.assert_close(pooled, torch.stack(expected))


def test_vectors_and_characters_stack_on_an_encoder_without_an_lm(roberta, files, tmp_path):
    data = {"train": files / "en.train", "dev": files / "en.dev", "config": {**SMALL, "character_features": "bilstm"}}
    tagger = charword.train_tagger(base=roberta, **data, **QUICK, num_train_epochs=4, output=tmp_path)
    assert tagger.model.config.embedder_names == ["character_features", "encoder_states"]
    trainer = recipe.fine_tune(tagger.model, tagger.tokenizer, toy.english(16), tmp_path, max_steps=1, learning_rate=0)
    assert recipe.predict(trainer, toy.english(10, 4)) == [tags for _, tags in toy.english(10, 4)]


def test_with_no_model_named_it_says_which_and_why_and_for_how_long(roberta, files, tmp_path, monkeypatch, caplog):
    english = encoder_choice._LANGUAGES["en"]._replace(encoder=str(roberta), large_encoder=None)
    monkeypatch.setitem(encoder_choice._LANGUAGES, "en", english)
    monkeypatch.setattr(logging.getLogger("charword"), "propagate", True)
    with caplog.at_level(logging.INFO, "charword"):
        charword.train_tagger(train=files / "en.train", output=tmp_path, max_steps=12, disable_tqdm=True)
    assert f"Training from {roberta}, since the corpus is English" in caplog.text and "more min" in caplog.text


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("She said that the plan for it was late", "en"),
        ("Er ist mit der Bahn nach Bonn und zurück", "de"),
        ("我 在 北 京 读 书", "zh"),
        ("私 は 東 京 に い ま す", None),
        ("Elle est partie pour la ville de Lyon", None),
    ],
)
def test_the_language_is_recognised(text, language, tmp_path):
    corpus = toy.write_columns(tmp_path / "corpus", [(text.split(), ["B-X", *["O"] * text.count(" ")])])
    assert encoder_choice.corpus_language(charword.read_corpus(corpus)) == language
