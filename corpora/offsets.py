"""Works out how a corpus counts its offsets, and moves only those spans whose offsets are plainly wrong."""

from collections.abc import Iterable
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

import regex
from icu4py.breakers import WordBreaker

from ..configuration.documents import Document, Span
from .annotations import Annotation
from .counting import COUNTINGS, Counting
from .reading import Entry, Reading
from .text_spans import cuts_word, quoted, trimmed

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+")
_PAUSES = "，。、；："
_TEXTS_SAMPLED, _SPANS_SAMPLED = 500, 200
_WORD_REACH, _SEARCH_REACH = 6, 1000


class AnnotatedText(NamedTuple):
    line: int
    text: str
    annotations: list[Annotation]


class Fit(IntEnum):
    WRONG = 0
    DOUBTFUL = 1
    GOOD = 2


def located(texts: list[AnnotatedText], reading: Reading) -> list[Entry]:
    """A whole corpus's texts as documents."""
    given = reading.options.offsets
    usual = Counting.named(given) if given else _usual_counting(texts, reading)
    entries, reported = [], {Counting()}
    unsure: dict[str, list[tuple[int, str]]] = {"cut through words": [], "differ from their stated texts": []}
    for entry in texts:
        counting = (usual if given else _own_counting(entry, usual)).within(entry.text)
        if entry.annotations and not given and counting not in reported:
            reading.report(entry.line, "repaired", f"the offsets {counting.meaning}")
            reported |= {counting} if counting == usual.within(entry.text) else set()
        spans = _spans(entry, counting, reading, *unsure.values())
        entries.append(Entry(Document(entry.text, spans), [entry.line]))
    if usual != Counting():
        reading.found["offsets"] = usual.name
    total = sum(len(entry.annotations) for entry in texts)
    for fault, cases in unsure.items():
        if not given and len(cases) > 1 and 2 * len(cases) > total:  # A few may be meant, and are reported.
            line, example = cases[0]
            raise reading.error(line, f"most spans {fault}, as {example} does here. If so meant, give --offsets exact.")
    return entries


