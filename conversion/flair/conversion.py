"""Builds charword models from the parts of Flair checkpoints."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from ...configuration.tag_schemes import OUTSIDE, bio_labels, marks_entities, split_tag
from ...inference.loading import (
    CharLMConfig,
    CharLMForCausalLM,
    CharLMForTokenClassification,
    CharLMModel,
    CharLMTokenizer,
    Location,
    load,
)
from ...inference.output_folder import OutputFolder
from .embeddings import (
    CharacterFeatures,
    Embedding,
    LanguageModel,
    Transformer,
    UnsupportedError,
    Weights,
    WordVectors,
    check_is_lstm,
    dictionary_items,
    language_model,
    stacked_embeddings,
    under,
)
from .transformer import stacked_encoder
from .unpickling import read_checkpoint

# The bias of an output that the checkpoint does not have.
_NEVER = -1e4
_START, _STOP = "<START>", "<STOP>"
_LM_NAMES = {"encoder.": "embedding.", "rnn.": "lstm.", "proj.": "projection."}


def convert(
    files: Location | Sequence[Location],
    output: Location,
    *,
    with_whitespace: bool | None = None,
    tokenizer: Location | None = None,
) -> Any:
    """Save a Flair tagger, or one or two Flair language models, as one charword model, and return its pipeline.

    Args:
        with_whitespace: That option of `FlairEmbeddings`. An LM's file does not record it, and nor do the taggers of
            recent Flair versions, which Flair itself reloads with `True`.
        tokenizer: The folder or Hub id of a transformer's tokenizer, in place of the one that the tagger names.
    """
    paths = [files] if isinstance(files, (str, os.PathLike)) else list(files)
    folder = OutputFolder(output)
    checkpoints = [read_checkpoint(path) for path in paths]
    names = " and ".join(map(str, paths))
    try:
        if all("is_forward_lm" in saved for saved in checkpoints):
            lms = [language_model(saved, saved["state_dict"]) for saved in checkpoints]
            converted = _convert_lms(_with_whitespace(lms, with_whitespace))
        elif len(checkpoints) == 1 and "tag_dictionary" in checkpoints[0]:
            saved = checkpoints[0]
            parts = list(stacked_embeddings(saved["embeddings"], under(saved["state_dict"], "embeddings.")))
            converted = _convert_tagger(saved, _with_whitespace(parts, with_whitespace), tokenizer)
        else:
            kind = checkpoints[0].get("__cls__", "this kind of checkpoint")
            raise UnsupportedError(f"{kind}; give one SequenceTagger, or one or two LanguageModels")
    except UnsupportedError as error:
        raise ValueError(f"Cannot convert {names}: charword does not support {error}.") from None
    except (KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise ValueError(f"Cannot convert {names}: it is not laid out as a Flair checkpoint ({error!r}).") from error
    with folder.locked():
        folder.save_model(*converted)
    return load(output)


def _with_whitespace(parts: list[Any], value: bool | None) -> list[Any]:
    return [
        dataclasses.replace(part, with_whitespace=value)
        if isinstance(part, LanguageModel) and value is not None
        else part
        for part in parts
    ]


def _convert_lms(lms: list[LanguageModel]) -> tuple[Any, CharLMTokenizer]:
    if len({lm.is_forward for lm in lms}) < len(lms):
        raise UnsupportedError("two language models of the same direction")
    lms = sorted(lms, key=lambda lm: not lm.is_forward)
    tokenizer = _tokenizer(lms)
    config = CharLMConfig(**_lm_options(lms, tokenizer))
    weights = _lm_weights(lms, tokenizer)
    if not all("decoder.weight" in lm.weights for lm in lms):
        return _built(CharLMModel(config), under(weights, "char_lm.")), tokenizer
    for index, lm in enumerate(lms):
        weight, bias = _select_outputs(
            lm.weights["decoder.weight"], lm.weights["decoder.bias"], lm.characters, tokenizer.symbols
        )
        weights |= {f"decoders.{index}.weight": weight, f"decoders.{index}.bias": bias}
    return _built(CharLMForCausalLM(config), weights), tokenizer


def _convert_tagger(
    saved: Mapping[str, Any], parts: list[Embedding], pieces_from: Location | None
) -> tuple[Any, CharLMTokenizer]:
    lms = sorted((part for part in parts if isinstance(part, LanguageModel)), key=lambda lm: not lm.is_forward)
    vectors = [part for part in parts if isinstance(part, WordVectors)]
    spelling, transformer = (_at_most_one(parts, kind) for kind in (CharacterFeatures, Transformer))
    if pieces_from and not transformer:
        raise UnsupportedError("`--tokenizer` for a tagger without transformer embeddings")
    encoder = stacked_encoder(transformer, pieces_from) if transformer else None
    words = {"words": vectors[0].words, "further_words": [part.words for part in vectors[1:]]} if vectors else {}
    tokenizer = _tokenizer(lms, spelling, **words, **(encoder.tokenizer_options if encoder else {}))
    options, weights = _lm_options(lms, tokenizer), _lm_weights(lms, tokenizer)
    if encoder:
        options |= encoder.options
        weights |= encoder.weights
    if lms:
        size = sum(lm.width for lm in lms)
        weights |= {"standardisation.mean": torch.zeros(size), "standardisation.scale": torch.ones(size)}
    if vectors:
        (rows, size), *further = (list(part.table.shape) for part in vectors)
        options.update(word_vocab_size=rows, word_vector_size=size, further_word_vectors=further)
        weights["word_vectors.weight"] = vectors[0].table
        weights |= {f"word_vectors.further.{index}.weight": part.table for index, part in enumerate(vectors[1:])}
    if spelling:
        table = _select_inputs(spelling.weights["char_embedding.weight"], spelling.characters, tokenizer.symbols)
        options.update(
            character_features="flair",
            character_embedding_size=table.shape[1],
            character_hidden_size=spelling.width // 2,
        )
        weights["character_features.embedding.weight"] = table
        weights |= _bilstm_weights(under(spelling.weights, "char_rnn."), 0, "character_features.lstm.")

    layers = _without_reprojection(saved["state_dict"], _feature_order(parts, [*lms, *vectors, spelling, transformer]))
    num_layers = sum(name.startswith("rnn.weight_hh_l") and "reverse" not in name for name in layers)
    if num_layers:
        check_is_lstm(layers, "a tagger")
        if "rnn.weight_hh_l0_reverse" not in layers:
            raise UnsupportedError("a tagger with bidirectional=False")
        options["tagger_hidden_size"] = layers["rnn.weight_hh_l0"].shape[1]
    for layer in range(num_layers):
        weights |= _bilstm_weights(under(layers, "rnn."), layer, f"layers.{layer}.")

    head_options, head_weights = _head(saved, layers)
    dropout = saved.get("use_locked_dropout", 0.0)
    config = CharLMConfig.from_options(
        **options,
        **head_options,
        tagger_input_size=None,
        tagger_layers=num_layers,
        word_dropout=saved.get("use_word_dropout", 0.0),
        feature_dropout=dropout,
        output_dropout=dropout,
    )
    return _built(CharLMForTokenClassification(config), weights | head_weights), tokenizer


def _at_most_one(parts: list[Embedding], kind: type) -> Any:
    found = [part for part in parts if isinstance(part, kind)]
    if len(found) > 1:
        raise UnsupportedError(f"stacking both {found[0].name} and {found[1].name}")
    return found[0] if found else None


def _tokenizer(lms: list[LanguageModel], spelling: CharacterFeatures | None = None, **options: Any) -> CharLMTokenizer:
    """One vocabulary serves all the parts. Each gets its own `<unk>` row for the characters that it does not know."""
    characters = [character for part in (*lms, spelling) if part for character in part.characters]
    characters += [character.upper() for lm in lms if lm.is_lower for character in lm.characters]
    return CharLMTokenizer.from_symbols(
        (character for character in characters if len(character) == 1),
        newline=lms[0].newline if lms else "\n",
        normalize=False,
        **options,
    )


def _lm_options(lms: list[LanguageModel], tokenizer: CharLMTokenizer) -> dict[str, Any]:
    for lm in lms[1:]:
        if (lm.sizes, lm.newline) != (lms[0].sizes, lms[0].newline):
            raise UnsupportedError(f"language models that differ in their settings: {lms[0].sizes} and {lm.sizes}")
    directions = ["forward" if lm.is_forward else "backward" for lm in lms]
    return {"vocab_size": len(tokenizer), "directions": directions, **(lms[0].sizes if lms else {})}


def _lm_weights(lms: list[LanguageModel], tokenizer: CharLMTokenizer) -> Weights:
    weights: Weights = {}
    for index, lm in enumerate(lms):
        symbols = [symbol.lower() for symbol in tokenizer.symbols] if lm.is_lower else tokenizer.symbols
        theirs = {**lm.weights, "encoder.weight": _select_inputs(lm.weights["encoder.weight"], lm.characters, symbols)}
        for old, new in _LM_NAMES.items():
            weights |= {f"char_lm.lms.{index}.{new}{name}": value for name, value in under(theirs, old).items()}
    return weights


def _select_inputs(table: Tensor, theirs: list[str], ours: list[str]) -> Tensor:
    rows = {item: row for row, item in enumerate(theirs)}
    return table[[rows.get(item, 0) for item in ours]]


def _select_outputs(weight: Tensor, bias: Tensor, theirs: list[str], ours: Sequence[str]) -> tuple[Tensor, Tensor]:
    known = set(theirs)
    missing = torch.tensor([item not in known for item in ours])
    weight, bias = (_select_inputs(values, theirs, list(ours)) for values in (weight, bias))
    return weight.masked_fill(missing[:, None], 0), bias.masked_fill(missing, _NEVER)


def _feature_order(parts: list[Embedding], ours: list[Any]) -> Tensor:
    """For each of our features, its place among Flair's, which are stacked in the order of their names."""
    places, start = {}, 0
    for part in sorted(parts, key=lambda part: part.name):
        places[id(part)] = start + (part.feature_order if isinstance(part, Transformer) else torch.arange(part.width))
        start += part.width
    return torch.cat([places[id(part)] for part in ours if part])


