"""Reads records, from JSON or a dataset: tokens with tags, or text or tokens with spans.

Fields are chosen once for the whole corpus, so that a damaged record cannot pass for one without entities.
"""

from collections.abc import Callable, Iterable
from typing import Any

from ..configuration.documents import Document, Span
from . import field_names
from .annotations import Annotation, is_unreviewed, parse_spans
from .reading import Entry, Reading, Record, as_object
from .tags import Sentence, from_tags, paired
from .text_spans import AnnotatedText, cuts_word, repaired

_SAMPLE_RECORDS = 2000


def read_records(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Entry]:
    records = _accepted(values, reading)
    if not records:
        return []
    options = reading.options
    tokens = _choose_field(records, options.token_column, field_names.TOKENS, lambda value, _: _is_list_of(value, str))
    text = _choose_field(records, options.token_column, field_names.TEXT, lambda value, _: isinstance(value, str))
    if (source := tokens or text) is None:
        raise reading.error(records[0][0], f"has no tokens or text among {list(records[0][1])}. See --token-column.")
    reading.found["token column"] = source
    if not reading.needs_tags:
        return [Entry(Document(_words(_source(record, source, line, reading)), []), [line]) for line, record in records]

    spans = _choose_field(records, options.tag_column, field_names.SPANS, lambda value, _: bool(parse_spans(value)))

    def are_tags(value: Any, record: dict[str, Any]) -> bool:
        """Beside spans, `tags` may well be the document's topics."""
        words: Any = tokens and record.get(tokens)
        return _is_list_of(value, str, int) and (not spans or (_is_list_of(words, str) and len(words) == len(value)))

    if tags := _choose_field(records, options.tag_column, field_names.TAGS, are_tags):
        reading.found["tag column"] = tags
        return from_tags((_tagged(record, source, tags, line, reading) for line, record in records), reading)
    spans = spans or _choose_field(
        records, options.tag_column, field_names.SPANS, lambda value, _: isinstance(value, (list, dict))
    )
    if spans is None:
        raise reading.error(None, f"has no tags or spans among {list(records[0][1])}. Name them with --tag-column.")
    reading.found["tag column"] = spans
    return _with_spans(records, tokens, text, spans, reading)


def _accepted(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Record]:
    records = []
    for line, record in values:
        if isinstance(record, list) and len(record) == 2 and isinstance(record[1], dict):  # spaCy's training pairs
            record = {"text": record[0], **record[1]}
        record = as_object(record, line, reading)
        if reading.needs_tags and is_unreviewed(record):
            reading.report(line, "skipped", "the record has no accepted annotation")
        else:  # Label Studio keeps the text under `data`.
            records.append((line, {**record["data"], **record} if isinstance(record.get("data"), dict) else record))
    return records


def _choose_field(
    records: list[Record], choice: str | int | None, usual: tuple[str, ...], fits: Callable[[Any, dict[str, Any]], bool]
) -> str | None:
    """The field, of those that are `usual` unless there is a `choice`, that fits the most records."""
    sample = [record for _, record in records[:: max(len(records) // _SAMPLE_RECORDS, 1)]]
    names = field_names.matching(
        {name for record in sample for name in record}, usual if choice is None else [str(choice), f"{choice}_tags"]
    )
    counts = {name: sum(fits(record.get(name), record) for record in sample) for name in names}
    return max(filter(counts.get, names), key=counts.__getitem__, default=None)


def _is_list_of(value: Any, *types: type) -> bool:
    return isinstance(value, list) and bool(value) and set(map(type, value)) <= set(types)


def _source(record: dict[str, Any], field: str, line: int, reading: Reading) -> Any:
    value = record.get(field)
    if not (isinstance(value, str) or value == [] or _is_list_of(value, str)):
        raise reading.error(line, f"expected text or tokens in {field!r}, but found {str(value)[:80]}.")
    return value


def _words(source: str | list[str], count: int | None = None) -> list[str]:
    return source if isinstance(source, list) else list(source) if len(source) == count else source.split()


def _tagged(record: dict[str, Any], source: str, field: str, line: int, reading: Reading) -> Sentence:
    tags: Any = record.get(field)
    if not (tags == [] or _is_list_of(tags, str, int)):
        raise reading.error(line, f"expected a list of tags in {field!r}, but found {str(tags)[:80]}.")
    tokens = _words(_source(record, source, line, reading), len(tags))
    return paired(tokens, [str(tag).strip() for tag in tags], line, reading)


def _with_spans(
    records: list[Record], tokens: str | None, text: str | None, field: str, reading: Reading
) -> list[Entry]:
    rows = [(line, record, _annotations(record, field, line, reading)) for line, record in records]
    if text is not None:
        texts = [AnnotatedText(line, _source(record, text, line, reading), spans) for line, record, spans in rows]
        if bad := [entry.line for entry in texts if not isinstance(entry.text, str)]:
            raise reading.error(bad[0], f"expected a string in {text!r}.")
        # Where there are tokens too, offsets count those if they all fit them, and as characters would cut words.
        if tokens is None or not (
            any(cuts_word(entry.text, *span[:2]) for entry in texts for span in entry.annotations)
            and all(span.end <= len(_source(row, tokens, line, reading)) for line, row, spans in rows for span in spans)
        ):
            reading.found["token column"] = text
            return repaired(texts, reading)
    return [
        Entry(Document(_words(_source(row, str(tokens), line, reading)), [Span(*span[:3]) for span in spans]), [line])
        for line, row, spans in rows
    ]


def _annotations(record: dict[str, Any], field: str, line: int, reading: Reading) -> list[Annotation]:
    """Tools leave the field out where there are no entities. A record that has its spans in another is refused."""
    if record.get(field) is None:
        if others := [name for name in field_names.matching(record, field_names.SPANS) if parse_spans(record[name])]:
            raise reading.error(line, f"has its spans in {others[0]!r}, where the other records use {field!r}.")
        return []
    if (found := parse_spans(record[field])) is None:
        raise reading.error(line, f"each span needs a start, an end and a label, but found {str(record[field])[:120]}.")
    return found