def _usual_counting(texts: list[AnnotatedText], reading: Reading) -> Counting:
    """The one that mends far more spans than it breaks. Where only a dictionary of words suggests it, the user says."""
    annotated = [entry for entry in texts if entry.annotations]
    sample = [
        entry._replace(annotations=entry.annotations[:: len(entry.annotations) // _SPANS_SAMPLED + 1])
        for entry in annotated[:: len(annotated) // _TEXTS_SAMPLED + 1]
    ]
    lines = [entry.line for entry in sample for _ in entry.annotations]
    exact = [fit for entry in sample for fit in _fits(entry, Counting())]
    if all(fit == Fit.GOOD for fit in exact):
        return Counting()
    by_text = [_fits_by_counting(entry, COUNTINGS) for entry in sample]
    fits = {counting: [fit for each in by_text for fit in each[counting]] for counting in COUNTINGS}
    best = max(COUNTINGS, key=lambda counting: sum(fits[counting]))
    gains = [(old, line) for old, new, line in zip(exact, fits[best], lines, strict=True) if new > old]
    if len(gains) <= 2 * sum(new < old for old, new in zip(exact, fits[best], strict=True)):
        return Counting()
    if any(old == Fit.WRONG for old, _ in gains):
        return best
    if len(gains) > 1:
        cause = f"{len(gains)} spans cut through words, and would not if the offsets {best.meaning}."
        raise reading.error(gains[0][1], f"{cause} Give --offsets {best.name}, or --offsets exact.")
    return Counting()


def _own_counting(entry: AnnotatedText, usual: Counting) -> Counting:
    """Only a few of a corpus's texts may have what tools count differently, such as an emoji."""
    others = [each for each in COUNTINGS if each.ends == usual.ends and each.unit in ("", "utf-16", usual.unit)]
    if Fit.WRONG not in _fits(entry, usual.within(entry.text), is_quick=True):
        return usual
    wrong = {counting: fits.count(Fit.WRONG) for counting, fits in _fits_by_counting(entry, others, True).items()}
    best = min(others, key=wrong.__getitem__)
    return best if 3 * wrong[best] < wrong[usual] else usual


def _fits_by_counting(
    entry: AnnotatedText, countings: Iterable[Counting], is_quick: bool = False
) -> dict[Counting, list[Fit]]:
    reduced = {counting: counting.within(entry.text) for counting in countings}
    fits = {counting: _fits(entry, counting, is_quick) for counting in set(reduced.values())}
    return {counting: fits[its_reduced] for counting, its_reduced in reduced.items()}


def _fits(entry: AnnotatedText, counting: Counting, is_quick: bool = False) -> list[Fit]:
    """With `is_quick`, no dictionary is consulted, and only `WRONG` is sure."""
    places = counting.places(entry.text, [span[:2] for span in entry.annotations])
    return [
        _fit_of_edges(entry.text, *place, is_quick) if surface is None else _fit_of_text(entry.text, *place, surface)
        for place, (_, _, _, surface, _) in zip(places, entry.annotations, strict=True)
    ]


def _fit_of_text(text: str, start: int, end: int, surface: str) -> Fit:
    """Browsers state a text without its runs of white space."""
    if not 0 <= start < end <= min(len(text), start + 2 * len(surface) + _SEARCH_REACH):
        return Fit.WRONG
    if (covered := text[start:end]) in (surface, surface.strip()):
        return Fit.GOOD
    return Fit.DOUBTFUL if covered.casefold().split() == surface.casefold().split() else Fit.WRONG


def _fit_of_edges(text: str, start: int, end: int, is_quick: bool = False) -> Fit:
    if not 0 <= start < end <= len(text) or text[start].isspace() or text[end - 1].isspace():
        return Fit.WRONG
    if cuts_word(text, start, end):
        return Fit.WRONG
    if is_quick:
        return Fit.GOOD
    is_odd = text[start] in _PAUSES or text[end - 1] in _PAUSES
    return Fit.DOUBTFUL if is_odd or _cuts_unspaced_word(text, start) or _cuts_unspaced_word(text, end) else Fit.GOOD


def _cuts_unspaced_word(text: str, edge: int) -> bool:
    if not (0 < edge < len(text) and _UNSPACED.fullmatch(text, edge - 1, edge + 1)):
        return False
    first = max(edge - _WORD_REACH, 0)
    words = WordBreaker(text[first : edge + _WORD_REACH].encode(errors="replace").decode(), "zh")
    return edge - first not in accumulate(map(len, words))


def _spans(
    entry: AnnotatedText,
    counting: Counting,
    reading: Reading,
    cutting: list[tuple[int, str]],
    unrelated: list[tuple[int, str]],
) -> list[Span]:
    """Adds to `cutting` and `unrelated` the spans that are kept, although they would be wrong if they were many."""
    text, spans, drift = entry.text, [], 0
    annotations = sorted(entry.annotations, key=lambda span: span.start)
    for place, annotation in zip(counting.places(text, [span[:2] for span in annotations]), annotations, strict=True):
        (start, end), surface, line = place, annotation.surface, annotation.line or entry.line
        shown = f"{annotation.start}..{annotation.end} ({quoted(text, start, end)})"
        if surface is None:
            cutting += [(line, shown)] * cuts_word(text, start, end)
        elif _fit_of_text(text, start, end, surface) == Fit.WRONG:
            stated = surface.strip()
            if reading.options.offsets == "exact" or _is_stale(text, start, end, stated, drift):
                reading.report(line, "stale text", f"{shown} is stated to read {stated[:40]!r}; the offsets are kept")
                # Without spaces, offsets that are wrong land on whole words often enough.
                if _UNSPACED.match(text, start) and not _are_related(text, start, end, stated):
                    unrelated.append((line, shown))
            elif (moved := _start_of(text, start, end, stated, drift)) is not None:
                drift, start, end = moved - start, moved, moved + len(stated)
                reading.report(line, "repaired", f"{stated[:40]!r} is at {start}..{end}, not at {shown}")
            else:
                cause = f"the span {shown} is stated to read {stated[:40]!r}, and cannot be placed."
                raise reading.error(line, f"{cause} To keep all offsets as they are, give --offsets exact.")
        if min(start, end) < 0 <= annotation.start:
            cause = f"the span {annotation.start}..{annotation.end} lies outside its text, or cuts a character"
            raise reading.error(line, f"{cause}, if the offsets {counting.meaning}. See --offsets.")
        spans.append(trimmed(text, Span(start, end, annotation.label), line, reading))
    return spans


def _is_stale(text: str, start: int, end: int, stated: str, drift: int) -> bool:
    """A span that was resized, or whose text was edited, covers whole words. One that slipped keeps its length."""
    if not 0 <= start < end <= len(text) or cuts_word(text, start, end):
        return False
    if end - start != len(stated) and _are_related(text, start, end, stated):
        return True
    has_slipped = (drift or end - start == len(stated)) and stated in _around(text, start + drift, stated)[1]
    return not has_slipped and _fit_of_edges(text, start, end) == Fit.GOOD


def _are_related(text: str, start: int, end: int, stated: str) -> bool:
    covered = text[start : min(end, start + len(stated) + _SEARCH_REACH)].strip()
    return bool(covered) and (stated in covered or covered in stated)


def _start_of(text: str, start: int, end: int, stated: str, drift: int) -> int | None:
    """Where `stated` is: at `start`, or as far from it as the span before was, or in its only place nearby."""
    for candidate in (start, start + drift):
        if candidate >= 0 and text.startswith(stated, candidate):
            return candidate
    if _fit_of_edges(text, start, end) == Fit.GOOD and not drift and not _UNSPACED.match(text, start):
        return None  # Offsets that slip hardly ever land on whole words, so either could be the wrong one.
    first, nearby = _around(text, start + drift, stated)
    return first + nearby.index(stated) if nearby.count(stated) == 1 else None


def _around(text: str, place: int, stated: str) -> tuple[int, str]:
    first = max(min(place, len(text)) - _SEARCH_REACH, 0)
    return first, text[first : first + len(stated) + 2 * _SEARCH_REACH]
