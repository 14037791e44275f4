"""WebAnno TSV 3, which INCEpTION also exports. Its header lists the layers, and each of their features is a column."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from ...configuration.documents import Document, Span
from .. import field_names
from ..reading import Entry, Reading, in_sentences
from ..rows import MAX_TITLE_ROWS, unquoted
from ..sources import CorpusLayout, Source
from ..tags import PLAIN

_FORMAT = re.compile(r'"?#FORMAT=WebAnno TSV 3', re.IGNORECASE)
_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)", re.IGNORECASE)
_ROW = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})\t([^\t]+)\t?(.*)")
_STACKED = re.compile(r"((?:\\.|[^\\|\[])++)(?:\[(\d+)\])?(?:\||$)")
_CELL = re.compile(f"(?:{_STACKED.pattern})++")
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*tnr])")
_BUILT_IN = re.compile(r"\.(lexmorph|segmentation|syntax|coref|semantics|transform)\.", re.IGNORECASE)
_TYPE_NAMES = ("value", "label", "type", "entity", "tag", "category", "class", "posvalue")
_FIRST_FEATURE, _UTF16 = 4, ("utf-16-le", "surrogatepass")


class _Feature(NamedTuple):
    layer: str
    name: str
    holds_spans: bool


class _Row(NamedTuple):
    """A token or, below it, a part of it that is annotated. Offsets count UTF-16 units."""

    line: int
    sentence: str
    is_part: bool
    start: int
    end: int
    text: str
    cells: list[str]


def recognises(source: Source) -> bool:
    return any(map(_FORMAT.match, source.lines[:MAX_TITLE_ROWS]))


def read(source: Source, reading: Reading) -> Iterator[Entry]:
    for number, (features, rows) in enumerate(_documents(source, reading)):
        columns = _chosen_columns(features, rows, reading)
        pieces, covered = _pieces(rows, reading)
        spans = [span for column in columns for span in _spans(rows, covered, column, features[column], reading)]
        if any(features[column].layer.upper().endswith(".POS") for column in columns):
            if [span[:2] for span in spans] != list(pairwise(range(len(pieces) + 1))):
                raise reading.error(None, "does not give each token one part of speech.")
            reading.found["scheme"] = PLAIN
        starts = [index for index, (one, other) in enumerate(pairwise(pieces), 1) if one.sentence != other.sentence]
        document = Document([piece.text for piece in pieces], spans)
        yield from in_sentences(document, starts, [piece.line for piece in pieces], number)


def _documents(source: Source, reading: Reading) -> list[tuple[list[_Feature], list[_Row]]]:
    """Files that were joined have a header each."""
    documents: list[tuple[list[_Feature], list[_Row]]] = []
    for number, written in enumerate(source.lines, 1):
        line = "\t".join(unquoted(cell.strip(" ") or cell) for cell in written.split("\t")).rstrip("\t ")
        if _FORMAT.match(line):
            documents.append(([], []))
        elif not documents:
            if line:
                reading.report(number, "skipped", f"{line[:60]!r} is above the header")
        elif layer := _LAYER.match(line):
            name, *names = layer[2].split("|")
            documents[-1][0].extend(_Feature(name, each, layer[1].upper() == "SP") for each in names or [""])
        elif row := _ROW.fullmatch(line):
            (features, rows), cells = documents[-1], row[6].split("\t")
            if features and len(cells) != len(features):
                raise reading.error(number, f"has {len(cells)} annotations where the header lists {len(features)}.")
            rows.append(_Row(number, row[1], bool(row[2]), int(row[3]), int(row[4]), _unescaped(row[5]), cells))
        elif line.strip() and not line.startswith("#"):
            raise reading.error(number, f"expected `1-1`, offsets and a token between tabs, but found {line[:80]!r}.")
    return documents


def _chosen_columns(features: list[_Feature], rows: list[_Row], reading: Reading) -> list[int]:
    """The built-in layer of named entities, or else the project's only layer, or its layers that are each a type."""
    names = [f"{each.layer.rpartition('.')[2]}.{each.name}".rstrip(".") for each in features]
    spanning = [column for column, each in enumerate(features) if each.holds_spans]

    def labels_of(columns: list[int]) -> list[int]:
        labelled = [
            at
            for at in columns
            if features[at].name != "identifier"
            and any(row.cells[at][:1] not in ("_*" if features[at].name else "_") for row in rows)
        ]
        return [at for at in columns if features[at].name.lower() in _TYPE_NAMES][:1] or labelled

    def called(choice: str) -> list[int]:
        if choice.isdecimal():
            return [at for at in spanning if str(at + _FIRST_FEATURE) == choice]
        layer = [at for at in spanning if field_names.matching([names[at].partition(".")[0]], [choice])]
        return labels_of(layer) or [
            at for at in spanning if field_names.matching([names[at], features[at].name], [choice])
        ]

    choices = [called(choice) for choice in field_names.tag_choices(reading)]
    own = groupby((at for at in spanning if not _BUILT_IN.search(features[at].layer)), lambda at: features[at].layer)
    candidates = [at for _, layer in own for at in labels_of(list(layer))]
    are_types = bool(candidates) and not any(features[at].name for at in candidates)
    own_choice = [[at] for at in candidates] if are_types else [candidates]
    found = choices or ([built_in] if (built_in := called("NamedEntity")) else own_choice)
    # A layer that a document does not use is missing from its header.
    if not reading.needs_tags or not spanning or found == [[]] == [choices]:
        return []
    if any(len(columns) != 1 for columns in found):
        listed = ", ".join(names[at] for at in spanning)
        raise reading.error(None, f"it is unclear which of {listed} holds the types. Name it with --tag-column.")
    columns = [column for (column,) in found]
    reading.found["tag column"] = ",".join(names[column] for column in columns)
    if not choices and (others := [names[at] for at in candidates if at not in columns]):
        reading.found["columns left out"] = ", ".join(others)
    return columns


