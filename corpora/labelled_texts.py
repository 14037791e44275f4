"""Reads records that hold a text, or a pair of texts, and one class."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import regex
from datasets import Dataset

from ..tokenization.plain_text import without_surrogates
from . import field_names
from .annotations import is_declined
from .reading import Reading, Record, as_object
from .slips import find_slips, respelt

_WHOLE_NUMBER = re.compile(r"([-+]?\d+)(\.0*)?")
_FRACTION = re.compile(r"[-+]?\d*\.\d+")
_ID = re.compile(r"[-\w]*\d[-\w]*", re.ASCII)
_MORE_THAN_A_TOKEN = regex.compile(r"\S\s+\S+\s+\S|(?:\p{Han}\P{Han}*+){4}")


def labelled_dataset(values: list[tuple[int, Any]], reading: Reading) -> Dataset:
    records = [(line, as_object(record, line, reading)) for line, record in values]
    if not records:
        raise reading.error(None, "holds no examples.")
    fields = _choose_fields(records, reading)
    reading.found.update({f"{role.removeprefix('text_')} column": field for role, field in fields.items()})
    label_field = fields.pop("label")

    no_consensus = "-" if label_field == "gold_label" else None  # As SNLI and MultiNLI mark it
    columns: dict[str, list[Any]] = {name: [] for name in (*fields, "label", "document")}
    documents: dict[str, int] = {}  # Rows that repeat a text are held out together.
    lines = []
    for line, record in records:
        if is_declined(record):
            reading.report(line, "skipped", "the example was not accepted")
            continue
        if (label := _label(record, label_field, line, reading)) is None or label == no_consensus:
            reading.report(line, "skipped", "the example has no label")
            continue
        for name, field in fields.items():
            if not isinstance(text := record.get(field), str):
                raise reading.error(line, f"expected a text in {field!r}, but found {str(text)[:80]}.")
            columns[name].append(without_surrogates(text))
        columns["label"].append(label)
        lines.append(line)
        columns["document"].append(documents.setdefault(columns["text"][-1], len(documents)))
    if not documents:
        raise reading.error(None, f"has no labels in {label_field!r}. See --label-column.")
    slips = find_slips(Counter(columns["label"]))
    labels = [respelt(label, slips, line, reading) for label, line in zip(columns["label"], lines, strict=True)]
    return Dataset.from_dict({**columns, "label": labels})


def _label(record: dict[str, Any], field: str, line: int, reading: Reading) -> str | None:
    """None where the label is withheld, as datasets mark it. An empty cell may be a broken row, and is refused."""
    value = record.get(field, "")
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if value is None or value == []:
        return None
    if isinstance(value, (list, dict)) or not (label := without_surrogates(str(value).strip())):
        raise reading.error(line, f"expected one label in {field!r}, but found {str(value)[:80]!r}.")
    if whole := _WHOLE_NUMBER.fullmatch(label):
        label = whole[1]  # pandas saves 1 as 1.0 once a column has had a gap.
    elif _FRACTION.fullmatch(label):
        raise reading.error(line, f"has the score {label} in {field!r}, where a class is needed. See --label-column.")
    if names := reading.options.tag_names:
        if not (label.isdecimal() and int(label) < len(names)):
            raise reading.error(line, f"the label {label!r} is not a number of --label-names.")
        return names[int(label)].strip()
    return label


def _choose_fields(records: list[Record], reading: Reading) -> dict[str, str]:
    """The field for `text`, `label` and perhaps `text_pair`: as the user chose, by its name, or by what it holds."""
    names, options = list(dict.fromkeys(name for _, record in records for name in record)), reading.options

    choices = (options.label_column, options.text_column, options.pair_column)
    columns = (field_names.chosen_column(choice, names, len(names), reading) for choice in choices)
    label, text, pair = (None if column is None else names[column] for column in columns)
    free = [name for name in names if name not in (label, text, pair)]
    label = label or field_names.first_matching(free, field_names.CLASS)
    if text is None and pair is None:
        pairs = (field_names.matching(free, wanted) for wanted in field_names.PAIRS)
        text, pair = next((found for found in pairs if len(found) == 2), (None, None))
    text = text or field_names.first_matching(free, field_names.CLASSIFIED_TEXT)

    unused = [name for name in free if name not in (label, text, pair)]
    unknown = {name: [str(record.get(name, "")) for _, record in records] for name in unused}
    unknown = {name: cells for name, cells in unknown.items() if not _are_ids(cells)}
    if label is None:
        label = _column_of_classes(unknown, reading)
        del unknown[label]
    if text is None:
        texts = [name for name, cells in unknown.items() if not _are_classes(cells) or len(unknown) == 1]
        if not 1 <= len(texts) <= 2 - (pair is not None):
            raise reading.error(None, f"it is unclear which of {', '.join(names)} holds the text. See --text-column.")
        text, pair = texts[0], pair or (texts[1] if texts[1:] else None)
    elif pair is None and options.text_column is None:
        further = [
            name for name, cells in unknown.items() if are_texts(cells) and isinstance(records[0][1].get(name), str)
        ]
        if further:
            advice = f"For pairs give --pair-column {further[0]}, and for single texts --text-column {text}"
            raise reading.error(None, f"has texts in both {text!r} and {further[0]!r}. {advice}.")
    return {"text": text, **({"text_pair": pair} if pair else {}), "label": label}


def _column_of_classes(columns: dict[str, list[str]], reading: Reading) -> str:
    """The only one that repeats its values or, in a file too short for that, the one with far the shortest cells."""
    candidates = [name for name, cells in columns.items() if _are_classes(cells)]
    if not candidates:
        sizes = {name: sum(map(len, cells)) for name, cells in columns.items()}
        candidates = [name for name, size in sizes.items() if 2 * size <= max(sizes.values())]
    if len(candidates) != 1:
        raise reading.error(None, f"it is unclear which of {', '.join(columns)} holds the label. See --label-column.")
    return candidates[0]


def are_texts(cells: Sequence[str]) -> bool:
    return 2 * len(set(filter(_MORE_THAN_A_TOKEN.search, cells))) > len(cells)


def _are_classes(cells: list[str]) -> bool:
    return len(set(cells)) ** 2 <= 2 * len(cells) and 2 * len(set(cells)) <= len(cells) and max(map(len, cells)) < 100


def _are_ids(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) > 2 and all(map(_ID.fullmatch, cells))
