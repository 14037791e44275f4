"""Runs under Flair's own Python: saves small random models into a folder, with what Flair computes from them."""

import json
import sys
from pathlib import Path

import torch
from flair.data import Dictionary, Sentence
from flair.embeddings import CharacterEmbeddings, FlairEmbeddings, OneHotEmbeddings, StackedEmbeddings, WordEmbeddings
from flair.models import LanguageModel, SequenceTagger

SENTENCES = [
    "Jürgen Müller wohnt in der Straße 12 in Köln .",
    "the cat saw the other cat , and THE end",
    "A",
    "Ærø € 𠮷 ¥ 1999 Größenwahnsinnigkeitsverdächtigung",
]
folder = Path(sys.argv[1])
torch.manual_seed(0)


def dictionary(items, **options):
    result = Dictionary(**options)
    for item in items:
        result.add_item(item)
    return result


def randomized(module, spread):
    for parameter in module.parameters():
        parameter.data.normal_(0, spread)
    module.eval()
    return module


def lm(forward, **options):
    characters = "\n abcdefghijklmnopqrstuvwxyzüößä.,12" + ("JMKTHE" if forward else "AGS")
    return randomized(
        LanguageModel(dictionary(characters), forward, 12, **{"nlayers": 1, **options}, embedding_size=6), 0.5
    )


def strings(**options):
    return [FlairEmbeddings(lm(forward), **options) for forward in (True, False)]


def words(**options):
    vocabulary = {word: row for row, word in enumerate(["the", "Köln", "straße", "##", "0000", "cat"])}
    return randomized(WordEmbeddings(None, vocab=vocabulary, embedding_length=5, name="glove", **options), 1)


def characters():
    return randomized(CharacterEmbeddings(dictionary("abcdeghinrstüÆ"), 4, 3), 1)


def sentences():
    return [Sentence(text.split()) for text in SENTENCES]


vectors = {}
for name, lm_options, options in [
    ("plain", {}, {}),
    ("projection", {"nout": 7}, {}),
    ("two-layers", {"nlayers": 2}, {}),
    ("no-whitespace", {}, {"with_whitespace": False}),
]:
    lms = [lm(forward, **lm_options) for forward in (True, False)]
    for model, way in zip(lms, ("forward", "backward"), strict=True):
        model.save(folder / f"{name}-{way}.pt")
    StackedEmbeddings([FlairEmbeddings(model, **options) for model in lms]).embed(embedded := sentences())
    vectors[name] = [[token.embedding.tolist() for token in sentence] for sentence in embedded]

tags = {}
for name, parts, options in [
    ("words-first", [words(), *strings()], {}),
    ("words-last", [*strings()[::-1], words(stable=True)], {"rnn_layers": 2}),
    ("characters", [characters(), *strings(), words()], {"reproject_embeddings": False}),
    ("characters-alone", [characters()], {}),
    ("no-crf", [*strings(is_lower=True), characters(), words()], {"use_crf": False}),
    ("no-rnn", [strings()[0], words()], {"use_rnn": False}),
    ("bio", strings(), {"tag_format": "BIO"}),
    ("parts-of-speech", strings(), {}),
    ("pickled-modules", [words(), characters(), *strings(with_whitespace=False)], {}),
    ("gru", strings(), {"rnn_type": "GRU"}),
    ("one-hot", [OneHotEmbeddings(dictionary("ab"), embedding_length=3)], {}),
]:
    labels = dictionary(["PER", "LOC", "NOUN"], add_unk=False)
    labels.span_labels = name != "parts-of-speech"
    tagger = SequenceTagger(StackedEmbeddings(parts), labels, "tag", hidden_size=8, **options)
    tagger.eval()
    for key, parameter in tagger.named_parameters():
        if not key.startswith(("embeddings.", "crf.")):
            parameter.data.normal_(0, 0 if "bias" in key else 5 if key.startswith("linear") else 0.5)
    for marker in ("<START>", "<STOP>"):  # A trained tagger never predicts these.
        if marker in tagger.label_dictionary.get_items():
            tagger.linear.bias.data[tagger.label_dictionary.get_idx_for_item(marker)] = -1000
    tagger.predict(tagged := sentences(), force_token_predictions=True)
    tags[name] = [[token.get_label("tag").value for token in sentence] for sentence in tagged]
    if name == "pickled-modules":  # As Flair saved taggers before 0.12.
        for part in parts:
            vars(part).pop("get_cached_token_index", None)
        state = {**tagger._get_state_dict(), "embeddings": tagger.embeddings}
        torch.save(state, folder / f"{name}.pt", pickle_protocol=4, _use_new_zipfile_serialization=False)
    else:
        tagger.save(folder / f"{name}.pt")

(folder / "expected.json").write_text(json.dumps({"sentences": SENTENCES, "vectors": vectors, "tags": tags}))