def _pieces(rows: list[_Row], reading: Reading) -> tuple[list[_Row], list[tuple[int, int]]]:
    """The tokens, cut where a part of one is annotated, and the range of those pieces that each row covers."""
    pieces: list[_Row] = []
    covered: list[tuple[int, int]] = []
    for first, last in pairwise([*(at for at, row in enumerate(rows) if not (at and row.is_part)), len(rows)]):
        token, units = rows[first], rows[first].text.encode(*_UTF16)
        edges = sorted({edge for row in rows[first:last] for edge in (row.start, row.end)})
        if token.is_part or (edges[0], edges[-1]) != (token.start, token.end) or token.start >= token.end:
            raise reading.error(token.line, "the offsets of the token, or of a part of it, are out of order.")
        index = {edge: len(pieces) + at for at, edge in enumerate(edges)}
        covered += [(index[row.start], index[row.end]) for row in rows[first:last]]
        cuts = [2 * (edge - token.start) for edge in edges[:-1]]
        parts = (units[start:end].decode(*_UTF16) for start, end in pairwise([*cuts, len(units)]))
        pieces += [token._replace(text=part or " ") for part in parts]
    return pieces, covered


def _spans(
    rows: list[_Row], covered: list[tuple[int, int]], column: int, feature: _Feature, reading: Reading
) -> list[Span]:
    """`PER[3]` stands on each row of one span, and `|` between the spans that share a row."""
    spans: list[Span] = []
    numbered: dict[tuple[str, str], int] = {}
    for row, (start, end) in zip(rows, covered, strict=True):
        if (cell := row.cells[column]) == "_":
            continue
        if not _CELL.fullmatch(cell):
            raise reading.error(row.line, f"expected a type such as PER or PER[1], but found {cell[:80]!r}.")
        for label, number in _STACKED.findall(cell):
            if not feature.name:  # A layer without features is itself the type.
                label = feature.layer.rpartition(".")[2]
            if label == "*":
                reading.report(row.line, "skipped", f"the span at {row.text[:40]!r} has no label")
            elif (at := numbered.get((label, number))) is not None and start <= spans[at].end:
                spans[at] = spans[at]._replace(end=max(end, spans[at].end))
            else:
                numbered |= {(label, number): len(spans)} if number else {}
                spans.append(Span(start, end, _unescaped(label)))
    return spans


def _unescaped(cell: str) -> str:
    return _ESCAPE.sub(lambda found: {"t": "\t", "n": "\n", "r": "\r"}.get(found[1], found[1]), cell)


LAYOUT = CorpusLayout(recognises, read)