def _without_reprojection(weights: Weights, order: Tensor) -> Weights:
    """The tagger's layers, reading features in our order. Flair's linear layer is folded into the one that follows."""
    if "lstm_init_h" in weights:
        raise UnsupportedError("a tagger with train_initial_hidden_state=True")
    weights = dict(weights)
    first_layers = [name for name in weights if name.startswith("rnn.weight_ih_l0")] or ["linear.weight"]
    for name in first_layers:
        matrix = weights[name].double()
        if "embedding2nn.weight" in weights:
            bias = name.replace("weight", "bias")
            weights[bias] = (weights[bias] + matrix @ weights["embedding2nn.bias"].double()).float()
            matrix = matrix @ weights["embedding2nn.weight"].double()
        weights[name] = matrix[:, order].float()
    return weights


def _bilstm_weights(theirs: Weights, layer: int, prefix: str) -> Weights:
    return {
        f"{prefix}{way}.{name}_l0": theirs[f"{name}_l{layer}{suffix}"]
        for way, suffix in (("rightward", ""), ("leftward", "_reverse"))
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    }


def _head(saved: Mapping[str, Any], layers: Weights) -> tuple[dict[str, Any], Weights]:
    tags = dictionary_items(saved["tag_dictionary"])
    real = [tag for tag in tags if tag not in (_START, _STOP, "<unk>", "")]
    labels = bio_labels(name for prefix, name in map(split_tag, real) if prefix) if marks_entities(real) else real
    marks_ends = marks_entities(real) and any(split_tag(tag)[0] in ("E", "S") for tag in real)
    last_units = [
        "" if label == OUTSIDE else {"B": "S", "I": "E"}[label[0]] + label[1:] for label in labels if marks_ends
    ]
    states = [*labels, *(state or "<no such state>" for state in last_units)]

    weight, bias = _select_outputs(layers["linear.weight"], layers["linear.bias"], tags, states)
    weights = {"head.classifier.weight": weight, "head.classifier.bias": bias}
    # A softmax over BIOES is a CRF whose transitions are all 0.
    use_crf = bool(saved["use_crf"]) or marks_ends
    if saved["use_crf"]:
        to_from = layers["crf.transitions" if "crf.transitions" in layers else "transitions"]
        into_states = _select_inputs(to_from, tags, states)
        weights["head.crf.start"] = into_states[:, tags.index(_START)]
        weights["head.crf.transitions"] = _select_inputs(into_states.T, tags, states)
        weights["head.crf.end"] = _select_inputs(to_from[tags.index(_STOP)], tags, states)
    elif use_crf:
        zeros = torch.zeros(len(states), len(states))
        weights |= {"head.crf.start": zeros[0], "head.crf.transitions": zeros, "head.crf.end": zeros[0]}
    scheme = "BIOES" if marks_ends else "BIO"
    return {
        "id2label": dict(enumerate(labels)),
        "use_crf": use_crf,
        "crf_scheme": scheme,
        "crf_constrained": False,
    }, weights


def _built(model: Any, weights: Weights) -> Any:
    model.load_state_dict(weights)
    return model
