"""The output formats of `charword tag`."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from ..pipelines.highlighting import Entities, highlighted
from ..pipelines.tagging_pipeline import TaggingPipeline
from ..pipelines.unit_pipeline import UnitResults
from .bulk_input import Record

_SCORE_DIGITS = 4
_PAGE_START = """<!DOCTYPE html>
<meta charset="utf-8">
<title>Tagged text</title>
<style>body { font: 1.1em sans-serif; max-width: 50em; margin: 2em auto; padding: 0 1em }</style>
"""


class Tagged(NamedTuple):
    tagger: TaggingPipeline
    record: Record
    results: UnitResults
    chosen_model: str | None = None
    """The bundled model, where the text's script chose it."""

    @property
    def delimiter(self) -> str:
        """What joins a corpus's tokens into a text."""
        return "" if self.tagger.tokenizer.unit == "character" else " "

    @property
    def entities(self) -> Entities:
        return self.tagger.postprocess(self.results, delimiter=self.delimiter)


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
    return encoded(json.dumps(_passed_through(record), ensure_ascii=False))[:-1]


def _passed_through(record: Record) -> dict[str, Any]:
    return {"input_entities" if name == "entities" else name: value for name, value in record.fields.items()}


def _as_json(tagged: Tagged) -> str:
    tagger, record, results, chosen_model = tagged
    row = _passed_through(record)
    if not isinstance(record.text, str):
        row.update(tags=tagger.word_tags(results), text=tagged.delimiter.join(record.text))
    if not record.is_bad:
        row["entities"] = [{**entity, "score": round(entity["score"], _SCORE_DIGITS)} for entity in tagged.entities]
        row |= {"charword_model": chosen_model} if chosen_model else {}
    return json.dumps(row, ensure_ascii=False)


def _as_columns(tagged: Tagged) -> str:
    text, spans, _ = tagged.results
    words = (text[start:end] for start, end in spans) if isinstance(text, str) else text
    return "".join(f"{word}\t{tag}\n" for word, tag in zip(words, tagged.tagger.word_tags(tagged.results), strict=True))
