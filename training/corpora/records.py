"""Reads records, from JSON or a dataset: tokens with tags, or text with character spans."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ...configuration.tag_schemes import Span
from . import field_names
from .columns import paired
from .sentences import Reading, Sentence
from .text_spans import Annotation, annotated_text, tokenized

_START = ("start", "startoffset", "startidx", "startpos", "startindex", "startchar", "begin")
_END = ("end", "endoffset", "endidx", "endpos", "endindex", "endchar")
_LABEL = ("label", "labels", "type", "entitytype", "labeltype", "entitygroup", "tag", "entity")
_SURFACE = ("text", "word", "mention", "value", "entity")
_JSON_START = re.compile(r'\s*(\[\s*)?(\{\s*"|\[\s*".*"\s*,)')
_BETWEEN_RECORDS = re.compile(r"[\s,]*")


def looks_like_json(text: str) -> bool:
    return bool(_JSON_START.match(text[:100_000]))


def json_records(text: str, reading: Reading) -> Iterator[tuple[int, Any]]:
    """Each value of JSON Lines or of a JSON list, with the line on which it begins."""
    position, end = 0, len(text)
    if outer := re.match(r"\s*\[(?=\s*[\[{\]])", text):
        if not text.rstrip().endswith("]"):
            raise reading.error(text.count("\n") + 1, "the JSON list is not closed. The file may be cut short.")
        position, end = outer.end(), text.rindex("]")
    decoder, line, counted = json.JSONDecoder(), 1, 0
    while (position := _BETWEEN_RECORDS.match(text, position).end()) < end:  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, position), position
        try:
            record, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise reading.error(line, f"is not valid JSON ({error.msg} at line {error.lineno}).") from error
        except (RecursionError, ValueError) as error:
            raise reading.error(line, f"is not valid JSON ({error}).") from error
        yield line, record


def text_field(line: str, names: tuple[str, ...]) -> tuple[dict[str, Any], str]:
    """A line of JSON Lines, and its text: the first of the fields `names` that it has."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"is not valid JSON ({error}).") from error
    if not isinstance(record, dict):
        raise ValueError("is not a JSON object.")
    found = [name for name in names if name in record] or field_names.matching(record, names)
    if not found or not isinstance(record[found[0]], str):
        raise ValueError(f"has no string in the field {names[0]!r}; its fields are {list(record)}. See --text-field.")
    return record, record[found[0]]


def read_records(records: Iterable[tuple[int, Any]], reading: Reading) -> list[Sentence]:
    sentences, annotated, fields = [], False, []
    for line, record in records:
        if isinstance(record, list) and len(record) == 2 and isinstance(record[1], dict):  # spaCy's training pairs
            record = {"text": record[0], **record[1]}
        if not isinstance(record, dict):
            raise reading.error(line, f"expected a JSON object, but found {str(record)[:80]!r}.")
        if isinstance(record.get("data"), dict):  # Label Studio
            record = {**record["data"], **record}
        sentence, has_annotation = _read_record(record, line, reading)
        sentences.append(sentence)
        annotated, fields = annotated or has_annotation, list(record)
    if sentences and not annotated:
        raise reading.error(None, f"has no tags or spans among its fields {fields}. Name them with --tag-column.")
    return tokenized(sentences, reading)


def _read_record(record: dict[str, Any], line: int, reading: Reading) -> tuple[Sentence, bool]:
    """The sentence, and whether it had a field for tags or spans. Without one, it has no entities."""

    def find(choice: str | int | None, usual: tuple[str, ...], role: str, accept: Any) -> Any:
        for name in field_names.matching(record, usual if choice is None else [str(choice)]):
            if accept(record[name]):
                reading.found.setdefault(role, name)
                return record[name]
        return None

    options = reading.options
    tokens = find(options.token_column, field_names.TOKENS, "token column", _is_list_of(str))
    tags = find(options.tag_column, field_names.TAGS, "tag column", _is_list_of(str, int))
    text = None if tokens and tags else find(options.token_column, field_names.TEXT, "token column", _is_text)
    if tokens is None and text is None:
        raise reading.error(line, f"has no tokens or text among its fields {list(record)}. See --token-column.")
    if tags:
        if tokens is None:
            tokens = list(str(text)) if len(str(text)) == len(tags) else str(text).split()
        return paired(tokens, list(map(str, tags)), line, reading), True

    spans = find(options.tag_column, field_names.SPANS, "tag column", lambda value: isinstance(value, (list, dict)))
    try:
        annotations = list(_annotations(spans or []))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"each span needs a start, an end and a label, but found {str(spans)[:120]}."
        raise reading.error(line, cause) from error
    if text is not None:
        return annotated_text(text, annotations, line, reading), spans is not None
    if outside := [span for span in annotations if not 0 <= span.start < span.end <= len(tokens)]:
        raise reading.error(line, f"the span {outside[0].start}..{outside[0].end} lies outside {len(tokens)} tokens.")
    return Sentence(tokens, None, [line], spans=[Span(*span[:3]) for span in annotations]), spans is not None


def _annotations(spans: list[Any] | dict[str, Any]) -> Iterator[Annotation]:
    if isinstance(spans, dict):  # CLUENER, whose ends are inclusive
        for kind, mentions in spans.items():
            for mention, places in (mentions or {}).items():
                yield from (Annotation.checked(start, end + 1, kind, mention) for start, end in places or ())
    elif spans and isinstance(spans[0], dict) and "result" in spans[0]:  # Label Studio: the last annotation counts
        results: list[Any] = next((entry["result"] for entry in reversed(spans) if not entry.get("was_cancelled")), [])
        yield from _annotations([entry["value"] for entry in results if entry.get("type", "labels") == "labels"])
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


def _is_list_of(*types: type) -> Any:
    return lambda value: isinstance(value, list) and set(map(type, value)) <= set(types)


def _is_text(value: Any) -> bool:
    return isinstance(value, str)
