"""Reads the layouts that are tables. A row is a token, or a whole sentence."""

import ast
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice, pairwise

from ..configuration.tag_schemes import OUTSIDE
from . import field_names
from .column_roles import Columns, choose_columns, column_name, find_header, prefix_column, with_whole_tag
from .layers import NO_TAG, Column, with_layers
from .reading import Entry, Reading
from .rows import SAMPLE_LINES, Row, split_on_spaces, unquoted
from .sources import Source
from .tags import MAX_LAYERS, Sentence, entity_tag, from_tags, paired

_DOCUMENT_START = ("-DOCSTART-", "-docstart-", "-Docstart-")
_DOCUMENT_COMMENT = re.compile(r"#\s*(?:newdoc|begin document|((?:\w+:)?doc(?:ument)?_?id\s*=.*))", re.IGNORECASE)
_PLAIN_COMMENT = re.compile(r"#+(\s|begin\b|end\b)")
_MARKUP = re.compile(r"</?([A-Za-z]++)[^<>]*>")  # On a line of its own, as in FiNER and in vertical files
_DOCUMENT_ELEMENTS, _SENTENCE_ELEMENTS = ("doc", "text", "headline"), ("s", "p", "sentence", "ingress", "body")
_QUOTATION_MARK = re.compile(r'"(?<![^\t\n]")(?:""")?(?![^\t\n])')  # As a cell: bare, or as spreadsheets write it
_WORD_OF_TYPE = re.compile(r"(?:[^\W\d_]|[&/()'-])+|\d")
_MAX_SPACED_TYPES = 50
_LIST_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\d+""")
_LIST = re.compile(rf"\[\s*(?:(?:{_LIST_ITEM.pattern})(?:[,\s]+|(?=\])))*\]")


def column_rows(source: Source) -> Iterator[Row]:
    """Cells between tabs, if most lines have one, or else between spaces. A spreadsheet's quoting is undone."""
    by_tabs = 2 * sum("\t" in line for line in source.sample) > len(source.sample)
    quotation_marks = set(_QUOTATION_MARK.findall(source.text)) if by_tabs else set()
    is_quoted = '"' not in quotation_marks and (source.suffix == ".tsv" or bool(quotation_marks))
    last = None if by_tabs else _column_of_spaced_tags(source.sample)
    for number, line in enumerate(source.lines, 1):
        if by_tabs and "\t" in line and not line.isspace():
            cells = line.rstrip(" \t").split("\t")
            if " " in line:
                cells = [cell.strip(" ") for cell in cells]
        else:
            cells = split_on_spaces(line)
            if len(cells) == 1 and line.startswith("  "):  # The token is itself a space.
                cells = ["", *cells]
            elif last and _is_spaced_tag(cells[last:]):
                cells[last:] = [" ".join(cells[last:])]
        if is_quoted and '"' in line:
            cells = list(map(unquoted, cells))
            cells = cells if any(cells) else []
        yield number, cells


def _column_of_spaced_tags(sample: list[str]) -> int | None:
    """The last column, if its types can hold spaces, as in `Maria -X- _ B-Person Name`. Links to pages are no types."""
    rows = list(map(split_on_spaces, sample))
    places = Counter(len(cells) - 1 for cells in rows if cells[-1:] == [OUTSIDE] and cells[0] not in _DOCUMENT_START)
    if not places:
        return None
    last = places.most_common(1)[0][0]
    spaced = [cells for cells in rows if _is_spaced_tag(cells[last:])]
    are_links = 2 * sum(cells[0] in cells[last + 1 :] for cells in spaced) > len(spaced)
    types = {" ".join(cells[last:])[2:] for cells in spaced}
    return last if len(types) <= _MAX_SPACED_TYPES and not are_links else None


