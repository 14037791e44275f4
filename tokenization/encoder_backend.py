"""Adapts an encoder's own tokenizer, so that raw and pre-split text give the same tokens."""

import json
from typing import Any

from tokenizers import Tokenizer, normalizers, processors

from .word_splitting import SPACE_AFTER_WORDS, unit_splitter

# Common in Chinese text, and missing from the vocabulary of Chinese BERT.
_LOOKALIKES = {"“": '"', "”": '"', "‘": "'", "’": "'", "—": "-", "…": "."}


def adapt_backend(backend: Tokenizer, unit: str) -> Tokenizer:
    """A copy of `backend` that splits text into units first, and rewrites what its vocabulary cannot spell."""

    def mark_word_starts(step: dict[str, Any]) -> dict[str, Any]:
        # SentencePiece and byte-level vocabularies mark a word's start. A word always gets the mark, a character never.
        if step.get("type") == "Metaspace":
            step["prepend_scheme"] = "always" if unit == "word" else "never"
        elif step.get("type") == "ByteLevel":
            step["add_prefix_space"] = unit == "word"
        return step

    description = json.loads(backend.to_str())
    # No token then crosses a unit's edge, so an entity can begin or end at any of them.
    split_units = json.loads(unit_splitter(unit).__getstate__())
    own = json.loads(json.dumps(description["pre_tokenizer"]), object_hook=mark_word_starts)
    description["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [split_units, *filter(None, [own])]}
    adapted = Tokenizer.from_str(json.dumps(description))
    adapted.no_truncation()
    adapted.no_padding()

    def is_unknown(character: str) -> bool:
        return description["model"].get("unk_token") in adapted.encode(character, add_special_tokens=False).tokens

    rewrites: list[Any] = [normalizers.Replace(old, new) for old, new in _LOOKALIKES.items() if is_unknown(old)]
    if is_unknown("B"):
        rewrites.append(normalizers.Lowercase())
    if unit == "word":  # Lower case or NFKC would hide some edges, as in `end.Start` and `Apple™`.
        rewrites.insert(0, SPACE_AFTER_WORDS)
    adapted.normalizer = normalizers.Sequence([*rewrites, *filter(None, [adapted.normalizer])])
    return adapted


def mend_offsets(backend: Tokenizer) -> None:
    """Have each token point at all of its characters, and at no white space. This changes no word's tokens.

    A byte-level tokenizer trims from a word's first token the space that it stands for, which here is not in the text,
    so that the first letter would go. ModernBERT's also has tokens for runs of spaces, which would join a word.
    """
    steps: Any = backend.post_processor
    for step in steps if isinstance(backend.post_processor, processors.Sequence) else [steps]:
        if hasattr(step, "trim_offsets"):
            step.trim_offsets = False
    added = backend.get_added_tokens_decoder().values()
    # Special tokens are not looked for in the text.
    backend.add_special_tokens([token.content for token in added if token.content.isspace()])
