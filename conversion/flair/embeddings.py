"""The parts of a Flair checkpoint, in one form whichever version of Flair saved them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers.models.auto.configuration_auto import config_class_to_model_type

from .unpickling import Record

Weights = dict[str, Tensor]


class UnsupportedError(ValueError):
    """Names a part of a checkpoint that has no counterpart here."""


@dataclass
class LanguageModel:
    name: str
    characters: list[str]
    weights: Weights
    is_forward: bool
    newline: str
    with_whitespace: bool = True
    is_lower: bool = False

    @property
    def sizes(self) -> dict[str, Any]:
        """As options of `CharLMConfig`."""
        projection = self.weights.get("proj.weight")
        return {
            "embedding_size": self.weights["encoder.weight"].shape[1],
            "hidden_size": self.weights["rnn.weight_hh_l0"].shape[1],
            "num_hidden_layers": sum(name.startswith("rnn.weight_hh_l") for name in self.weights),
            "projection_size": None if projection is None else len(projection),
            "with_whitespace": self.with_whitespace,
        }

    @property
    def width(self) -> int:
        return self.sizes["projection_size"] or self.sizes["hidden_size"]


@dataclass
class WordVectors:
    name: str
    words: list[str]
    table: Tensor
    """[1 + words, size], with the row for unknown words first."""

    @property
    def width(self) -> int:
        return self.table.shape[1]


@dataclass
class CharacterFeatures:
    name: str
    characters: list[str]
    weights: Weights

    @property
    def width(self) -> int:
        return 2 * self.weights["char_rnn.weight_hh_l0"].shape[1]


@dataclass
class Transformer:
    name: str
    settings: dict[str, Any]
    """Its config, as the transformers of its day had it."""
    weights: Weights
    layers: list[int]
    layer_mean: bool
    pooling: str
    context_words: int
    marks_sentences: bool
    """Whether a special token stands on each side of the sentence, to part it from its context."""
    tokenizer: bytes | str
    """Its files in a zip archive or, from Flair before 0.11, just the name of the model that they came from."""
    is_before_0_12: bool
    """Flair then tokenized a sentence as running text, and pooled each layer's pieces before it joined the layers."""

    @property
    def width(self) -> int:
        return len(self.feature_order)

    @property
    def feature_order(self) -> Tensor:
        """For each of our features, [edges, layers, size], its place among Flair's."""
        edges, layers = len(self.pooling.split("_")), 1 if self.layer_mean else len(self.layers)
        places = torch.arange(edges * layers * (self.settings.get("hidden_size") or self.settings["dim"]))
        return places.view(layers, edges, -1).transpose(0, 1).flatten() if self.is_before_0_12 else places


Embedding = LanguageModel | WordVectors | CharacterFeatures | Transformer


def dictionary_items(dictionary: Record) -> list[str]:
    return [item.decode("utf-8") for item in dictionary.state["idx2item"]]


def under(weights: Mapping[str, Tensor], prefix: str) -> Weights:
    return {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}


def check_is_lstm(weights: Weights, owner: str) -> None:
    gates, size = weights["rnn.weight_hh_l0"].shape
    if gates != 4 * size:
        raise UnsupportedError(f"{owner} with a {'GRU' if gates == 3 * size else 'plain RNN'}")


def language_model(saved: Mapping[str, Any], weights: Weights, *, name: str = "", **options: bool) -> LanguageModel:
    check_is_lstm(weights, "a language model")
    newline = saved.get("document_delimiter", "\n")
    if len(newline) != 1:
        raise UnsupportedError(f"the document_delimiter {newline!r}")
    return LanguageModel(
        name, dictionary_items(saved["dictionary"]), weights, saved["is_forward_lm"], newline, **options
    )


