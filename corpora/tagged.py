"""Turns the documents of any layout into the dataset of a tagged corpus, and back."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from uuid import uuid4

import pyarrow
from datasets import Dataset

from ..configuration.documents import Document, Span, outer_layer
from ..configuration.tag_schemes import marks_entities, tags_from_spans
from ..tokenization.plain_text import without_surrogates
from .reading import Entry, Reading, ReadOptions, line_of
from .slips import find_slips, respelt
from .tags import PLAIN, tagged_document
from .text_spans import in_tokens, is_by_character

_SPAN = pyarrow.struct([("start", pyarrow.int32()), ("end", pyarrow.int32()), ("label", pyarrow.string())])
TAGGED_SCHEMA = pyarrow.schema(
    {
        "tokens": pyarrow.list_(pyarrow.string()),
        "tags": pyarrow.list_(pyarrow.string()),
        "spans": pyarrow.list_(_SPAN),
        "document": pyarrow.int32(),
    }
)
_WITH_POSITION = re.compile(r"(.|\D+)\d+", re.DOTALL)
_REPEATED = "repeated", "is marked twice, and counts once"
_CROSSING = "overlapping", "begins inside another span and ends outside it; both are kept"
_TOKENS_QUOTED = 20


def tagged_dataset(documents: Iterable[Entry], reading: Reading) -> Dataset:
    entries = [entry for entry in in_tokens(list(documents), reading) if entry.document.text or entry.document.spans]
    if not entries:
        raise reading.error(None, "holds no sentences.")
    sentences = [entry.document.text for entry in entries]
    if reading.needs_tags and reading.found.setdefault("scheme", "spans") == PLAIN:
        spans: list[list[Span]] = [[]] * len(entries)
        tags = [[span.label for span in entry.document.spans] for entry in entries]
    else:
        slips = find_slips(Counter(span.label for entry in entries for span in entry.document.spans))
        spans = [_distinct_spans(entry, slips, reading) for entry in entries]
        tags = [tags_from_spans(outer_layer(each), len(tokens)) for tokens, each in zip(sentences, spans, strict=True)]
    if 2 * sum(all(map(str.isspace, tokens)) for tokens in sentences) > len(sentences):
        raise reading.error(entries[0].lines[0], "the tokens are blank. See --token-column.")
    tokens = list(map(without_surrogates, _without_language(_without_positions(sentences, reading), reading)))
    try:
        table = pyarrow.table([tokens, tags, spans, [entry.number for entry in entries]], schema=TAGGED_SCHEMA)
    except UnicodeEncodeError as error:
        raise reading.error(None, f"has a label that is not valid Unicode: {error.object!a}.") from error
    # Data in memory is never cached, and hashing it would take most of the time for a folder of short files.
    return Dataset(table, fingerprint=uuid4().hex)


def documents_dataset(documents: Iterable[Document], numbers: Iterable[int]) -> Dataset:
    """A tagged corpus of texts or words with entities, each in the document of its number."""
    entries = (Entry(each, [row], number) for row, (each, number) in enumerate(zip(documents, numbers, strict=True), 1))
    return tagged_dataset(entries, Reading("The labelled text", ReadOptions(), counts_records=True))


def corpus_documents(corpus: Dataset) -> list[Document]:
    """The rows of a tagged corpus, with spans over their tokens."""
    if marks_entities(corpus_tags(corpus)):
        return list(map(Document, corpus["tokens"][:], corpus_entities(corpus)))
    return [tagged_document(*row, False) for row in zip(corpus["tokens"][:], corpus["tags"][:], strict=True)]


def corpus_entities(corpus: Dataset) -> list[list[Span]]:
    return [[Span(**span) for span in spans] for spans in corpus["spans"][:]]


def corpus_tags(corpus: Dataset) -> set[str]:
    return set().union(*corpus["tags"][:])


def _without_positions(sentences: list[Sequence[str]], reading: Reading) -> list[Sequence[str]]:
    """Weibo's corpus appends to each character its position in its word: `20` is the character 2 at position 0."""
    if not all(_WITH_POSITION.fullmatch(token) for tokens in sentences for token in tokens):
        return sentences
    stripped: list[Sequence[str]] = [[_WITH_POSITION.sub(r"\1", token) for token in tokens] for tokens in sentences]
    if not is_by_character(stripped):
        return sentences
    reading.found["token form"] = "characters, each followed by its position in its word"
    return stripped


def _without_language(sentences: list[Sequence[str]], reading: Reading) -> list[Sequence[str]]:
    """WikiANN writes its language before every token, as in `en:Oslo`."""
    found = re.match(r"[a-z][a-z-]+:(?=.)", sentences[0][0])
    if not found or not all(token.startswith(found[0]) for tokens in sentences for token in tokens):
        return sentences
    reading.found["token form"] = f"words, each after the prefix {found[0]}"
    return [[token[found.end() :] for token in tokens] for tokens in sentences]


def _distinct_spans(entry: Entry, slips: dict[str, str], reading: Reading) -> list[Span]:
    """In order, and each before those inside it. Of spans over the same tokens, the corpus's first stays first."""
    tokens = entry.document.text
    spans: dict[Span, None] = {}
    open_ends: list[int] = []  # A heap
    for span in sorted(entry.document.spans, key=lambda span: (span.start, -span.end)):
        if span.label in slips:
            span = span._replace(label=respelt(span.label, slips, line_of(max(span.start, 0), entry.lines), reading))
        start, end, label = span
        if not 0 <= start < end <= len(tokens):
            raise reading.error(entry.lines[0], f"the span {start}..{end} lies outside {len(tokens)} tokens.")
        while open_ends and open_ends[0] <= start:
            heappop(open_ends)
        if span in spans or (open_ends and open_ends[0] < end):
            kind, detail = _REPEATED if span in spans else _CROSSING
            words = " ".join(tokens[start : min(end, start + _TOKENS_QUOTED)])
            reading.report(line_of(start, entry.lines), kind, f"{label} {words!r} {detail}")
        spans[span] = None
        heappush(open_ends, end)
    return list(spans)
