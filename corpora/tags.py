"""Works out a corpus's tag scheme, and turns its tags into spans."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from ..configuration.documents import Document, Span
from ..configuration.tag_schemes import OUTSIDE, spans_from_tags, split_tag
from .reading import Entry, Reading, line_of
from .slips import find_slips, respelt

_PREFIXED = re.compile(r"(?P<prefix>[BIMELSUbimelsu])[-_](?P<type>\S.*)|(?P<type2>\S+)[-_](?P<prefix2>[BI])")
BRACKET_TAG = re.compile(r"\((?P<type>[A-Za-z_]+)(\*|\*?\))|\*\)?")  # OntoNotes: `(ORG*`, `*`, `*)`, `(GPE)`
_BETWEEN_STACKED = re.compile(r"[|+;,#](?=[BIMELSU]-|O(?![^|+;,#]))", re.IGNORECASE)  # `I-ORG|B-LOC`
MAX_LAYERS = 100
PLAIN = "plain"  # The scheme of tags that mark no entities
_CLOSED_SCHEMES = {"BMES": "M", "BILOU": "LU", "BIOES": "ES"}  # With the prefixes that give each away
_UNTYPED_NAME = "ENTITY"


class Sentence(NamedTuple):
    """Tokens with their tags as they were written. `lines` and `number` are those of an `Entry`."""

    tokens: list[str]
    tags: list[str]
    lines: list[int]
    number: int = 0
    layers: Sequence[list[str]] = ()
    """Further tags for the same tokens, where entities nest."""


def paired(tokens: list[str], tags: list[str], line: int, reading: Reading) -> Sentence:
    if len(tokens) != len(tags):
        raise reading.error(line, f"has {len(tags)} tags for {len(tokens)} tokens.")
    return Sentence(tokens, tags, [line])


@lru_cache(maxsize=4096)
def entity_tag(tag: str) -> str | None:
    """`b_PER` and `PER-B` as `B-PER`, and `o` as `O`; None for what is no entity tag."""
    if tag in ("O", "o"):
        return OUTSIDE
    if tag.isprintable() and (found := _PREFIXED.fullmatch(tag)):
        return f"{(found['prefix'] or found['prefix2']).upper()}-{found['type'] or found['type2']}"
    return None


def mostly_entity_tags(tags: Iterable[str]) -> bool:
    counts = Counter(tags)
    return 2 * sum(count for tag, count in counts.items() if entity_tag(tag)) > counts.total()


def tagged_document(words: Sequence[str], tags: Sequence[str], has_entities: bool) -> Document:
    """Tags that mark no entities, such as parts of speech, give a span for each word."""
    return Document(
        words, spans_from_tags(tags) if has_entities else [Span(at, at + 1, tag) for at, tag in enumerate(tags)]
    )


def from_tags(tagged: Iterable[Sentence], reading: Reading) -> list[Entry]:
    """A whole corpus's sentences as documents, whatever their scheme is."""
    sentences = [sentence for sentence in tagged if sentence.tokens]
    if not (sentences and reading.needs_tags):
        return [Entry(Document(each.tokens, []), each.lines, each.number) for each in sentences]
    layers = [list(_layers(sentence, reading)) for sentence in sentences]
    flat = iter(_flat_entries(list(chain.from_iterable(layers)), reading))
    if reading.found["scheme"] == PLAIN and (layered := [each[0] for each in layers if each[1:]]):
        raise reading.error(
            layered[0].lines[0], "has several layers of tags, which mark no entities. See --tag-column."
        )
    return [_merged(list(islice(flat, len(its_layers)))) for its_layers in layers]


def _layers(sentence: Sentence, reading: Reading) -> Iterator[Sentence]:
    """The sentence once for each layer, of which one cell can hold several."""
    for tags in (sentence.tags, *sentence.layers):
        stacks = {tag: _stack(tag) for tag in set(tags)}
        if (depth := max(map(len, stacks.values()))) > MAX_LAYERS:
            raise reading.error(sentence.lines[0], f"has {depth} tags for one token, over the limit of {MAX_LAYERS}.")
        for layer in (
            [tags] if depth == 1 else map(list, zip_longest(*map(stacks.__getitem__, tags), fillvalue=OUTSIDE))
        ):
            yield Sentence(sentence.tokens, layer, sentence.lines, sentence.number)


@lru_cache(maxsize=4096)
def _stack(tag: str) -> list[str]:
    parts = _BETWEEN_STACKED.split(tag)
    return parts if all(map(entity_tag, parts)) else [tag]


def _merged(layers: list[Entry]) -> Entry:
    spans = [span for layer in layers for span in layer.document.spans]
    return layers[0]._replace(document=Document(layers[0].document.text, spans)) if layers[1:] else layers[0]