def stacked_embeddings(saved: Any, weights: Weights) -> Iterator[Embedding]:
    """`saved` is a dictionary of parameters or, from Flair before 0.12, the pickled module itself."""
    kind, fields = (saved.kind, _fields(saved)) if isinstance(saved, Record) else (saved["__cls__"], saved)
    name = fields.get("name", "")
    if kind == "StackedEmbeddings":
        for index, part in enumerate(fields["embeddings"]):
            yield from stacked_embeddings(part, under(weights, f"list_embedding_{index}."))
    elif kind in ("FlairEmbeddings", "CharLMEmbeddings"):
        if not fields.get("tokenized_lm", True):
            raise UnsupportedError("FlairEmbeddings with tokenized_lm=False")
        options = {option: fields[option] for option in ("with_whitespace", "is_lower") if option in fields}
        lm = fields.get("model_params") or _fields(fields["lm"])
        yield language_model(lm, under(weights, "lm."), name=name, **options)
    elif kind == "WordEmbeddings":
        yield _word_vectors(name, fields, weights)
    elif kind == "CharacterEmbeddings":
        dictionary = fields.get("char_dictionary") or fields["path_to_char_dict"]
        yield CharacterFeatures(name, dictionary_items(dictionary), weights)
    elif kind in ("TransformerWordEmbeddings", "TransformerEmbeddings", "TransformerEmbedding"):
        yield _transformer(name, fields, under(weights, "model."), is_pickled=isinstance(saved, Record))
    elif kind == "PooledFlairEmbeddings":
        raise UnsupportedError(f"{kind}, whose vectors depend on every text that the tagger has seen before")
    else:
        raise UnsupportedError(kind)


def _fields(module: Record) -> dict[str, Any]:
    return {**module.state.get("_modules", {}), **module.state}


def _word_vectors(name: str, fields: Mapping[str, Any], weights: Weights) -> WordVectors:
    if fields.get("field"):
        raise UnsupportedError(f"WordEmbeddings of the field {fields['field']!r}")
    if "precomputed_word_embeddings" in fields:  # A gensim object, in Flair before 0.10
        keyed = fields["precomputed_word_embeddings"].state
        words = list(keyed.get("index_to_key") or keyed["index2word"])
        vectors = torch.tensor(keyed.get("vectors", keyed.get("syn0")).as_array(), dtype=torch.float32)
        return WordVectors(name, words, torch.cat([torch.zeros_like(vectors[:1]), vectors]))
    rows = fields["vocab"]
    # A table that Flair has made from a gensim object, on loading an older tagger, is not among its weights.
    own = weights or {"embedding.weight": fields["embedding"].state["_parameters"]["weight"].detach()}
    table = own["embedding.weight"][[len(rows), *rows.values()]]
    if fields.get("stable"):
        table = functional.layer_norm(
            table, table.shape[1:], weights.get("layer_norm.weight"), weights.get("layer_norm.bias")
        )
    return WordVectors(name, list(rows), table)


def _transformer(name: str, fields: Mapping[str, Any], weights: Weights, *, is_pickled: bool) -> Transformer:
    if "config_state_dict" in fields:
        settings = {"model_type": "bert", **fields["config_state_dict"]}
    else:  # The model itself, in Flair before 0.8
        config = fields["model"].state["config"]
        settings = {**config.state, "model_type": config_class_to_model_type(config.kind) or config.kind}
    archive, context = fields.get("tokenizer_data"), fields.get("context_length", 64 * fields.get("use_context", 0))
    return Transformer(
        name,
        settings,
        weights,
        layers=[int(layer) for layer in fields.get("layer_indexes") or fields["layers"].split(",")],
        layer_mean=bool(fields.get("layer_mean", fields.get("use_scalar_mix"))),
        pooling=fields.get("subtoken_pooling") or fields["pooling_operation"],
        context_words=context,
        marks_sentences=bool(context and fields.get("use_context_separator")),
        tokenizer=archive.state[0] if archive else fields.get("base_model_name") or name.split("transformer-word-")[-1],
        is_before_0_12=is_pickled,
    )
