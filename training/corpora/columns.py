"""Reads tables: column files, CoNLL-U and spreadsheets. A row is a token, or in a spreadsheet a whole sentence."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

from ...configuration.tag_schemes import split_tag
from . import field_names
from .rows import SAMPLE_LINES, Row, split_on_spaces
from .sentences import Reading, Sentence
from .tags import entity_tag, mostly_entity_tags

_CONLLU_COLUMNS = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
_CONLL03_COLUMNS = {4: ["word", "pos", "chunk", "ner"], 5: ["word", "lemma", "pos", "chunk", "ner"]}
_MAX_TITLE_ROWS = 20
_DOCUMENT_START = "-DOCSTART-"
_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # CoNLL-U's multiword tokens and empty nodes


class _Columns(NamedTuple):
    """Positions in a row, counted from 0."""

    width: int
    token: int
    tag: int | None
    sentence: int | None = None
    document: int | None = None


def read_table(rows: Iterator[Row], reading: Reading) -> list[Sentence]:
    is_conllu = reading.found["layout"] == "conllu"
    sample = list(islice(rows, SAMPLE_LINES))
    header = None if is_conllu else _find_header(sample, reading)
    names = _CONLLU_COLUMNS if is_conllu else [] if header is None else sample[header][1]
    sample = sample if header is None else sample[header + 1 :]
    body = [cells for _, cells in sample if cells and not cells[0].startswith(("#", _DOCUMENT_START))]
    body = body or [cells for _, cells in sample if cells]
    if not body:
        return []

    columns = _choose_columns(body, names, reading)
    rows = chain(sample, rows)
    if is_conllu:
        rows = (row for row in rows if not (row[1] and _NOT_A_WORD.fullmatch(row[1][0])))
    if columns.tag is not None and _holds_sentences(body, columns):
        return list(_sentence_rows(rows, columns, reading))
    known_tags = {cells[columns.tag] for cells in body if columns.tag is not None and len(cells) > columns.tag}
    return _token_rows(rows, columns, names, known_tags, reading)


def _find_header(sample: list[Row], reading: Reading) -> int | None:
    """The row that names a token column and a tag column. Only titles, which hold no tags, may stand above it."""
    token_names = [str(reading.options.token_column or ""), *field_names.TOKENS]
    tag_names = [str(reading.options.tag_column or ""), *field_names.TAGS]
    for index, (_, cells) in enumerate(sample[:_MAX_TITLE_ROWS]):
        if any(map(entity_tag, cells)):
            break
        names = [cell for cell in cells if cell[:1].isalpha()]
        if field_names.matching(names, token_names) and field_names.matching(names, tag_names):
            return index
    return None


def _choose_columns(body: list[list[str]], names: list[str], reading: Reading) -> _Columns:
    widths = Counter(map(len, body))
    width = max(widths, key=lambda width: (widths[width], width))
    table = list(zip(*(cells for cells in body if len(cells) == width), strict=True))
    options = reading.options

    def named(wanted: tuple[str, ...], *taken: int | None) -> int | None:
        found = (names.index(name) for name in field_names.matching(names, wanted))
        return next((column for column in found if column not in taken), None)

    def chosen(choice: str | int | None) -> int | None:
        if choice is None:
            return None
        known = names or _CONLL03_COLUMNS.get(width, [])
        total = max(width, len(names))
        if found := field_names.matching(known, [str(choice)] if str(choice)[:1].isalpha() else []):
            return known.index(found[0])
        if re.fullmatch(r"-?\d+", str(choice)) and 0 < abs(int(choice)) <= total:
            return int(choice) - 1 if int(choice) > 0 else total + int(choice)
        choices = f"a number from 1 to {total}" + (f", or one of {', '.join(known)}" if known else "")
        raise reading.error(None, f"has no column {choice!r}. Give {choices}.")

    token, tag = chosen(options.token_column), chosen(options.tag_column)
    token = named(field_names.TOKENS, tag) if token is None else token
    tag = named(field_names.TAGS, token) if tag is None else tag
    if tag is None and width > 1:
        tag = _guess_tag_column(table, token)
    if token is None:
        token = _guess_token_column(table, tag)
    sentence = named(field_names.SENTENCE_ID, token, tag)
    if sentence is None and token == 1 and tag != 0 and _numbers_sentences(table[0]):
        sentence = 0
    for role, column in (("token column", token), ("tag column", tag)):
        if column is not None:
            reading.found[role] = names[column] if column < len(names) else str(column + 1)
    return _Columns(max(width, len(names)), token, tag, sentence, named(field_names.DOCUMENT_ID, token, tag))


def _guess_tag_column(table: list[tuple[str, ...]], token: int | None) -> int:
    """The last column of entity tags, or else the last. Of those with the same types, the first: outer, or gold."""
    others = [column for column in range(len(table)) if column != token]
    types = {
        column: {split_tag(entity_tag(tag) or "")[1] for tag in table[column]} - {"O", ""}
        for column in others
        if mostly_entity_tags(table[column])
    }
    if not types:
        return others[-1]
    last = max(types, key=lambda column: (bool(types[column]), column))
    return next(column for column in types if column == last or types[column] & types[last])


def _guess_token_column(table: list[tuple[str, ...]], tag: int | None) -> int:
    """The first column, after any that number the tokens or the sentences."""
    others = [column for column in range(len(table)) if column != tag]
    numbering = [column for column in others[:-1][:3] if all(cell.isdecimal() for cell in table[column])]
    return next(column for column in others if column > max(numbering, default=-1))


def _numbers_sentences(column: tuple[str, ...]) -> bool:
    repeats = sum(first == second for first, second in pairwise(column))
    return all(cell.isdecimal() for cell in column) and 2 * repeats >= len(column)


def _token_rows(
    rows: Iterator[Row], columns: _Columns, names: list[str], known_tags: set[str], reading: Reading
) -> list[Sentence]:
    width, token, tag, sentence_column, document_column = columns
    # Under a header, a row may leave its last cells empty.
    min_width = max(token, tag or 0) + 1 if names and reading.found["layout"] != "conllu" else width
    has_entities = mostly_entity_tags(known_tags)

    def is_comment(cells: list[str]) -> bool:
        """`#` and `#oslo` are tokens too. A row that could be one is a comment only as the `# ...` above a sentence."""
        if token == 0 and min_width <= len(cells) <= width:
            has_tag = tag is None or cells[tag] in known_tags or entity_tag(cells[tag]) or cells[tag] == "#"
            return starts_sentence and not has_tag and (has_entities or cells[0] == "#")
        return starts_sentence or cells[0].split()[0] == "#" != " ".join(cells)

    sentences: list[Sentence] = []
    starts_sentence, document = True, 0
    last_ids: dict[int | None, str] = {}
    for number, cells in rows:
        if not cells:
            starts_sentence = starts_sentence or sentence_column is None
        elif _DOCUMENT_START in cells[: token + 1]:
            starts_sentence, document = True, document + 1
        elif cells[0].startswith("#") and is_comment(cells):
            document += "newdoc" in " ".join(cells).split()[:2]
        elif cells != names:  # Files that were joined repeat their header.
            if not min_width <= len(cells) <= width or (tag is not None and not cells[tag]):
                cause = f"expected {width} columns with a token and a tag, but found {' | '.join(cells)[:80]!r}."
                raise reading.error(number, cause)
            if sentence_column is not None or document_column is not None:
                for column in (sentence_column, document_column):
                    # Spreadsheets often give an id on its first row only.
                    if column is not None and column < len(cells) and cells[column] not in ("", last_ids.get(column)):
                        last_ids[column] = cells[column]
                        starts_sentence, document = True, document + (column == document_column)
            if starts_sentence:
                tokens, tags, lines = [], [], []  # type: list[str], list[str], list[int]
                sentences.append(Sentence(tokens, tags, lines, document))
                starts_sentence = False
            tokens.append(cells[token] or " ")
            tags.append("O" if tag is None else cells[tag])
            lines.append(number)
    return sentences


def _holds_sentences(body: list[list[str]], columns: _Columns) -> bool:
    assert columns.tag is not None
    full = [cells for cells in body if len(cells) > max(columns.token, columns.tag)]
    return 2 * sum(" " in cells[columns.tag] and " " in cells[columns.token] for cells in full) > len(body)


def _sentence_rows(rows: Iterator[Row], columns: _Columns, reading: Reading) -> Iterator[Sentence]:
    assert columns.tag is not None
    for number, cells in rows:
        if cells:
            cells = cells + [""] * (columns.width - len(cells))
            yield paired(_items(cells[columns.token]), _items(cells[columns.tag]), number, reading)


def _items(cell: str) -> list[str]:
    """Words between spaces, or a list as pandas writes it."""
    if re.fullmatch(r"""\[(['"].*['"]|[\d, ]+)\]""", cell, re.DOTALL):
        try:
            return [str(item) for item in ast.literal_eval(cell)]
        except (ValueError, SyntaxError):
            pass
    return split_on_spaces(cell)


def paired(tokens: list[str], tags: list[str], line: int, reading: Reading) -> Sentence:
    if len(tokens) != len(tags):
        raise reading.error(line, f"has {len(tags)} tags for {len(tokens)} tokens.")
    return Sentence(tokens, tags, [line])
