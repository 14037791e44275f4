"""Reads the spans of one record, as annotation tools and public corpora write them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from . import field_names

_START = ("start", "startoffset", "startidx", "startpos", "startindex", "startchar", "begin")
_END = ("end", "endoffset", "endidx", "endpos", "endindex", "endchar")
_LABEL = ("label", "labels", "type", "entitytype", "labeltype", "entitygroup", "tag", "entity")
_SURFACE = ("text", "word", "mention", "value", "entity")
_MAX_OFFSET = 2**40


class Annotation(NamedTuple):
    start: int
    end: int
    label: str
    surface: str | None
    line: int = 0
    """Its own line, where that is not its text's."""

    @classmethod
    def checked(cls, start: Any, end: Any, label: Any, surface: Any = None) -> "Annotation":
        if not isinstance(label, (str, int)) or not str(label).strip() or float(start) % 1 or float(end) % 1:
            raise ValueError
        if max(abs(float(start)), abs(float(end))) > _MAX_OFFSET:
            raise ValueError
        stated = surface if isinstance(surface, str) and surface.strip() else None
        return cls(int(start), int(end), str(label).strip(), stated)


def is_declined(record: dict[str, Any]) -> bool:
    """Whether Prodigy's annotator rejected or ignored the record, which is not the same as finding no entities."""
    return record.get("answer") in ("reject", "ignore")


def parse_spans(spans: Any) -> list[Annotation] | None:
    """None if `spans` are in no known form."""
    try:
        return list(_parse(spans)) if isinstance(spans, (list, dict)) else None
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        return None


def _parse(spans: list[Any] | dict[str, Any]) -> Iterator[Annotation]:
    if isinstance(spans, dict) and field_names.matching(spans, _START):  # A dataset's list of records, by column
        yield from _parse([dict(zip(spans, row, strict=True)) for row in zip(*spans.values(), strict=True)])
    elif isinstance(spans, dict):  # CLUENER, whose ends are inclusive
        for kind, mentions in spans.items():
            for mention, places in (mentions or {}).items():
                yield from (Annotation.checked(start, end + 1, kind, mention) for start, end in places or ())
    else:
        for span in spans:
            if isinstance(span, (list, tuple)):  # doccano, GLiNER and spaCy
                yield Annotation.checked(*span[:3])
                continue
            start, end, label, surface = (
                field_names.matching(span, names) for names in (_START, _END, _LABEL, _SURFACE)
            )
            if not (start and end and label):
                raise KeyError
            text = next((span[name] for name in surface if name != label[0]), None)
            for name in span[label[0]] if isinstance(span[label[0]], list) else [span[label[0]]]:
                yield Annotation.checked(span[start[0]], span[end[0]], name, text)
