"""Reads records, from JSON or a dataset: tokens with tags, or text or tokens with spans.

Fields are chosen once for the whole corpus, so that a damaged record cannot pass for one without entities.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import groupby, pairwise
from typing import Any

from ..configuration.documents import Document
from . import field_names
from .annotations import Annotation, is_declined, parse_spans
from .label_studio import label_fields, reviewed_tasks
from .layers import NO_TAG, could_be_layer, with_layers
from .offsets import AnnotatedText, located
from .reading import Entry, Reading, Record
from .record_forms import plain_records
from .tags import Sentence, from_tags, paired
from .text_spans import cuts_word
from .token_spans import in_given_tokens

_SAMPLE_RECORDS = 2000


def read_records(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Entry]:
    records = _accepted(values, reading)
    if not records:
        return []
    options = reading.options
    tokens = _choose_field(records, options.token_column, field_names.TOKENS, lambda value, _: _is_list_of(value, str))
    text = _choose_field(records, options.token_column, field_names.TEXT, lambda value, _: isinstance(value, str))
    if not (tokens or text or options.token_column):
        text = _quoted_field(records)
    if (source := tokens or text) is None:
        raise reading.error(records[0][0], f"has no tokens or text among {list(records[0][1])}. See --token-column.")
    reading.found["token column"] = source
    if not reading.needs_tags:
        words = ((line, _words(_source(record, source, line, reading))) for line, record in records)
        return _numbered([Entry(Document(each, []), [line]) for line, each in words], records)

    tag_choice = next(iter(field_names.tag_choices(reading)), None)
    spans = _choose_field(records, tag_choice, field_names.SPANS, lambda value, _: bool(parse_spans(value)))
    fields = field_names.tag_choices(reading)[1:] if tag_choice else label_fields(records)
    spans = spans or (None if tag_choice else next(iter(fields), None))

    def are_tags(value: Any, record: dict[str, Any]) -> bool:
        """Beside spans, `tags` may well be the document's topics."""
        words: Any = tokens and record.get(tokens)
        return _is_list_of(value, str, int) and (not spans or (_is_list_of(words, str) and len(words) == len(value)))

    tags = _choose_field(records, tag_choice, field_names.TAGS, are_tags)
    if tags and not (spans and _spans_say_more(records, tags, spans)):
        reading.found["tag column"] = tags
        tagged = [(line, record) for line, record in records if record.get(source) or record.get(tags)]
        return _numbered(_with_tags(tagged, source, tags, reading), tagged)
    spans = spans or _choose_field(
        records, tag_choice, field_names.SPANS, lambda value, _: isinstance(value, (list, dict))
    )
    if spans is None:
        raise reading.error(None, f"has no tags or spans among {list(records[0][1])}. Name them with --tag-column.")
    fields = list(dict.fromkeys([spans, *fields]))
    reading.found["tag column"] = ",".join(fields)
    return _numbered(_with_spans(records, tokens, text, fields, reading), records)


def _accepted(values: Iterable[tuple[int, Any]], reading: Reading) -> list[Record]:
    records = []
    for line, record in plain_records(values, reading):
        if reading.needs_tags and is_declined(record):
            reading.report(line, "skipped", "the record has no accepted annotation")
        else:
            records.append((line, record))
    return reviewed_tasks(records, reading)


def _numbered(entries: list[Entry], records: list[Record]) -> list[Entry]:
    """The entries of `records`, in documents where a field names those."""
    if (field := field_names.first_matching(records[0][1], field_names.DOCUMENT_ID)) is None:
        return entries
    runs = groupby(zip(entries, records, strict=True), lambda pair: pair[1][1].get(field))
    return [entry._replace(number=number) for number, (_, run) in enumerate(runs) for entry, _ in run]


