"""Turns texts with character spans into tokens with token spans."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import islice, pairwise

import regex

from ..configuration.documents import Document, Span
from ..tokenization.plain_text import without_surrogates
from ..tokenization.word_splitting import natural_unit, unit_splitter
from ..tokenization.wrapping import NEWLINES, unwrap
from .reading import Entry, Reading

_WITHIN_WORD = regex.compile(
    r"[[\p{L}\p{N}\p{Mn}\p{Mc}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Variation_Selector}]]{2}",
    regex.V1,
)
_VISIBLE, _LAST_VISIBLE = regex.compile(r"\S"), regex.compile(r"\S", regex.REVERSE)
_WORDS = unit_splitter("word")
_CHARACTERS_QUOTED = 40
_TEXTS_SAMPLED = 1000
_LINE_BREAK = regex.compile(rf"[\t{NEWLINES}]\s*")


def in_tokens(entries: list[Entry], reading: Reading) -> list[Entry]:
    """Strings become characters in a Chinese corpus, and in any other words, which are also cut at spans' edges."""
    by_character = is_by_character(entry.document.text for entry in entries)

    def split(document: Document, line: int) -> Document:
        if not isinstance(text := document.text, str):
            return document
        spans, text = [trimmed(text, span, line, reading) for span in document.spans], without_surrogates(text)
        return Document(list(text), spans) if by_character else _in_words(text, spans, line, reading)

    return [Entry(split(document, lines[0]), lines, number) for document, lines, number in entries]


def is_by_character(texts: Iterable[Iterable[str]]) -> bool:
    """Whether a corpus, of strings or of tokens, is tagged character by character, as Chinese is."""
    return natural_unit("".join(map("".join, islice(texts, _TEXTS_SAMPLED)))) == "character"


def cuts_word(text: str, *edges: int) -> bool:
    return any(edge > 0 and _WITHIN_WORD.fullmatch(text[edge - 1 : edge + 1]) for edge in edges)


def quoted(text: str, start: int, end: int) -> str:
    """The beginning of a span's text, for a message."""
    return repr(text[max(start, 0) : max(min(end, start + _CHARACTERS_QUOTED), 0)])


def _in_words(text: str, spans: list[Span], line: int, reading: Reading) -> Document:
    for start, end, label in spans:
        if cuts_word(text, start, end):
            reading.report(line, "inside a word", f"{label} {quoted(text, start, end)}; the word is split")
    edges = sorted({edge for span in spans for edge in span[:2]})
    pieces = [
        piece
        for _, (start, end) in _WORDS.pre_tokenize_str(text)
        for piece in pairwise([start, *edges[bisect_left(edges, start + 1) : bisect_left(edges, end)], end])
    ]
    # A line break within a span is kept as a token, from which a model learns that such entities run over lines.
    breaks, reached = [], 0
    for start, end, _ in sorted(spans):
        breaks += [found.span() for found in _LINE_BREAK.finditer(text, max(start, reached), max(end, reached))]
        reached = max(end, reached)
    if breaks:
        only_wrapped = set(unwrap(text).joins[:, 1].tolist())
        pieces = sorted([*pieces, *(place for place in breaks if place[1] not in only_wrapped)])
    starts = [start for start, _ in pieces]
    spans = [Span(bisect_left(starts, start), bisect_left(starts, end), label) for start, end, label in spans]
    if any(span.start == span.end for span in spans):
        raise reading.error(line, "a span covers nothing but invisible characters.")
    return Document([text[start:end] for start, end in pieces], spans)


def trimmed(text: str, span: Span, line: int, reading: Reading) -> Span:
    """Without white space at its edges."""
    start, end, label = span
    if not (0 <= start < end <= len(text) and (first := _VISIBLE.search(text, start, end))):
        cause = f"the span {start}..{end} is empty or lies outside its text of {len(text)} characters."
        raise reading.error(line, cause)
    return Span(first.start(), _LAST_VISIBLE.search(text, start, end).end(), label)