def _is_spaced_tag(cells: list[str]) -> bool:
    is_tag = len(cells) > 1 and entity_tag(cells[0]) not in (None, OUTSIDE)
    return is_tag and all(_WORD_OF_TYPE.fullmatch(word) and not entity_tag(word) for word in cells[1:])


def read_table(
    rows: Iterator[Row], reading: Reading, *, fixed_names: list[str] | None = None, has_titles: bool = False
) -> list[Entry]:
    """`fixed_names` stand in for a header. With `has_titles`, rows above a header may be as wide as the data."""
    sample = list(islice(rows, SAMPLE_LINES))
    if _is_double_spaced(sample):
        rows = (row for before, row in pairwise(chain([(0, [])], sample, rows)) if row[1] or not before[1])
        sample = list(islice(rows, SAMPLE_LINES))
    header, first_row = ([], 0) if fixed_names else find_header(sample, reading, has_titles)
    sample = sample[first_row:]
    body = [cells for _, cells in sample if cells and not cells[0].startswith(("#", *_DOCUMENT_START))]
    body = [cells for cells in body if not (cells[0].startswith("<") and cells[-1].endswith(">"))]
    body = body or [cells for _, cells in sample if cells]
    if not body:
        return []

    rows = chain(sample, rows)
    if reading.options.tag_column is None and (prefixes := prefix_column(body)) is not None:
        rows = ((number, with_whole_tag(cells, prefixes)) for number, cells in rows)
        body = [with_whole_tag(cells, prefixes) for cells in body]
    columns = choose_columns(body, fixed_names or header, reading, has_header=bool(header))
    if columns.tag is None and reading.needs_tags:
        raise reading.error(
            next(line for line, cells in sample if cells), "has one column, where a token and a tag are needed."
        )
    tags = [cells[columns.tag] for cells in body if columns.tag is not None and len(cells) > columns.tag]
    if 2 * sum(len(list_items(tag)) > 1 for tag in tags[:100]) > len(tags[:100]):
        return from_tags(_sentence_rows(rows, columns, reading), reading)
    sentences, further = _token_rows(rows, columns, header, set(tags), reading)
    named = {column_name(column, fixed_names or header): further[column] for column in sorted(further)}
    is_named = bool(field_names.matching([reading.found.get("tag column", "")], field_names.TAGS))
    ragged = {name for name, column in zip(named, sorted(further), strict=True) if column >= columns.width}
    return from_tags(with_layers(sentences, named, reading, is_named=is_named, ragged=ragged), reading)


def _is_double_spaced(sample: list[Row]) -> bool:
    """As Python's `csv` writes on Windows, with CR CR LF: an empty row after each, and so three after a sentence."""
    shape = "".join("x" if cells else " " for _, cells in sample).strip()
    return "xx" not in shape and "x x" in shape and "x   x" in shape


