"""Reads the spans of one record, as annotation tools and public corpora write them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from . import field_names

_START = ("start", "startoffset", "startidx", "startpos", "startindex", "startchar", "begin")
_END = ("end", "endoffset", "endidx", "endpos", "endindex", "endchar")
_LABEL = ("label", "labels", "type", "entitytype", "labeltype", "entitygroup", "tag", "entity")
_SURFACE = ("text", "word", "mention", "value", "entity")


class Annotation(NamedTuple):
    start: int
    end: int
    label: str
    surface: str | None

    @classmethod
    def checked(cls, start: Any, end: Any, label: Any, surface: Any = None) -> "Annotation":
        if not isinstance(label, (str, int)) or not str(label).strip() or float(start) % 1 or float(end) % 1:
            raise ValueError
        return cls(int(start), int(end), str(label).strip(), surface if isinstance(surface, str) and surface else None)


def is_unreviewed(record: dict[str, Any]) -> bool:
    """Whether the tool says that the record has no accepted annotation, which is not the same as no entities."""
    if "data" in record and isinstance(attempts := record.get("annotations"), list):  # Label Studio
        return all(isinstance(attempt, dict) and attempt.get("was_cancelled") for attempt in attempts)
    return record.get("answer") in ("reject", "ignore")  # Prodigy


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
    elif spans and isinstance(spans[0], dict) and "result" in spans[0]:  # Label Studio: the last annotation counts
        results: list[Any] = next((entry["result"] for entry in reversed(spans) if not entry.get("was_cancelled")), [])
        yield from _parse([entry["value"] for entry in results if entry.get("type", "labels") == "labels"])
    else:
        for span in spans:
            if isinstance(span, list):  # doccano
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
