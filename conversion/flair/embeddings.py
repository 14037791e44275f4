"""The parts of a Flair checkpoint, in one form whichever version of Flair saved them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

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


Embedding = LanguageModel | WordVectors | CharacterFeatures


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
    table = weights["embedding.weight"][[len(rows), *rows.values()]]
    if fields.get("stable"):
        table = functional.layer_norm(
            table, table.shape[1:], weights.get("layer_norm.weight"), weights.get("layer_norm.bias")
        )
    return WordVectors(name, list(rows), table)