def _token_rows(
    rows: Iterator[Row], columns: Columns, header: list[str], known_tags: set[str], reading: Reading
) -> tuple[list[Sentence], dict[int, Column]]:
    """The sentences, and the columns that may hold further layers."""
    width, token, tag, sentence_column, document_column, index_column, further_tags = columns
    last_needed = max(token, tag or 0)
    # Under a header, a row may leave its last cells empty. So may any row whose last cells are inner layers.
    optional = range(width) if header else further_tags or []
    min_width = max(last_needed, *(column for column in range(width) if column not in optional), 0) + 1
    id_columns = [column for column in (sentence_column, document_column) if column is not None]
    is_chosen = reading.options.tag_column is not None

    def fits(cells: list[str]) -> bool:
        """Cells past the usual ones are the tags of inner layers."""
        if len(cells) <= width:
            return len(cells) >= min_width
        last_cells = cells[min(width - 1, tag or width) :]
        return further_tags is not None and all(cell in NO_TAG or entity_tag(cell) for cell in last_cells)

    def is_comment(cells: list[str]) -> bool:
        """`#` and `#oslo` are tokens too. A row that could be one is a comment only as a `# ...` above a sentence."""
        is_plain = bool(_PLAIN_COMMENT.match(" ".join(cells)))
        if token == 0 and fits(cells):
            has_tag = len(cells) == width if tag is None else _is_tag(cells[tag], known_tags)
            return starts_sentence and is_plain and not has_tag
        if starts_sentence and token == 0 and not is_plain:
            reading.report(number, "skipped", f"{' '.join(cells)[:60]!r} is taken for a comment")
        return starts_sentence or is_plain

    sentences: list[Sentence] = []
    marks: dict[int, dict[int, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))  # By column, sentence, token
    starts_sentence, document, first_index, document_name = True, 0, "", None
    last_ids: dict[int, str] = {}
    for number, cells in rows:
        if not cells or (
            tag is not None and not cells[0] and not any(cells[: last_needed + 1]) and not any(map(entity_tag, cells))
        ):
            starts_sentence = starts_sentence or sentence_column is None
        elif cells[0] in _DOCUMENT_START or (token < len(cells) and cells[token] in _DOCUMENT_START):
            starts_sentence, document = True, document + 1
        elif cells[0].startswith("#") and is_comment(cells):
            if found := _DOCUMENT_COMMENT.match(" ".join(cells)):  # An id may be repeated above each sentence.
                document, document_name = document + (not found[1] or found[1] != document_name), found[1]
        elif cells[0].startswith("<") and width > 1 and (found := _MARKUP.fullmatch(" ".join(cells))):
            element = found[1].lower()
            starts_sentence = starts_sentence or element in (*_DOCUMENT_ELEMENTS, *_SENTENCE_ELEMENTS)
            document += element in _DOCUMENT_ELEMENTS
            if element not in (*_DOCUMENT_ELEMENTS, *_SENTENCE_ELEMENTS, "g"):  # `<g/>` stands for no space.
                reading.report(number, "skipped", f"{found[0][:60]!r} has no tag, and is taken for markup")
        elif cells != header:  # Files that were joined repeat their header.
            if not fits(cells) or (tag is not None and not cells[tag]):
                cause = f"expected {width} columns with a token and a tag, but found {' | '.join(cells)[:80]!r}."
                raise reading.error(number, cause + " A token that is a separator needs quoting." * (not cells[0]))
            if "\n" in cells[token] and not cells[token].isspace():
                raise reading.error(number, 'a token runs over several lines. Write a quotation mark as """".')
            for column in id_columns:  # Spreadsheets often give an id on its first row only.
                if column < len(cells) and cells[column] not in ("", last_ids.get(column)):
                    last_ids[column] = cells[column]
                    starts_sentence, document = True, document + (column == document_column)
            if index_column is not None:
                first_index = first_index or cells[index_column]
                starts_sentence = starts_sentence or cells[index_column] == first_index
            if starts_sentence:
                sentences.append(Sentence([], [], [], document))
                tokens, tags, lines, *_ = sentences[-1]
                starts_sentence = False
            if tag is not None and (further_tags or len(cells) > width):
                for column in chain(further_tags or (), () if is_chosen else range(width, len(cells))):
                    if column < len(cells) and cells[column] not in NO_TAG:
                        marks[column][len(sentences) - 1][len(tokens)] = cells[column]
            tokens.append(cells[token] or " ")
            tags.append(OUTSIDE if tag is None else cells[tag])
            lines.append(number)
    if len(marks) > MAX_LAYERS:
        raise reading.error(None, f"has {len(marks)} columns of tags, over the limit of {MAX_LAYERS}.")
    return sentences, {
        column: {
            index: [tags.get(place, OUTSIDE) for place in range(len(sentences[index].tokens))]
            for index, tags in by_sentence.items()
        }
        for column, by_sentence in marks.items()
    }


def _is_tag(cell: str, known_tags: set[str]) -> bool:
    return cell in known_tags or bool(entity_tag(cell)) or cell == "#"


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
