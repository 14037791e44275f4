"""Splits JSON and JSON Lines into records."""

import json
import re
from collections.abc import Iterator
from typing import Any

from . import field_names
from .text_files import InputError

_BETWEEN_RECORDS = re.compile(r"[\s,]*")


def json_records(text: str, name: str) -> Iterator[tuple[int, Any]]:
    """Each value of JSON Lines or of a JSON list, with the line on which it begins."""
    position, end = 0, len(text)
    if outer := re.match(r"\s*\[(?=\s*[\[{\]])", text):
        if not text.rstrip().endswith("]"):
            raise InputError(name, text.count("\n") + 1, "the JSON list is not closed. The file may be cut short.")
        position, end = outer.end(), text.rindex("]")
    decoder, line, counted = json.JSONDecoder(), 1, 0
    while (position := _BETWEEN_RECORDS.match(text, position).end()) < end:  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, position), position
        try:
            record, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(name, line, f"is not valid JSON ({error.msg} at line {error.lineno}).") from error
        except (RecursionError, ValueError) as error:
            raise InputError(name, line, f"is not valid JSON ({error}).") from error
        yield line, record


def text_field(line: str, names: tuple[str, ...]) -> tuple[dict[str, Any], str]:
    """A line of JSON Lines, and its text."""
    record = parsed_line(line)
    return record, record[text_name(record, names)] or ""


def parsed_line(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"is not valid JSON ({error}).") from error


def text_name(record: Any, names: tuple[str, ...]) -> str:
    """The first of the fields `names` that the record has. It holds a string, or null for a missing text."""
    if not isinstance(record, dict):
        raise ValueError("is not a JSON object.")
    found = [name for name in names if name in record] or field_names.matching(record, names)
    if not found or not isinstance(record[found[0]], str | None):
        raise ValueError(f"has no string in the field {names[0]!r}; its fields are {list(record)}. See --text-field.")
    return found[0]
