"""Reads the entities that treebanks keep among the attributes in CoNLL-U's MISC column, or numbered beside it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..configuration.documents import Document, Span
from ..configuration.tag_schemes import OUTSIDE, split_tag
from . import field_names
from .layers import NO_TAG, why_no_entities, with_layers
from .reading import Entry, Reading
from .rows import Row
from .sources import Source
from .tags import MAX_LAYERS, Sentence, entity_tag, from_tags, mostly_entity_tags

Attributes = dict[str, dict[int, str]]
"""For each key, its value on each line that has it. A value without a key is under `ner`."""

_KEYS = ("ner", "ne", "name", "nertag", "namedentity", "entity", "enttype")
_RANGE = re.compile(r"(\d{1,6})-(\d{1,6})")
_BRACKET = re.compile(r"\(([^()]+)(\))?|(?<![^()])([^()]++)\)")  # CorefUD and GUM: `(e1-person`, `(e2-place)`, `e1)`
_NUMBERED = re.compile(r"(?<![^-])([^-]+)_(\d++)(?:-|$)")  # NameTag: `ORG_1-LOC_2`
_PARSEME = re.compile(r"(\d++)(?::([^;]+))?")
_FIELDS = re.compile(r"^#\s*global\.Entity\s*=\s*([\w-]+)", re.MULTILINE)


def misc_attributes(rows: Iterable[Row], column: int) -> Attributes:
    attributes: Attributes = defaultdict(dict)
    for line, cells in rows:
        if len(cells) <= column or cells[column] == "_" or cells[0].startswith("#") or "." in cells[0]:
            continue
        words = int(found[2]) - int(found[1]) + 1 if (found := _RANGE.fullmatch(cells[0])) else 0
        for key, value in _pairs(cells[column]).items():
            # Stanza tags a multiword token, and not its words, which follow it.
            attributes[key].update(enumerate(_spread(value, min(words, 100)), line + 1) if words else {line: value})
    return attributes


def _pairs(cell: str) -> dict[str, str]:
    """The bar that divides attributes also stacks tags, as in `SpaceAfter=No|NE=I-ORG|B-LOC`."""
    pairs: dict[str, list[str]] = {}
    tagged = "ner"
    for attribute in cell.split("|"):
        key, equals, value = attribute.partition("=")
        if equals:
            pairs[key], tagged = [value], key if entity_tag(value) else "ner"
        elif entity_tag(key):
            pairs.setdefault(tagged, []).append(key)
    return {key: "|".join(values) for key, values in pairs.items()}


def _spread(value: str, count: int) -> list[str]:
    prefix, name = split_tag(entity_tag(value) or value)
    if not prefix or count < 2:
        return [value] * count
    first, last = "B" if prefix in "BS" else "I", "E" if prefix in "ES" else "I"
    return [f"{each}-{name}" for each in [first, *"I" * (count - 2), last]]


def entity_keys(attributes: Attributes, choices: list[str]) -> list[str]:
    """Those that are chosen, or else those whose name or whose values show that they hold entities."""
    if choices and not field_names.matching(choices, ("ner", "misc")):
        return field_names.matching(attributes, choices)

    def holds_entities(key: str) -> bool:
        """Elsewhere, `Name=` can be a name's spelling, `Gloss=I-go` is no tag, and `NamedEntity=Yes` marks no edges."""
        values = set(attributes[key].values())
        first_tag = "[BISU]-" if key in named else "[BSU]-"
        if any(re.match(first_tag, value) for value in values) and mostly_entity_tags(values):
            return not why_no_entities(key, [*attributes[key].values(), OUTSIDE])
        return key in named and "Yes" not in values and (key.lower() != "name" or values <= NO_TAG)

    named = field_names.matching(attributes, _KEYS)
    return list(filter(holds_entities, dict.fromkeys([*named, *attributes])))


