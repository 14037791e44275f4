"""Adapts an encoder's own tokenizer, so that raw and pre-split text give the same tokens."""

import json
from typing import Any

from tokenizers import Regex, Tokenizer, normalizers, pre_tokenizers, processors

# What a unit is. No token crosses a unit's edge, so an entity can begin or end at any of them.
UNIT_PATTERNS = {
    "character": r"\S",
    "word": r"[\p{Han}\p{P}\p{S}]|[^\s\p{Han}\p{P}\p{S}]+",
}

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
    description["pre_tokenizer"] = json.loads(json.dumps(description["pre_tokenizer"]), object_hook=mark_word_starts)
    adapted = Tokenizer.from_str(json.dumps(description))
    adapted.no_truncation()
    adapted.no_padding()

    def is_unknown(character: str) -> bool:
        unknown = description["model"].get("unk_token")
        return unknown in adapted.encode(character, add_special_tokens=False).tokens

    rewrites: list[Any] = [normalizers.Replace(old, new) for old, new in _LOOKALIKES.items() if is_unknown(old)]
    if is_unknown("B"):
        rewrites.append(normalizers.Lowercase())
    adapted.normalizer = normalizers.Sequence([*rewrites, *_steps(adapted.normalizer)])
    split_units = pre_tokenizers.Split(Regex(UNIT_PATTERNS[unit]), behavior="removed", invert=True)
    adapted.pre_tokenizer = pre_tokenizers.Sequence([split_units, *_steps(adapted.pre_tokenizer)])
    return adapted


def mend_offsets(backend: Tokenizer) -> None:
    """Have each token point at all of its characters, and at no white space. This changes no word's tokens.

    A byte-level tokenizer trims from a word's first token the space that it stands for, which here is not in the text,
    so that the first letter would go. ModernBERT's also has tokens for runs of spaces, which would join a word.
    """
    if backend.post_processor is not None:
        is_sequence = isinstance(backend.post_processor, processors.Sequence)
        for step in backend.post_processor if is_sequence else [backend.post_processor]:
            if hasattr(step, "trim_offsets"):
                step.trim_offsets = False
    added = backend.get_added_tokens_decoder().values()
    # Special tokens are not looked for in the text.
    backend.add_special_tokens([token.content for token in added if token.content.isspace()])


def _steps(component: Any) -> list[Any]:
    return [] if component is None else [component]
