"""Tells a Chinese character LM's tagger what jieba makes of each character: its word's class, and its place in it."""

from .segmenter_adapters import import_for

# Those of names and abbreviations stand alone. Any other counts as its first letter, or else as "other".
_CLASSES = ("nr", "nrfg", "nrt", "ns", "nt", "nz", "j", "n", "v", "a", "m", "eng", "x", "other")
_PLACES = ("first", "inner", "last", "whole")
_FIRST_ROWS = {name: 1 + index * len(_PLACES) for index, name in enumerate(_CLASSES)}

WORD_CLASS_ROWS = [f"{name} {place}" for name in _CLASSES for place in _PLACES]
"""The rows of the tagger's table of vectors, from row 1."""


def word_class_ids(text: str) -> list[int]:
    """The row of each character."""
    ids: list[int] = []
    for word, name in import_for("jieba", "rjieba").tag(text):
        first = _FIRST_ROWS.get(name) or _FIRST_ROWS.get(name[:1], _FIRST_ROWS["other"])
        ids += [first, *[first + 1] * (len(word) - 2), first + 2] if len(word) > 1 else [first + 3]
    return ids
