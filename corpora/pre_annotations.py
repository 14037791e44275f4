"""A model's entities as the records that doccano and Label Studio import, for people to correct."""

import re
from bisect import bisect_left
from collections.abc import Mapping
from typing import Any

from ..configuration.documents import Document, Span
from ..tokenization.plain_text import without_surrogates

_TWO_UTF16_UNITS = re.compile("[\U00010000-\U0010ffff]")


def doccano_record(document: Document, fields: Mapping[str, Any]) -> dict[str, Any]:
    """doccano counts UTF-16 units. A span that this moves states its text, by which other readers can tell."""
    text, spans = _as_shown(document)
    wide = [found.start() for found in _TWO_UTF16_UNITS.finditer(text)]
    labels: list[Any] = []
    for start, end, label in spans:
        first, last = start + bisect_left(wide, start), end + bisect_left(wide, end)
        moved = {"start_offset": first, "end_offset": last, "label": label, "text": text[start:end]}
        labels.append([start, end, label] if last == end else moved)
    return {"text": text, "label": labels} | ({"meta": dict(fields)} if fields else {})


def label_studio_task(document: Document, fields: Mapping[str, Any]) -> dict[str, Any]:
    """For the tool's own template, `<Labels name="label" toName="text">`. It counts code points, as Python does."""
    text, spans = _as_shown(document)
    result = [
        {
            "id": f"entity-{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {"start": start, "end": end, "text": text[start:end], "labels": [label]},
            "score": score,
        }
        for number, ((start, end, label), score) in enumerate(zip(spans, document.scores, strict=True), 1)
    ]
    prediction = {"model_version": "charword", "score": min(document.scores, default=1.0), "result": result}
    return {"data": {"text": text, **fields}, "predictions": [prediction]}


def _as_shown(document: Document) -> tuple[str, list[Span]]:
    """With line ends as `\\n`, since the tools count `\\r\\n` now as one character and now as two."""
    text = without_surrogates(document.text)
    dropped = [found.start() for found in re.finditer("\r\n", text)]
    spans = [
        Span(start - bisect_left(dropped, start), end - bisect_left(dropped, end), label)
        for start, end, label in document.spans
    ]
    return re.sub("\r\n?", "\n", text), spans
