"""Turns texts with character spans into tokens with token spans, and repairs offsets that miss their text."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import islice, pairwise
from typing import Any, NamedTuple

import regex

from ..configuration.documents import Document, Span
from ..tokenization.plain_text import without_surrogates
from ..tokenization.word_splitting import natural_unit, unit_splitter
from ..tokenization.wrapping import NEWLINES, unwrap
from .annotations import Annotation
from .reading import Entry, Reading

_WITHIN_WORD = regex.compile(r"[[\p{L}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]]{2}", regex.V1)
_UTF16 = ("utf-16-le", "surrogatepass")
_TEXTS_SAMPLED = 1000
_LINE_BREAK = regex.compile(rf"[\t{NEWLINES}]\s*")


class AnnotatedText(NamedTuple):
    line: int
    text: str
    annotations: list[Annotation]


def in_tokens(entries: list[Entry], reading: Reading) -> list[Entry]:
    """Strings become characters in a Chinese corpus, and in any other words, which are also cut at spans' edges."""
    by_character, splitter = is_by_character(entry.document.text for entry in entries), unit_splitter("word")

    def split(document: Document, line: int) -> Document:
        if not isinstance(text := document.text, str):
            return document
        spans, text = [_trimmed(text, span, line, reading) for span in document.spans], without_surrogates(text)
        return Document(list(text), spans) if by_character else _in_words(text, spans, line, splitter, reading)

    return [Entry(split(document, lines[0]), lines, number) for document, lines, number in entries]


def repaired(texts: list[AnnotatedText], reading: Reading) -> list[Entry]:
    """A whole corpus's texts as documents, with the spans moved whose offsets are plainly wrong."""
    if not is_by_character(entry.text for entry in texts):
        texts = _with_exclusive_ends(texts, reading)
    return [
        Entry(Document(text, [_locate(text, span, line, reading) for span in spans]), [line])
        for line, text, spans in texts
    ]


def is_by_character(texts: Iterable[Iterable[str]]) -> bool:
    """Whether a corpus, of strings or of tokens, is tagged character by character, as Chinese is."""
    return natural_unit("".join(map("".join, islice(texts, _TEXTS_SAMPLED)))) == "character"


def cuts_word(text: str, *edges: int) -> bool:
    return any(edge > 0 and _WITHIN_WORD.fullmatch(text[edge - 1 : edge + 1]) for edge in edges)


def _with_exclusive_ends(texts: list[AnnotatedText], reading: Reading) -> list[AnnotatedText]:
    """Ends are inclusive if most fall one letter short of a word's end. If most cut words otherwise, none is safe."""
    spans = [(entry, span) for entry in texts for span in entry.annotations if span.surface is None]
    cutting = [
        (entry, span)
        for entry, span in spans
        if cuts_word(entry.text, span.start, span.end) and not _from_utf16(entry.text, span)
    ]
    if 2 * len(cutting) <= len(spans):
        return texts
    if 2 * sum(not cuts_word(entry.text, span.start, span.end + 1) for entry, span in cutting) > len(spans):
        reading.report(cutting[0][0].line, "repaired", "the corpus's ends are inclusive; 1 was added")
        return [
            entry._replace(
                annotations=[span._replace(end=span.end + (span.surface is None)) for span in entry.annotations]
            )
            for entry in texts
        ]
    if len(cutting) == 1:  # It may be meant, and is reported.
        return texts
    (line, text, _), (start, end, _, _) = cutting[0]
    raise reading.error(line, f"most spans cut through words, as {start}..{end} ({text[start:end][:40]!r}) does here.")


def _in_words(text: str, spans: list[Span], line: int, splitter: Any, reading: Reading) -> Document:
    for start, end, label in spans:
        if cuts_word(text, start, end):
            reading.report(line, "inside a word", f"{label} {text[start:end]!r}; the word is split")
    edges = sorted({edge for span in spans for edge in span[:2]})
    pieces = [
        piece
        for _, (start, end) in splitter.pre_tokenize_str(text)
        for piece in pairwise([start, *edges[bisect_left(edges, start + 1) : bisect_left(edges, end)], end])
    ]
    # A line break within a span is kept as a token, from which a model learns that such entities run over lines.
    breaks = {found.span() for start, end, _ in spans for found in _LINE_BREAK.finditer(text, start, end)}
    if breaks:
        only_wrapped = set(unwrap(text).joins[:, 1].tolist())
        pieces = sorted([*pieces, *(place for place in breaks if place[1] not in only_wrapped)])
    starts = [start for start, _ in pieces]
    spans = [Span(bisect_left(starts, start), bisect_left(starts, end), label) for start, end, label in spans]
    if any(span.start == span.end for span in spans):
        raise reading.error(line, "a span covers nothing but invisible characters.")
    return Document([text[start:end] for start, end in pieces], spans)


def _locate(text: str, annotation: Annotation, line: int, reading: Reading) -> Span:
    start, end, label, surface = annotation
    moved = None
    if surface is None:
        moved = _from_utf16(text, annotation)
    elif start < 0 or text[start:end].strip() != surface.strip():
        if (place := _find_surface(text, surface, start)) is None:
            found = text[start:end][:40]
            raise reading.error(
                line, f"the span {start}..{end} reads {found!r}, not {surface[:40]!r}, and cannot be placed."
            )
        moved = place, place + len(surface)
    if moved:
        detail = f"{text[moved[0] : moved[1]]!r} is at {moved[0]}..{moved[1]}, not {start}..{end}"
        reading.report(line, "repaired", detail)
    return Span(*(moved or (start, end)), label)


def _trimmed(text: str, span: Span, line: int, reading: Reading) -> Span:
    start, end, label = span
    covered = text[start:end]
    if not 0 <= start < end <= len(text) or covered.isspace():
        raise reading.error(
            line, f"the span {start}..{end} is empty or lies outside its text of {len(text)} characters."
        )
    return Span(end - len(covered.lstrip()), start + len(covered.rstrip()), label)


def _from_utf16(text: str, span: Annotation) -> tuple[int, int] | None:
    """The span's place, if its offsets make sense only as the UTF-16 units that browsers count."""
    if text.isascii() or not (span.end > len(text) or cuts_word(text, span.start, span.end)):
        return None
    start, end = _characters_before(text, span.start), _characters_before(text, span.end)
    fits = span.end <= len(text.encode(*_UTF16)) // 2
    return (start, end) if fits and end != span.end and not cuts_word(text, start, end) else None


def _characters_before(text: str, utf16_offset: int) -> int:
    return len(text.encode(*_UTF16)[: 2 * max(utf16_offset, 0)].decode(*_UTF16))


def _find_surface(text: str, surface: str, start: int) -> int | None:
    """Where `surface` begins: at `start` (the end was inclusive), there in UTF-16 units, or in its only place."""
    for candidate in (start, _characters_before(text, start)):
        if start >= 0 and text.startswith(surface, candidate):
            return candidate
    return text.index(surface) if text.count(surface) == 1 else None
