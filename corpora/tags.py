"""Works out a corpus's tag scheme, and turns its tags into spans."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from ..configuration.documents import Document, Span
from ..configuration.tag_schemes import OUTSIDE, spans_from_tags, split_tag
from .reading import Problem, Reading, Sentence

_PREFIXED = re.compile(r"(?P<prefix>[BIMELSUbimelsu])[-_](?P<type>\S.*)|(?P<type2>\S+)[-_](?P<prefix2>[BI])")
BRACKET_TAG = re.compile(r"\((?P<type>[A-Za-z_]+)(\*|\*?\))|\*\)?")  # OntoNotes: `(ORG*`, `*`, `*)`, `(GPE)`
_UNTYPED_NAME = "ENTITY"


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


def with_spans(sentences: list[Sentence], reading: Reading) -> list[Sentence]:
    """The sentences with spans in the place of entity tags. Plain tags, such as parts of speech, stay."""
    counts = Counter(chain.from_iterable(sentence.tags or () for sentence in sentences))
    if not counts:
        reading.found["scheme"] = "spans"
        return sentences
    if names := reading.options.tag_names:
        numbered = {str(number): name.strip() for number, name in enumerate(names)}
        sentences = [_renamed(sentence, numbered, reading, "is not a number of --tag-names") for sentence in sentences]
    elif all(map(BRACKET_TAG.fullmatch, counts)):
        sentences = [sentence._replace(tags=list(_from_brackets(sentence.tags or ()))) for sentence in sentences]
    if names or all(map(BRACKET_TAG.fullmatch, counts)):
        counts = Counter(chain.from_iterable(sentence.tags or () for sentence in sentences))

    spelling = _standard_spelling(counts)
    if spelling is None:
        if doubt := _doubt_about_plain_tags(counts, sentences):
            raise reading.error(sentences[0].lines[0], f"{doubt} See --tag-column and --layout.")
        reading.found["scheme"] = "plain"
        return sentences
    cause = "is not O or an entity tag such as B-PER, as the others are"
    if any(spelling.get(tag) != tag for tag in counts):
        sentences = [_renamed(sentence, spelling, reading, cause) for sentence in sentences]
    spans = [spans_from_tags(sentence.tags or ()) for sentence in sentences]
    reading.found["scheme"] = scheme = _scheme(set(spelling.values()), sentences, spans)
    for sentence, found in zip(sentences, spans, strict=True):
        reading.problems += _ill_formed(sentence, found, scheme)
    return [
        sentence if sentence.tags is None else sentence._replace(tags=None, spans=found)
        for sentence, found in zip(sentences, spans, strict=True)
    ]


def _standard_spelling(counts: Counter[str]) -> dict[str, str] | None:
    """For each valid tag, its form as `O` or `B-PER`; None if the tags mark no entities."""
    spelling = {tag: standard for tag in counts if (standard := entity_tag(tag))}
    is_outside = {tag for tag, standard in spelling.items() if standard == OUTSIDE}
    others = counts.keys() - is_outside
    if "B" in others and others <= set("BIMELSU"):
        return spelling | {tag: f"{tag}-{_UNTYPED_NAME}" for tag in others}
    if spelling.keys() == is_outside and 3 * sum(counts[tag] for tag in is_outside) > counts.total():
        return spelling | {tag: f"I-{tag}" for tag in others}  # Bare types: a run of one type is an entity.
    if (
        not is_outside
        and len(placeholders := counts.keys() - spelling.keys()) == 1
        and spelling
        and placeholders <= set("0_-*")
    ):
        return spelling | dict.fromkeys(placeholders, OUTSIDE)
    mostly = 2 * sum(counts[tag] for tag in spelling) > counts.total() or 2 * len(spelling.keys() - is_outside) >= len(
        counts
    )
    return spelling if mostly else None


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
    if sentence.tags is None:
        return sentence
    for token, tag in enumerate(sentence.tags):
        if tag not in names:
            raise reading.error(sentence.line_of(token), f"the tag {tag!r} {cause}.")
    return sentence._replace(tags=[names[tag] for tag in sentence.tags])


def _scheme(tags: set[str], sentences: list[Sentence], spans: list[list[Span]]) -> str:
    prefixes = {tag[0] for tag in tags}
    for scheme, its_own in (("BMES", "M"), ("BILOU", "LU"), ("BIOES", "ES")):
        if prefixes.intersection(its_own):
            return scheme
    first_prefixes = Counter(
        sentence.tags[span.start][0]
        for sentence, found in zip(sentences, spans, strict=True)
        for span in found
        if sentence.tags
    )
    return "IOB1" if first_prefixes["I"] > first_prefixes["B"] else "BIO"


def _ill_formed(sentence: Sentence, spans: list[Span], scheme: str) -> Iterable[Problem]:
    if scheme == "IOB1" or sentence.tags is None:
        return
    for start, end, label in spans:
        first, last = sentence.tags[start], sentence.tags[end - 1]
        if split_tag(first)[0] not in ("B", "S"):
            yield Problem(sentence.line_of(start), "ill-formed", f"{first} continues nothing; it starts a {label}")
        elif scheme != "BIO" and split_tag(last)[0] not in ("E", "S"):
            yield Problem(sentence.line_of(end - 1), "ill-formed", f"{last} is not closed; the {label} ends there")
