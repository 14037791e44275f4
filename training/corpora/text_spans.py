"""Turns a text with character spans into tokens with token spans."""

from bisect import bisect_left
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from ...configuration.tag_schemes import Span
from ...tokenization.tokenization_base import without_surrogates
from ...tokenization.word_splitting import natural_unit, unit_splitter
from .sentences import Problem, Reading, Sentence


class Annotation(NamedTuple):
    start: int
    end: int
    label: str
    surface: str | None

    @classmethod
    def checked(cls, start: Any, end: Any, label: Any, surface: Any = None) -> "Annotation":
        if not isinstance(label, (str, int)) or label == "" or float(start) % 1 or float(end) % 1:
            raise ValueError
        return cls(int(start), int(end), str(label), surface if isinstance(surface, str) and surface else None)


def annotated_text(text: str, annotations: list[Annotation], line: int, reading: Reading) -> Sentence:
    """A sentence whose `tokens` are still one string, for `tokenized`."""
    spans = [_locate(text, annotation, line, reading) for annotation in annotations]
    return Sentence(without_surrogates(text), None, [line], spans=spans)


def tokenized(sentences: list[Sentence], reading: Reading) -> list[Sentence]:
    """A Chinese corpus gives characters. Any other gives words, which are also cut at every span's edge."""
    texts = [sentence.tokens for sentence in sentences[:1000] if isinstance(sentence.tokens, str)]
    if natural_unit("".join(texts)) == "character":
        return [sentence._replace(tokens=list(sentence.tokens)) for sentence in sentences]
    return [_in_words(sentence, reading) if isinstance(sentence.tokens, str) else sentence for sentence in sentences]


def _in_words(sentence: Sentence, reading: Reading) -> Sentence:
    text, located, line = str(sentence.tokens), sentence.spans or [], sentence.lines[0]
    edges = sorted({edge for span in located for edge in span[:2]})
    pieces = [
        piece
        for _, (start, end) in _word_splitter().pre_tokenize_str(text)
        for piece in pairwise([start, *edges[bisect_left(edges, start + 1) : bisect_left(edges, end)], end])
    ]
    starts = [start for start, _ in pieces]
    spans = [Span(bisect_left(starts, start), bisect_left(starts, end), label) for start, end, label in located]
    if any(span.start == span.end for span in spans):
        raise reading.error(line, "a span covers nothing but invisible characters.")
    return Sentence([text[start:end] for start, end in pieces], None, [line], spans=spans)


@cache
def _word_splitter() -> Any:
    return unit_splitter("word")


def _locate(text: str, annotation: Annotation, line: int, reading: Reading) -> Span:
    """The span without white space at its edges, moved if its offsets miss its own stated text."""
    start, end, label, surface = annotation
    if surface is not None and (start < 0 or text[start:end].strip() != surface.strip()):
        moved = _find_surface(text, surface, start)
        if moved is None:
            cause = (
                f"the span {start}..{end} reads {text[start:end][:40]!r}, not {surface[:40]!r}, and cannot be placed."
            )
            raise reading.error(line, cause)
        reading.problems.append(
            Problem(line, "repaired", f"{surface!r} is at {moved}..{moved + len(surface)}, not {start}..{end}")
        )
        start, end = moved, moved + len(surface)
    covered = text[start:end]
    if not 0 <= start < end <= len(text) or covered.isspace():
        raise reading.error(
            line, f"the span {start}..{end} is empty or lies outside its text of {len(text)} characters."
        )
    return Span(end - len(covered.lstrip()), start + len(covered.rstrip()), label)


def _find_surface(text: str, surface: str, start: int) -> int | None:
    """Where `surface` begins: at `start` (the end was inclusive), there in UTF-16 units, or in its only place."""
    before = text.encode("utf-16-le", "surrogatepass")[: 2 * max(start, 0)].decode("utf-16-le", "surrogatepass")
    for candidate in (start, len(before)):
        if start >= 0 and text.startswith(surface, candidate):
            return candidate
    return text.index(surface) if text.count(surface) == 1 else None