def _flat_entries(sentences: list[Sentence], reading: Reading) -> list[Entry]:
    if names := reading.options.tag_names:
        numbered = {str(number): name.strip() for number, name in enumerate(names)}
        sentences = [_renamed(sentence, numbered, reading, "is not a number of --tag-names") for sentence in sentences]
    elif all(BRACKET_TAG.fullmatch(tag) for sentence in sentences for tag in sentence.tags):
        sentences = [sentence._replace(tags=list(_from_brackets(sentence.tags))) for sentence in sentences]

    counts = Counter(chain.from_iterable(sentence.tags for sentence in sentences))
    spelling = _standard_spelling(counts)
    if not spelling and (doubt := _doubt_about_plain_tags(counts, sentences)):
        raise reading.error(sentences[0].lines[0], f"{doubt} See --tag-column and --layout.")
    if spelling and any(spelling.get(tag) != tag for tag in counts):
        cause = "is not O or an entity tag such as B-PER, as the others are"
        sentences = [_renamed(sentence, spelling, reading, cause) for sentence in sentences]
    if spelling:
        sentences = _without_slips(sentences, counts, spelling, reading)
    entries = [
        Entry(tagged_document(each.tokens, each.tags, bool(spelling)), each.lines, each.number) for each in sentences
    ]
    reading.found["scheme"] = _checked_scheme(spelling.values(), sentences, entries, reading) if spelling else PLAIN
    return entries


def _standard_spelling(counts: Counter[str]) -> dict[str, str] | None:
    """For each valid tag, its form as `O` or `B-PER`; None if the tags mark no entities."""
    spelling = {tag: standard for tag in counts if (standard := entity_tag(tag))}
    is_outside = {tag for tag, standard in spelling.items() if standard == OUTSIDE}
    others = counts.keys() - is_outside
    if "B" in others and others <= set("BIMELSU"):
        return spelling | {tag: f"{tag}-{_UNTYPED_NAME}" for tag in others}
    if spelling.keys() == is_outside and 3 * sum(counts[tag] for tag in is_outside) > counts.total():
        return spelling | {tag: f"I-{tag}" for tag in others}  # Bare types: a run of one type is an entity.
    if spelling and not is_outside and len(rest := counts.keys() - spelling.keys()) == 1 and rest <= set("0_-*"):
        return spelling | dict.fromkeys(rest, OUTSIDE)
    most_tokens = 2 * sum(counts[tag] for tag in spelling) > counts.total()
    return spelling if most_tokens or 2 * len(spelling.keys() - is_outside) >= len(counts) else None


def _without_slips(
    sentences: list[Sentence], counts: Counter[str], spelling: dict[str, str], reading: Reading
) -> list[Sentence]:
    """Before tags become spans, so that `B-org I-ORG` is one. `counts` are those of the tags as they were written."""
    types: Counter[str] = Counter()
    for written, tag in spelling.items():
        types[tag[2:]] += counts[written] * (tag != OUTSIDE)
    meant = find_slips(+types)
    if not (slips := {tag: tag[:2] + meant[tag[2:]] for tag in spelling.values() if tag[2:] in meant}):
        return sentences
    return [
        each._replace(tags=[respelt(tag, slips, line_of(at, each.lines), reading) for at, tag in enumerate(each.tags)])
        for each in sentences
    ]


def _from_brackets(tags: Iterable[str]) -> Iterator[str]:
    inside = OUTSIDE
    for tag in tags:
        name = tag.strip("(*)")
        yield f"B-{name}" if name else inside
        inside = OUTSIDE if tag.endswith(")") else f"I-{name}" if name else inside


def _doubt_about_plain_tags(counts: Counter[str], sentences: list[Sentence]) -> str | None:
    """Any column can pass for parts of speech, so one that does not look like them is refused."""
    if all(tag.isdecimal() for tag in counts):
        return "the tags are numbers. Name them in order with --tag-names."
    if odd := [tag for tag in counts if not tag.isprintable() or " " in tag]:
        return f"{odd[0][:60]!r} is no tag."
    if len(counts) == 1 and counts.total() > 3:
        return f"every tag is {min(counts)!r}."
    if counts.total() >= 100 and 2 * len(counts) > counts.total():
        return "nearly every tag is different."
    tokens = [token for sentence in sentences[:100] for token in sentence.tokens]
    if 2 * sum(token.count(" ") > 1 or len(token) > 25 for token in tokens) > len(tokens):
        return "the tokens are whole texts."
    return None


def _renamed(sentence: Sentence, names: dict[str, str], reading: Reading, cause: str) -> Sentence:
    for token, tag in enumerate(sentence.tags):
        if tag not in names:
            raise reading.error(line_of(token, sentence.lines), f"the tag {tag!r} {cause}.")
    return sentence._replace(tags=[names[tag] for tag in sentence.tags])


def _checked_scheme(tags: Iterable[str], sentences: list[Sentence], entries: list[Entry], reading: Reading) -> str:
    """The scheme's name. Each entity that is ill-formed in it is reported."""
    prefixes = {tag[0] for tag in tags}
    scheme = next((name for name, its_own in _CLOSED_SCHEMES.items() if prefixes.intersection(its_own)), "BIO")
    spans = [(each, span) for each, entry in zip(sentences, entries, strict=True) for span in entry.document.spans]
    if scheme == "BIO" and 2 * sum(sentence.tags[span.start][0] == "I" for sentence, span in spans) > len(spans):
        return "IOB1"
    for (_, written, lines, *_), (start, end, label) in spans:
        first, last = written[start], written[end - 1]
        if split_tag(first)[0] not in ("B", "S"):
            reading.report(line_of(start, lines), "ill-formed", f"{first} continues nothing; it starts a {label}")
        elif scheme != "BIO" and split_tag(last)[0] not in ("E", "S"):
            reading.report(line_of(end - 1, lines), "ill-formed", f"{last} is not closed; the {label} ends there")
    return scheme
