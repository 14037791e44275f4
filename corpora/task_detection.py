"""Tells a tagged corpus from texts with classes, and from questions."""

import csv
from collections.abc import Sequence
from contextlib import suppress
from itertools import permutations
from typing import Any

from . import field_names
from .example_tables import find_table
from .labelled_texts import are_texts
from .questions import NESTING_FIELDS
from .reading import ReadOptions
from .sources import Source
from .tables import is_list, list_items
from .tags import mostly_entity_tags

_SAMPLE = 200
_MAX_CELL = 10_000


def task_of_options(options: ReadOptions) -> str | None:
    if options.text_column or options.pair_column or options.label_column:
        return "classification"
    return "tagging" if options.token_column or options.tag_column or options.offsets else None


def task_of_records(values: list[tuple[int, Any]]) -> str:
    records = [record for _, record in values[:: max(len(values) // _SAMPLE, 1)] if isinstance(record, dict)]
    names = {name for record in records for name in record}
    if _names_questions(names) or any(
        isinstance(record.get(name), list) and bool(record[name]) and isinstance(record[name][0], dict)
        for record in records
        for name in NESTING_FIELDS
    ):
        return "qa"
    tagging_fields = field_names.matching(names, (*field_names.TOKENS, *field_names.TAGS, *field_names.SPANS))
    classes = field_names.matching(names, field_names.CLASS)
    labels = [record.get(name) for record in records for name in classes[:1]]
    # doccano writes a class as a list of one, and an example without a class as an empty list.
    listed_classes = classes[:1] if any(map(_is_one_label, labels)) else []
    has_structure = any(
        isinstance(value := record.get(name), (list, dict))
        and not (name in listed_classes and (value == [] or _is_one_label(value)))
        for record in records
        for name in tagging_fields
    )
    if not classes or has_structure or _are_tags([label for label in labels if isinstance(label, str)]):
        return "tagging"
    return "classification"


def task_of_table(source: Source) -> str:
    """Examples have a column of differing texts, and no column of tags."""
    start, delimiter = find_table(source)
    if delimiter is None:
        return "tagging"
    lines = source.lines[start : start + _SAMPLE]
    sample = [line[:_MAX_CELL].replace("\0", "") + "\n" for line in lines if line.strip()]
    rows: list[list[str]] = []
    with suppress(csv.Error):  # The rows before one that is cut short are enough.
        rows += csv.reader(
            sample, delimiter=delimiter, quoting=csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
        )
    if not rows:
        return "tagging"
    if _names_questions(rows[0]):
        return "qa"
    has_names = bool(field_names.matching(rows[0], field_names.CLASS)) and len(rows) > 1
    body = [cells for cells in rows[has_names:] if len(cells) == len(rows[0])]
    columns = list(zip(*body, strict=True))
    if (
        len(columns) < 2
        or 4 * len(body) < len(rows)
        or (delimiter != "\t" and source.suffix != ".csv" and not has_names)
    ):
        return "tagging"
    if any(map(_are_tags, columns)) or any(_tags_each_token(*pair) for pair in permutations(columns[:20], 2)):
        return "tagging"
    is_named = has_names and _names_examples(rows[0], columns, lines)
    return "classification" if is_named or any(map(are_texts, columns)) else "tagging"


def _names_examples(header: list[str], columns: list[tuple[str, ...]], lines: list[str]) -> bool:
    """`text,label` heads tokens only where its texts are single words, and something divides them into sentences."""
    if (name := field_names.first_matching(header, field_names.CLASSIFIED_TEXT)) is None:
        return False
    if field_names.matching(header, field_names.WORDS):
        return False
    texts = columns[header.index(name)]
    has_ids = bool(set(field_names.matching(header, field_names.SENTENCE_ID)) - {name})
    has_gaps = "" in (line.strip(" \t,;") for line in "\n".join(lines).strip(" \t,;\n").split("\n"))
    return 2 * sum(" " in text.strip() for text in texts) > len(texts) or not (has_ids or has_gaps)


def _are_tags(cells: Sequence[str]) -> bool:
    """Ids such as `u_123` look like entity tags too, but have no `O` among them."""
    items = [item for cell in cells for item in list_items(cell)]
    is_listed = 2 * sum(is_list(cell) and len(list_items(cell)) > 1 for cell in cells) > len(cells)
    return is_listed or (mostly_entity_tags(items) and any(item in ("O", "o") or item[:2] == "B-" for item in items))


def _names_questions(names: Any) -> bool:
    needed = (field_names.QUESTION, field_names.CONTEXT, field_names.ANSWERS)
    return all(field_names.matching(names, wanted) for wanted in needed)


def _is_one_label(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 1 and isinstance(value[0], (str, int))


def _tags_each_token(texts: Sequence[str], tags: Sequence[str]) -> bool:
    counts = [(len(list_items(cell)), text) for text, cell in zip(texts, tags, strict=True)]
    fitting = sum(count > 1 and count in (len(text), len(list_items(text))) for count, text in counts)
    return 4 * fitting > 3 * len(counts)
