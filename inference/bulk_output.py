"""The output formats of `charword tag`."""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import regex

from ..configuration.tag_schemes import OUTSIDE
from ..pipelines.highlighting import Entities, highlighted
from ..pipelines.tagged_text import TaggedText
from .bulk_input import Record

_SCORE_DIGITS = 4
_VISIBLE_RUN = regex.compile(r"[^\s\p{Cc}\p{Cf}]\S*")
_PAGE_START = """<!DOCTYPE html>
<meta charset="utf-8">
<title>Tagged text</title>
<style>body { font: 1.1em sans-serif; max-width: 50em; margin: 2em auto; padding: 0 1em }</style>
"""


class Tagged(NamedTuple):
    record: Record
    result: TaggedText
    delimiter: str
    """What joins a corpus's tokens into a text."""
    model_fields: dict[str, Any]
    """Names the bundled models, where the text's scripts chose them."""

    @property
    def entities(self) -> Entities:
        return self.result.entities(delimiter=self.delimiter)


class Format(NamedTuple):
    render: Callable[[Tagged], str]
    preamble: str = ""


def find_format(name: str, *, in_colour: bool) -> Format:
    text = "\033[1;36m[{word}]\033[0;2m({label})\033[0m" if in_colour else "[{word}]({label})"
    formats = {
        "text": Format(lambda tagged: highlighted((found := tagged.entities).text, found, text)),
        "jsonl": Format(_as_json),
        "conll": Format(_as_columns),
        "html": Format(lambda tagged: tagged.entities._repr_html_(), _PAGE_START),
    }
    if name not in formats:
        raise ValueError(f"The output format must be one of {', '.join(formats)}, not {name!r}.")
    return formats[name]


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")  # A lone surrogate becomes its JSON escape.


def json_beginning(record: Record) -> bytes:
    """How the record's row of JSON Lines begins, whatever the model finds."""
    fields = json.dumps(_passed_through(record), ensure_ascii=False)
    added = "entities" if isinstance(record.text, str) else "tags"
    return encoded(fields if record.is_bad else f'{fields[:-1]}, "{added}": [')


def _passed_through(record: Record) -> dict[str, Any]:
    return {"input_entities" if name == "entities" else name: value for name, value in record.fields.items()}


def _as_json(tagged: Tagged) -> str:
    record, result, delimiter, model_fields = tagged
    row = _passed_through(record)
    if not isinstance(record.text, str):
        row.update(tags=result.word_tags(), text=delimiter.join(record.text))
    if not record.is_bad:
        row["entities"] = [{**entity, "score": round(entity["score"], _SCORE_DIGITS)} for entity in tagged.entities]
        row |= model_fields
    return json.dumps(row, ensure_ascii=False)


def _as_columns(tagged: Tagged) -> str:
    return "".join(f"{word}\t{tag}\n" for word, tag in _words_and_tags(tagged.result))


def _words_and_tags(result: TaggedText) -> Iterator[tuple[str, str]]:
    """Of raw text, also what no model read, such as emoji."""
    text, position = result.text, 0
    if not isinstance(text, str):
        yield from zip(text, result.word_tags(), strict=True)
        return
    for (start, end), tag in zip(result.units.tolist(), result.word_tags(), strict=True):
        yield from ((word, OUTSIDE) for word in _VISIBLE_RUN.findall(text[position:start]))
        yield "".join(text[start:end].split()), tag  # A word may be wrapped at its hyphen.
        position = end
    yield from ((word, OUTSIDE) for word in _VISIBLE_RUN.findall(text[position:]))
