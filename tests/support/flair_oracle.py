"""Runs under Flair's own Python: saves small random models into a folder, with what Flair computes from them."""

import json
import sys
from pathlib import Path
from string import ascii_letters

import torch
from flair.data import Dictionary, Sentence
from flair.embeddings import (
    CharacterEmbeddings,
    FlairEmbeddings,
    OneHotEmbeddings,
    PooledFlairEmbeddings,
    StackedEmbeddings,
    TransformerWordEmbeddings,
    WordEmbeddings,
)
from flair.models import LanguageModel, SequenceTagger
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

SENTENCES = [
    "Jürgen Müller wohnt in der Straße 12 in Köln .",
    "the cat saw the other cat , and THE end",
    "A",
    "Ærø € 𠮷 ¥ 1999 Größenwahnsinnigkeitsverdächtigung",
    "## 77 #7 \u200b 2024 Cat \u00ad",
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


def words(known="the Köln straße ## 0000 cat", size=5, **options):
    vocabulary = {word: row for row, word in enumerate(known.split())}
    return randomized(WordEmbeddings(None, vocab=vocabulary, embedding_length=size, name="glove", **options), 1)


def pieces(kind):
    """A tokenizer of the sort that this kind of encoder has."""
    special = {"cls_token": "<s>", "pad_token": "<pad>", "sep_token": "</s>", "unk_token": "<unk>"}
    letters = sorted(set("".join(SENTENCES[:3])) - {" "})
    if kind == "roberta":
        items = [*special.values(), *sorted(pre_tokenizers.ByteLevel.alphabet()), "Ġt", "he", "Ġthe"]
        merges = [("Ġ", "t"), ("h", "e"), ("Ġt", "he")]
        backend = Tokenizer(models.BPE({item: id for id, item in enumerate(items)}, merges))
        backend.pre_tokenizer = pre_tokenizers.ByteLevel()
    elif kind in ("xlm-roberta", "camembert", "albert"):
        items = [*special.values(), *letters, "▁", "▁the", "er", *(f"▁{letter}" for letter in ascii_letters)]
        backend = Tokenizer(models.Unigram([(item, -1.0) for item in items], unk_id=3))
        backend.pre_tokenizer = pre_tokenizers.Metaspace()
    else:
        items = [*special.values(), *letters, *(f"##{letter}" for letter in letters), "the", "in", "##er"]
        backend = Tokenizer(models.WordPiece({item: id for id, item in enumerate(items)}, unk_token="<unk>"))
        backend.normalizer, backend.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    return PreTrainedTokenizerFast(tokenizer_object=backend, model_max_length=256, **special)


def transformer(kind, settings=(), **options):
    tokenizer, place = pieces(kind), str(folder / "encoders" / kind)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 258}
    sizes["hidden_dim" if kind == "distilbert" else "intermediate_size"] = 8
    sizes |= {"vocab_size": len(tokenizer), "pad_token_id": 1, "initializer_range": 0.3}
    AutoModel.from_config(AutoConfig.for_model(kind, **sizes, **dict(settings))).save_pretrained(place)
    tokenizer.save_pretrained(place)
    return TransformerWordEmbeddings(place, **options)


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

FLERT = {"use_rnn": False, "use_crf": False, "reproject_embeddings": False}
tags, tags_in_context = {}, {}
for name, parts, options in [
    ("words-first", [words(), *strings()], {}),
    ("words-last", [*strings()[::-1], words(stable=True)], {"rnn_layers": 2}),
    ("characters", [characters(), *strings(), words()], {"reproject_embeddings": False}),
    ("characters-alone", [characters()], {}),
    ("no-crf", [*strings(is_lower=True), characters(), words()], {"use_crf": False}),
    ("no-rnn", [strings()[0], words()], {"use_rnn": False}),
    ("bio", strings(), {"tag_format": "BIO"}),
    ("parts-of-speech", [*strings(), words()], {}),
    ("pickled-modules", [words(), characters(), *strings(with_whitespace=False)], {}),
    ("several-words", [words(), *strings(), words("00 #0 #### THE köln in", 3), words("Cat , 1999", 7)], {}),
    ("flert", [transformer("xlm-roberta", use_context=True)], FLERT),
    ("flert-unmarked", [transformer("bert", use_context=True, use_context_separator=False)], FLERT),
    ("all-layers", [transformer("roberta", layers="all", subtoken_pooling="mean")], {}),
    ("first-last", [transformer("bert", layers="-1,0", layer_mean=False, subtoken_pooling="first_last")], {}),
    ("everything", [words(), transformer("distilbert", subtoken_pooling="last"), *strings(), characters()], {}),
    *((kind, [transformer(kind, layers="all")], FLERT) for kind in ("albert", "camembert", "electra", "mpnet")),
    ("modernbert", [transformer("modernbert", {"reference_compile": False})], FLERT),
    ("pooled", [PooledFlairEmbeddings(strings()[0])], {}),
    ("gru", strings(), {"rnn_type": "GRU"}),
    ("one-hot", [OneHotEmbeddings(dictionary("ab"), embedding_length=3)], {}),
]:
    labels = dictionary(["PER", "LOC", "NOUN"], add_unk=False)
    labels.span_labels = name != "parts-of-speech"
    tagger = SequenceTagger(
        parts[0] if options is FLERT else StackedEmbeddings(parts), labels, "tag", hidden_size=8, **options
    )
    tagger.eval()
    for key, parameter in tagger.named_parameters():
        if not key.startswith(("embeddings.", "crf.")):
            parameter.data.normal_(0, 0 if "bias" in key else 5 if key.startswith("linear") else 0.5)
    for marker in ("<START>", "<STOP>"):  # A trained tagger never predicts these.
        if marker in tagger.label_dictionary.get_items():
            tagger.linear.bias.data[tagger.label_dictionary.get_idx_for_item(marker)] = -1000
    together, alone = sentences(), sentences()
    for batch in (together, *([sentence] for sentence in alone)):
        Sentence.set_context_for_sentences(batch)
        tagger.predict(batch, force_token_predictions=True)
    for found, tagged in ((tags, alone), (tags_in_context, together)):
        found[name] = [[token.get_label("tag").value for token in sentence] for sentence in tagged]
    if name == "pickled-modules":  # As Flair saved taggers before 0.12.
        for part in parts:
            vars(part).pop("get_cached_token_index", None)
        state = {**tagger._get_state_dict(), "embeddings": tagger.embeddings}
        torch.save(state, folder / f"{name}.pt", pickle_protocol=4, _use_new_zipfile_serialization=False)
    else:
        tagger.save(folder / f"{name}.pt")

expected = {"sentences": SENTENCES, "vectors": vectors, "tags": tags, "tags in context": tags_in_context}
(folder / "expected.json").write_text(json.dumps(expected))
