"""Reads the layouts that are tables. A row is a token, or a whole sentence."""

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import chain, islice

from ..configuration.tag_schemes import OUTSIDE
from .column_roles import Columns, choose_columns, find_header
from .reading import Entry, Reading
from .rows import SAMPLE_LINES, Row, split_on_spaces, unquoted
from .sources import Source
from .tags import Sentence, entity_tag, from_tags, paired

_DOCUMENT_START = "-DOCSTART-"
_DOCUMENT_COMMENT = re.compile(r"#\s*(newdoc|begin document)")
_PLAIN_COMMENT = re.compile(r"#+(\s|begin\b|end\b)")
_LIST_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\d+""")
_LIST = re.compile(rf"\[\s*(?:(?:{_LIST_ITEM.pattern})(?:[,\s]+|(?=\])))*\]")


def column_rows(source: Source) -> Iterator[Row]:
    """Cells between tabs, if most lines have one, or else between spaces. In TSV, quoting is undone."""
    by_tabs = 2 * sum("\t" in line for line in source.sample) > len(source.sample)
    for number, line in enumerate(source.lines, 1):
        if by_tabs and "\t" in line and not line.isspace():
            cells = line.rstrip(" \t").split("\t")
            if " " in line:
                cells = [cell.strip(" ") for cell in cells]
        else:
            cells = split_on_spaces(line)
            if len(cells) == 1 and line.startswith("  "):  # The token is itself a space.
                cells = ["", *cells]
        if '"' in line and source.suffix == ".tsv":
            cells = list(map(unquoted, cells))
            cells = cells if any(cells) else []
        yield number, cells


def read_table(
    rows: Iterator[Row], reading: Reading, *, fixed_names: list[str] | None = None, has_titles: bool = False
) -> list[Entry]:
    """`fixed_names` stand in for a header. With `has_titles`, rows above a header may be as wide as the data."""
    sample = list(islice(rows, SAMPLE_LINES))
    header, first_row = ([], 0) if fixed_names else find_header(sample, reading, has_titles)
    sample = sample[first_row:]
    body = [cells for _, cells in sample if cells and not cells[0].startswith(("#", _DOCUMENT_START))]
    body = body or [cells for _, cells in sample if cells]
    if not body:
        return []

    columns = choose_columns(body, fixed_names or header, reading, has_header=bool(header))
    if columns.tag is None and reading.needs_tags:
        raise reading.error(
            next(line for line, cells in sample if cells), "has one column, where a token and a tag are needed."
        )
    rows = chain(sample, rows)
    tags = [cells[columns.tag] for cells in body if columns.tag is not None and len(cells) > columns.tag]
    if 2 * sum(len(list_items(tag)) > 1 for tag in tags[:100]) > len(tags[:100]):
        return from_tags(_sentence_rows(rows, columns, reading), reading)
    return from_tags(_token_rows(rows, columns, header, set(tags), reading), reading)


def _token_rows(
    rows: Iterator[Row], columns: Columns, header: list[str], known_tags: set[str], reading: Reading
) -> list[Sentence]:
    width, token, tag, sentence_column, document_column, index_column = columns
    # Under a header, a row may leave its last cells empty.
    min_width = max(token, tag or 0) + 1 if header else width
    id_columns = [column for column in (sentence_column, document_column) if column is not None]

    def is_comment(cells: list[str]) -> bool:
        """`#` and `#oslo` are tokens too. A row that could be one is a comment only as a `# ...` above a sentence."""
        is_plain = bool(_PLAIN_COMMENT.match(" ".join(cells)))
        if token == 0 and min_width <= len(cells) <= width:
            has_tag = tag is None or cells[tag] in known_tags or entity_tag(cells[tag]) or cells[tag] == "#"
            return starts_sentence and is_plain and not has_tag
        if starts_sentence and token == 0 and not is_plain:
            reading.report(number, "skipped", f"{' '.join(cells)[:60]!r} is taken for a comment")
        return starts_sentence or is_plain

    sentences: list[Sentence] = []
    starts_sentence, document, first_index = True, 0, ""
    last_ids: dict[int, str] = {}
    for number, cells in rows:
        if not cells or (tag is not None and not cells[0] and not any(cells[: max(token, tag) + 1])):
            starts_sentence = starts_sentence or sentence_column is None
        elif _DOCUMENT_START in cells[: token + 1]:
            starts_sentence, document = True, document + 1
        elif cells[0].startswith("#") and is_comment(cells):
            document += bool(_DOCUMENT_COMMENT.match(" ".join(cells)))
        elif cells != header:  # Files that were joined repeat their header.
            if not min_width <= len(cells) <= width or (tag is not None and not cells[tag]):
                cause = f"expected {width} columns with a token and a tag, but found {' | '.join(cells)[:80]!r}."
                raise reading.error(number, cause)
            for column in id_columns:  # Spreadsheets often give an id on its first row only.
                if column < len(cells) and cells[column] not in ("", last_ids.get(column)):
                    last_ids[column] = cells[column]
                    starts_sentence, document = True, document + (column == document_column)
            if index_column is not None:
                first_index = first_index or cells[index_column]
                starts_sentence = starts_sentence or cells[index_column] == first_index
            if starts_sentence:
                sentences.append(Sentence([], [], [], document))
                tokens, tags, lines, _ = sentences[-1]
                starts_sentence = False
            tokens.append(cells[token] or " ")
            tags.append(OUTSIDE if tag is None else cells[tag])
            lines.append(number)
    return sentences


def _sentence_rows(rows: Iterator[Row], columns: Columns, reading: Reading) -> Iterator[Sentence]:
    assert columns.tag is not None
    for number, cells in rows:
        if cells:
            cells = cells + [""] * (columns.width - len(cells))
            text, tokens, tags = cells[columns.token], list_items(cells[columns.token]), list_items(cells[columns.tag])
            yield paired(list(text) if len(tokens) != len(tags) == len(text) else tokens, tags, number, reading)


def is_list(cell: str) -> bool:
    return bool(_LIST.fullmatch(cell))


def list_items(cell: str) -> list[str]:
    """A list as Python or NumPy prints it, or words between spaces or, as PaddleNLP has it, U+0002."""
    if not is_list(cell):
        return cell.split("\x02") if "\x02" in cell else split_on_spaces(cell)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # An unknown escape stays as it is.
            return [str(ast.literal_eval(item)) for item in _LIST_ITEM.findall(cell)]
    except (ValueError, SyntaxError):
        return split_on_spaces(cell)
