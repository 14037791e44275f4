"""Works out which row of a table is its header, and which columns hold the tokens, the tags and the sentence ids."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from . import field_names
from .layers import NO_TAG, could_be_layer, why_no_entities
from .reading import Reading
from .rows import MAX_TITLE_ROWS, Row
from .tags import BRACKET_TAG, entity_tag, mostly_entity_tags

_CONLL03_NAMES = {4: ["word", "pos", "chunk", "ner"], 5: ["word", "lemma", "pos", "chunk", "ner"]}
_PREFIXES = tuple("BIMELSU")
_PLACE = re.compile(r"[A-Za-z_]{0,8}\d[\w.:,+-]*", re.ASCII)  # An index or offsets: `3`, `1-2`, `w12`, `0:5`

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
    further_tags: list[int] | None
    """Those that may hold further layers, as any past `width` then may. None where the tags mark no entities."""


def find_header(sample: list[Row], reading: Reading, has_titles: bool) -> tuple[list[str], int]:
    """The columns' names, if the file gives them, and the row at which the data begins."""
    token_names = [str(reading.options.token_column or ""), *field_names.TOKENS]
    tag_names = [*field_names.tag_choices(reading), *field_names.TAGS]
    title_widths: Counter[int] = Counter()
    for index, (_, cells) in enumerate(sample[:MAX_TITLE_ROWS]):
        if not cells or (cells[0].startswith("#") and not has_titles):
            continue
        if any(map(entity_tag, cells)) or (len(cells) > 1 and title_widths[len(cells)] > has_titles):
            break  # What stands above a header is no data.
        names = [cell for cell in cells if cell[:1].isalpha()]
        has_tags = field_names.matching(names, tag_names) or not reading.needs_tags
        below = next((cells for _, cells in sample[index + 1 :] if cells and not cells[0].startswith("#")), [])
        stands_above_tags = len(names) == len(cells) == len(below) > 1 and any(map(entity_tag, below[1:]))
        if (has_tags or (stands_above_tags and len(names) > 2)) and field_names.matching(names, token_names):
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

    known = names or _CONLL03_NAMES.get(width, [])
    token = field_names.chosen_column(reading.options.token_column, known, width, reading)
    chosen = [
        field_names.chosen_column(choice, known, max(width, *widths), reading)
        for choice in field_names.tag_choices(reading)
    ]
    tag = chosen[0] if chosen else None
    token = named(field_names.TOKENS, tag) if token is None else token
    if tag is None and has_header:
        tag = named(field_names.TAGS, token)
    if tag is None:
        tag = _entity_column(table, token, names)
    if tag is None:
        tag = named(field_names.TAGS, token)
    if tag is None and reading.needs_tags and usual_width > 1:
        tag = max(column for column in range(usual_width) if column != token)
    if token is None:
        token = _token_column(table, tag)

    sentence, index = named(field_names.SENTENCE_ID, token, tag), None
    if 0 < token <= len(table) and token - 1 not in (tag, sentence) and all(map(str.isdecimal, table[token - 1])):
        numbers = [int(number[-9:]) for number in table[token - 1]]
        steps = Counter(second - first for first, second in pairwise(numbers) if second >= first)
        if 2 * steps[0] < steps.total() < 2 * steps[1] or steps.total() == steps[1]:  # Offsets step further.
            index = token - 1
        elif sentence is None and 2 * steps[0] >= steps.total() and len(set(numbers)) > 1:
            sentence = token - 1
    for role, column in (("token column", token), ("tag column", tag)):
        if column is not None:
            reading.found[role] = column_name(column, names)

    further = None
    if tag is not None and (chosen[1:] or tag >= len(table) or could_be_layer(table[tag])):
        others = (column for column in range(width) if column not in (token, tag))
        further = [column for column in others if column >= len(table) or could_be_layer(table[column])]
        further = [column for column in chosen[1:] if column is not None] if chosen else further
    document = named(field_names.DOCUMENT_ID, token, tag)
    return Columns(width, token, tag if reading.needs_tags else None, sentence, document, index, further)


def prefix_column(body: list[list[str]]) -> int | None:
    """A column of bare `B`, `I` and `O` whose types stand in the next, as in SUC and in tables of spaCy's tokens."""

    def fits(cells: list[str], column: int) -> bool:
        prefix, kind = [*cells[column : column + 2], "", ""][:2]
        return kind in NO_TAG if prefix == "O" else prefix in _PREFIXES and kind not in NO_TAG and not entity_tag(kind)

    for column in range(1, min(map(len, body))):
        if all(fits(cells, column) for cells in body) and {cells[column] for cells in body} >= {"B", "O"}:
            return column
    return None


def with_whole_tag(cells: list[str], column: int) -> list[str]:
    """`B` and `PER` as `B-PER` and `_`, so that the columns keep their numbers."""
    if len(cells) <= column or cells[column] not in ("O", *_PREFIXES) or cells[0].startswith("# "):
        return cells
    tag = "O" if cells[column] == "O" else "-".join(cells[column : column + 2])
    return [*cells[:column], tag, "_", *cells[column + 2 :]]


def column_name(column: int, names: list[str]) -> str:
    return names[column] if column < len(names) and names[column] else str(column + 1)


def _entity_column(table: Table, token: int | None, names: list[str]) -> int | None:
    """The first column of entity tags, which is the outer or the gold one. Chunks are taken where there is no other."""
    if len(table) == 1:
        return None
    others = [column for column in range(len(table)) if column != token]
    if tagged := [column for column in others if mostly_entity_tags(table[column])]:
        return min(tagged, key=lambda column: bool(why_no_entities(column_name(column, names), table[column])))
    # In OntoNotes, names come before the predicates' arguments.
    bracketed = (column for column in others if all(map(BRACKET_TAG.fullmatch, table[column])))
    sparse = (column for column in others if could_be_layer(table[column]) and any(map(entity_tag, table[column])))
    return next(bracketed, next(sparse, None))


def _token_column(table: Table, tag: int | None) -> int:
    """The first column that holds no tags, no numbers such as indices and offsets, and no name that its rows share."""

    def is_no_word(cells: tuple[str, ...]) -> bool:
        is_shared = 2 * sum(first == second for first, second in pairwise(cells)) >= len(cells)
        return is_shared or all(map(_PLACE.fullmatch, cells)) or all(map(entity_tag, cells))

    others = [column for column in range(len(table)) if column != tag] or [0]
    return min(others, key=lambda column: (is_no_word(table[column]), all(map(str.isdecimal, table[column]))))
