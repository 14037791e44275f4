"""Works out which row of a table is its header, and which columns hold the tokens, the tags and the sentence ids."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from ..configuration.tag_schemes import OUTSIDE, split_tag
from . import field_names
from .reading import Reading
from .rows import MAX_TITLE_ROWS, Row
from .tags import BRACKET_TAG, entity_tag, mostly_entity_tags

_CONLL03_NAMES = {4: ["word", "pos", "chunk", "ner"], 5: ["word", "lemma", "pos", "chunk", "ner"]}

Table = list[tuple[str, ...]]
"""The first rows, by column."""


class Columns(NamedTuple):
    """Positions in a row, counted from 0."""

    width: int
    token: int
    tag: int | None
    sentence: int | None
    document: int | None
    token_number: int | None
    """The column that numbers each sentence's tokens."""


def find_header(sample: list[Row], reading: Reading, has_titles: bool) -> tuple[list[str], int]:
    """The columns' names, if the file gives them, and the row at which the data begins."""
    token_names = [str(reading.options.token_column or ""), *field_names.TOKENS]
    tag_names = [str(reading.options.tag_column or ""), *field_names.TAGS]
    title_widths: Counter[int] = Counter()
    for index, (_, cells) in enumerate(sample[:MAX_TITLE_ROWS]):
        if not cells or (cells[0].startswith("#") and not has_titles):
            continue
        if any(map(entity_tag, cells)) or (len(cells) > 1 and title_widths[len(cells)] > has_titles):
            break  # What stands above a header is no data.
        names = [cell for cell in cells if cell[:1].isalpha()]
        has_tags = field_names.matching(names, tag_names) or not reading.needs_tags
        if has_tags and field_names.matching(names, token_names):
            return cells, index + 1
        title_widths[len(cells)] += 1
    return [], 0


def choose_columns(body: list[list[str]], names: list[str], reading: Reading, *, has_header: bool) -> Columns:
    widths = Counter(map(len, body))
    usual_width = max(widths, key=lambda width: (widths[width], width))
    table = list(zip(*(cells for cells in body if len(cells) == usual_width), strict=True))
    width = max(usual_width, len(names))

    def named(wanted: tuple[str, ...], *taken: int | None) -> int | None:
        found = (names.index(name) for name in field_names.matching(names, wanted))
        return next((column for column in found if column not in taken), None)

    known, choices = names or _CONLL03_NAMES.get(width, []), (reading.options.token_column, reading.options.tag_column)
    token, tag = (field_names.chosen_column(choice, known, width, reading) for choice in choices)
    token = named(field_names.TOKENS, tag) if token is None else token
    if tag is None and not has_header:
        tag = _entity_column(table, token)
    if tag is None:
        tag = named(field_names.TAGS, token)
    if tag is None and reading.needs_tags and usual_width > 1:
        tag = max(column for column in range(usual_width) if column != token)
    if token is None:
        token = _token_column(table, tag)

    sentence, index = named(field_names.SENTENCE_ID, token, tag), None
    if 0 < token <= len(table) and token - 1 not in (tag, sentence) and all(map(str.isdecimal, table[token - 1])):
        numbers = table[token - 1]
        if 2 * sum(first == second for first, second in pairwise(numbers)) < len(numbers):
            index = token - 1
        elif sentence is None:
            sentence = token - 1
    for role, column in (("token column", token), ("tag column", tag)):
        if column is not None:
            reading.found[role] = names[column] if column < len(names) else str(column + 1)
    document = named(field_names.DOCUMENT_ID, token, tag)
    return Columns(width, token, tag if reading.needs_tags else None, sentence, document, index)


def _entity_column(table: Table, token: int | None) -> int | None:
    """The last column of entity tags. Of those with the same types, the first, which is the outer or the gold one."""
    if len(table) == 1:
        return None
    others = [column for column in range(len(table)) if column != token]
    types = {
        column: {split_tag(entity_tag(tag) or tag)[1] for tag in table[column]} - {OUTSIDE}
        for column in others
        if mostly_entity_tags(table[column])
    }
    if not types:  # In OntoNotes, names come before the predicates' arguments.
        return next((column for column in others if all(map(BRACKET_TAG.fullmatch, table[column]))), None)
    last = max(types, key=lambda column: (bool(types[column]), column))
    return next(column for column in types if column == last or types[column] & types[last])


def _token_column(table: Table, tag: int | None) -> int:
    """The first column, after any that number the tokens or the sentences."""
    others = [column for column in range(len(table)) if column != tag] or [0]
    numbering = [column for column in others[:-1][:3] if all(map(str.isdecimal, table[column]))]
    return next(column for column in others if column > max(numbering, default=-1))