def _sample(records: list[Record]) -> list[dict[str, Any]]:
    return [record for _, record in records[:: max(len(records) // _SAMPLE_RECORDS, 1)]]


def _spans_say_more(records: list[Record], tags: str, spans: str) -> bool:
    """Whether the spans nest, which tags cannot show, or the list beside them is as long as the tokens by chance."""
    lengths = [
        (len(record.get(tags) or ()), len(record.get(name) or ()))
        for record in _sample(records)
        for name in field_names.matching(record, field_names.TOKENS)[:1]
        if isinstance(record.get(tags), list) and isinstance(record.get(name), list)
    ]
    if 2 * sum(first == second for first, second in lengths) <= len(lengths):
        return True
    places = (sorted(span[:2] for span in parse_spans(record.get(spans)) or ()) for _, record in records)
    return any(second[0] < first[1] for each in places for first, second in pairwise(each))


def _choose_field(
    records: list[Record], choice: str | int | None, usual: tuple[str, ...], fits: Callable[[Any, dict[str, Any]], bool]
) -> str | None:
    """The field, of those that are `usual` unless there is a `choice`, that fits the most records."""
    sample = _sample(records)
    names = field_names.matching(
        {name for record in sample for name in record}, usual if choice is None else [str(choice), f"{choice}_tags"]
    )
    counts = {name: sum(fits(record.get(name), record) for record in sample) for name in names}
    return max(filter(counts.get, names), key=counts.__getitem__, default=None)


def _quoted_field(records: list[Record]) -> str | None:
    """The field in which the spans' stated texts stand at their offsets, where a project named its fields itself."""
    counts: Counter[str] = Counter()
    for record in _sample(records):
        stated = [span for value in record.values() for span in parse_spans(value) or () if span.surface]
        for name, text in record.items():
            if isinstance(text, str):
                counts[name] += sum(text.startswith(str(span.surface), span.start) for span in stated)
    best, second = [*counts.most_common(2), ("", 0), ("", 0)][:2]
    return best[0] if best[1] > second[1] else None


def _is_list_of(value: Any, *types: type) -> bool:
    return isinstance(value, list) and bool(value) and set(map(type, value)) <= set(types)


def _source(record: dict[str, Any], field: str, line: int, reading: Reading) -> Any:
    value = record.get(field)
    if not (isinstance(value, str) or value == [] or _is_list_of(value, str)):
        raise reading.error(line, f"expected text or tokens in {field!r}, but found {str(value)[:80]}.")
    return value


def _words(source: str | list[str], count: int | None = None) -> list[str]:
    return source if isinstance(source, list) else list(source) if len(source) == count else source.split()


def _with_tags(records: list[Record], source: str, field: str, reading: Reading) -> list[Entry]:
    """Other fields of entity tags, such as GermEval's `nested_ner_tags`, may be further layers."""
    sentences = [_tagged(record, source, field, line, reading) for line, record in records]
    first = records[0][1]
    others = field_names.matching(first, field_names.tag_choices(reading)[1:])
    if reading.options.tag_column is None and could_be_layer(sentences[0].tags):
        others = [name for name, value in first.items() if _is_list_of(value, str) and could_be_layer(value)]
    columns = {
        name: {
            index: tags
            for index, (_, record) in enumerate(records)
            if _is_list_of(tags := record.get(name, []), str)
            and len(tags) == len(sentences[index].tokens)
            and not NO_TAG.issuperset(tags)
        }
        for name in others
        if name not in (source, field)
    }
    return from_tags(with_layers(sentences, columns, reading, is_named=True), reading)


def _tagged(record: dict[str, Any], source: str, field: str, line: int, reading: Reading) -> Sentence:
    tags: Any = record.get(field)
    if not (tags == [] or _is_list_of(tags, str, int)):
        raise reading.error(line, f"expected a list of tags in {field!r}, but found {str(tags)[:80]}.")
    tokens = _words(_source(record, source, line, reading), len(tags))
    return paired(tokens, [str(tag).strip() for tag in tags], line, reading)


def _with_spans(
    records: list[Record], tokens: str | None, text: str | None, fields: list[str], reading: Reading
) -> list[Entry]:
    rows = [(line, record, _annotations(record, fields, line, reading)) for line, record in records]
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
            return located(texts, reading)
    sentences = [(line, _words(_source(row, str(tokens), line, reading)), spans) for line, row, spans in rows]
    return in_given_tokens(sentences, reading)


def _annotations(record: dict[str, Any], fields: list[str], line: int, reading: Reading) -> list[Annotation]:
    """Tools leave a field out where there are no entities. A record that has its spans in another is refused."""
    values = [record[name] for name in fields if record.get(name) is not None]
    usual = [] if values else field_names.matching(record, field_names.SPANS)
    if others := [name for name in usual if parse_spans(record[name])]:
        raise reading.error(line, f"has its spans in {others[0]!r}, where the other records use {fields[0]!r}.")
    annotations = []
    for value in values:
        if (found := parse_spans(value)) is None:
            raise reading.error(line, f"each span needs a start, an end and a label, but found {str(value)[:120]}.")
        annotations += found
    return annotations