def with_entities(
    entries: list[Entry], attributes: Attributes, keys: list[str], source: Source, reading: Reading
) -> list[Entry]:
    """`entries` are the file's sentences without any spans."""
    if len(keys) > MAX_LAYERS:
        raise reading.error(None, f"has {len(keys)} keys with tags in MISC, over the limit of {MAX_LAYERS}.")
    reading.found |= {"tag column": "ner", "misc key": keys[0]}
    values = attributes[keys[0]]
    if 2 * sum(bool(_NUMBERED.match(value)) and not entity_tag(value) for value in values.values()) > len(values):
        spans = (_numbered(entry, values, reading) for entry in entries)
    elif any(value[:1] == "(" for value in values.values()):
        fields = found[1].split("-") if (found := _FIELDS.search(source.text)) else []
        place = next((fields.index(name) for name in ("etype", "entity") if name in fields), 0)
        spans = (_bracketed(entry, values, place, reading) for entry in entries)
    else:
        columns = {key: [_tags(entry, attributes[key]) for entry in entries] for key in keys}
        own = zip(entries, columns.pop(keys[0]), strict=True)
        sentences = [Sentence(list(document.text), tags, lines, number) for (document, lines, number), tags in own]
        others = {
            key: {index: tags for index, tags in enumerate(column) if set(tags) != {OUTSIDE}}
            for key, column in columns.items()
        }
        return from_tags(with_layers(sentences, others, reading, is_named=True), reading)
    return [
        entry._replace(document=Document(entry.document.text, list(each)))
        for entry, each in zip(entries, spans, strict=True)
    ]


def parseme_column(rows: Iterable[Row], column: int) -> dict[int, str] | None:
    """The cells by line, if they number entities as PARSEME does: `1:PERSON`, then `1`, and `*` outside."""
    values = {}
    for line, cells in rows:
        if len(cells) > column and cells[column] not in ("*", "_") and not cells[0].startswith("#"):
            if not all(map(_PARSEME.fullmatch, cells[column].split(";"))):
                return None
            values[line] = cells[column]
    return values if any(":" in value for value in values.values()) else None


def with_parseme_spans(entry: Entry, values: dict[int, str], reading: Reading) -> Entry:
    spans: dict[str, Span] = {}
    for index, line in enumerate(entry.lines):
        for number, label in _PARSEME.findall(values.get(line, "")):
            if not (label or number in spans):
                raise reading.error(line, f"continues entity {number}, which its sentence has not begun.")
            span = spans.get(number, Span(index, index, label))
            if span.end < index:
                reading.report(line, "discontinuous", f"{span.label} is read as one span, with what lies between")
            spans[number] = span._replace(end=index + 1)
    return entry._replace(document=Document(entry.document.text, list(spans.values())))


def _tags(entry: Entry, values: dict[int, str]) -> list[str]:
    return [OUTSIDE if (tag := values.get(line, OUTSIDE)) in NO_TAG else tag for line in entry.lines]


def _numbered(entry: Entry, values: dict[int, str], reading: Reading) -> Iterator[Span]:
    spans: dict[tuple[str, str], Span] = {}
    for index, line in enumerate(entry.lines):
        if _NUMBERED.sub("", value := values.get(line, "")):
            raise reading.error(line, f"expected entities such as ORG_1-LOC_2, but found {value[:80]!r}.")
        for label, number in _NUMBERED.findall(value):
            spans[label, number] = spans.get((label, number), Span(index, index, label))._replace(end=index + 1)
    yield from spans.values()


def _bracketed(entry: Entry, values: dict[int, str], place: int, reading: Reading) -> Iterator[Span]:
    """An opening bracket has fields between hyphens, of which that at `place` is the type. The first closes it."""
    spans: list[Span] = []
    opened: dict[str, list[int]] = defaultdict(list)
    for index, line in enumerate(entry.lines):
        if _BRACKET.sub("", value := values.get(line, "")):
            raise reading.error(line, f"expected entities in brackets, but found {value[:80]!r}.")
        for opening, closes, closing in _BRACKET.findall(value):
            fields = (opening or closing).split("-")
            if closing:
                if not opened[fields[0]]:
                    raise reading.error(line, f"{closing!r} closes an entity that this sentence has not opened.")
                at = opened[fields[0]].pop()
                spans[at] = spans[at]._replace(end=index + 1)
                continue
            if len(fields) <= place or not fields[place] or re.fullmatch(r"\w?\d+", fields[place]):
                raise reading.error(
                    line, f"the entity {opening!r} has no type. For parts of speech, give --tag-column upos."
                )
            opened[fields[0]] += [] if closes else [len(spans)]
            spans.append(Span(index, index + 1, fields[place]))
    if unclosed := [spans[at] for each in opened.values() for at in each]:
        raise reading.error(entry.lines[unclosed[0].start], "opens an entity that its sentence does not close.")
    yield from spans
