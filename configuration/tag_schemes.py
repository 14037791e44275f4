"""Converts between tag sequences and entity spans, in IOB1, BIO, BIOES, BILOU and BMES."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from .documents import Span

OUTSIDE = "O"
_PREFIXES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}


@lru_cache(maxsize=4096)
def split_tag(tag: str) -> tuple[str, str]:
    """The tag's BIOES prefix and its type: `M-LOC` gives `("I", "LOC")`, and `NOUN` gives `("", "NOUN")`."""
    if len(tag) > 2 and tag[1] == "-" and tag[0] in _PREFIXES:
        return _PREFIXES[tag[0]], tag[2:]
    return "", tag


def as_first(tag: str) -> str:
    """The tag for a unit that must not continue the entity before it."""
    prefix, name = split_tag(tag)
    return {"I": f"B-{name}", "E": f"S-{name}"}.get(prefix, tag)


def marks_entities(labels: Iterable[str]) -> bool:
    """Whether the labels mark spans, as opposed to classing each word as parts of speech do."""
    return all(label == OUTSIDE or split_tag(label)[0] for label in labels)


def is_bio(labels: Sequence[str]) -> bool:
    """Whether the labels are `O`, `B-` and `I-` alone, with a `B-` for each `I-`."""
    return all(label == OUTSIDE or (label.startswith(("B-", "I-")) and f"B-{label[2:]}" in labels) for label in labels)


def bio_labels(types: Iterable[str]) -> list[str]:
    return [OUTSIDE, *(f"{prefix}-{name}" for name in sorted(set(types)) for prefix in "BI")]


def spans_from_tags(tags: Iterable[str]) -> list[Span]:
    """The entities in `tags`. As in conlleval, a tag that has nothing to continue starts an entity."""
    spans: list[Span] = []
    open_type = None
    for position, tag in enumerate(tags):
        prefix, name = split_tag(tag)
        if prefix in ("I", "E") and name == open_type:
            spans[-1] = Span(spans[-1].start, position + 1, name)
        elif prefix:
            spans.append(Span(position, position + 1, name))
        open_type = name if prefix in ("B", "I") else None
    return spans


def tags_from_spans(spans: Iterable[Span], length: int) -> list[str]:
    """BIO tags for `length` items. The spans must not overlap."""
    tags = [OUTSIDE] * length
    for start, end, label in spans:
        tags[start:end] = [f"B-{label}", *[f"I-{label}"] * (end - start - 1)]
    return tags
