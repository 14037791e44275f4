"""Tells the line breaks that end something from those that only wrap prose, and takes the latter out."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import regex

from .word_splitting import ends_sentence

NEWLINES = "\n\r\v\f\x85\u2028\u2029"
_NEWLINE = regex.compile(rf"\r\n|[{NEWLINES}]")
_MARGIN = regex.compile(r"(?:[^\S\t]|>)*")  # An indent, or the marks of a quoted e-mail
_WIDE = r"[\p{East_Asian_Width=Wide}\p{East_Asian_Width=Fullwidth}]"
_WIDE_CHARACTER = regex.compile(_WIDE)
_FIRST_WORD = regex.compile(rf"{_WIDE}|(?:(?!{_WIDE})\S)*")
_OPENS_ITEM = regex.compile(r"(?:[-*+•·#|]+|\d{1,2}[.)])\s|\d{1,2}、")
# A field's name, a speaker or a time. One alone may be prose that happens to be wrapped there.
_LABEL = regex.compile(
    r"\p{L}[\w.'-]*(?: \p{Lu}[\w.'-]*){0,2}:\s|\w{2,4}：|<\w+>\s|[\[(]?(?:[\d./-]{5,10},?[ T])?\d\d?:\d\d"
)
_IS_NO_PROSE = regex.compile(r"\t|^#+ |^\|")
# As in CSV. In prose a space follows, or else a quotation mark that closes.
_FIELD_SEPARATOR = regex.compile(r'[,;|]"?\p{Latin}|\p{Latin}"?[,;|]"?\d')
_LOWER_CASE_WORD = regex.compile(r"(?<!\S)\p{Ll}")
_PUNCTUATION_OF_PROSE = regex.compile(r"[，。；！？]|[\p{Ll})\"”][,.;!?](?!\S)")
_ENDS_IN_HYPHEN = regex.compile(r"[\w.][-\u00ad\u2010]")

# In columns, of which a Chinese character takes two
_NARROWEST_PROSE, _WIDER_THAN_NAMES, _WIDEST_PROSE = 24, 56, 200
# Lines that were set in a proportional font differ in their number of characters.
_FULL_SHARE = 0.85
_LOWER_CASE_SHARE = 0.3
_NEAR, _FAR = 3, 60  # In lines
_LINES_THAT_SHOW_WIDTH = 3


class Unwrapped(NamedTuple):
    text: str
    joins: np.ndarray
    """[joins + 1, 2], where each line that was joined on begins, in `text` and in the original. The first is 0, 0."""

    def original_spans(self, spans: np.ndarray) -> np.ndarray:
        """From `spans` [n, 2] of `text`. An end moves with the character before it."""
        return spans if len(self.joins) == 1 else _moved(spans - [0, 1], *self.joins.T) + np.array([0, 1])

    def positions(self, original: list[int]) -> np.ndarray:
        return _moved(np.array(original, dtype=np.int64), *self.joins.T[::-1])


class _Line(NamedTuple):
    body: str
    """Without its margin, or white space at its end."""
    start: int
    width: int


def unwrap(text: str) -> Unwrapped:
    """`text` with each wrapped paragraph on one line."""
    lines = list(_lines(text)) if _NEWLINE.search(text) else []
    parts, joins, position = [], [(0, 0)], 0
    for (line, following), runs_on in zip(pairwise(lines), _wraps(lines), strict=True):
        if runs_on:
            parts.append(text[position : line.start + len(line.body)] + _joint(line.body, following.body))
            position = following.start
            joins.append((joins[-1][0] + len(parts[-1]), position))
    return Unwrapped("".join([*parts, text[position:]]), np.array(joins))


def _lines(text: str) -> Iterator[_Line]:
    start = 0
    for end, next_start in [*(found.span() for found in _NEWLINE.finditer(text)), (len(text), 0)]:
        line = text[start:end].rstrip(" \u00a0\u3000")
        margin = _MARGIN.match(line).end()
        yield _Line(line[margin:], start + margin, _width(line[: _WIDEST_PROSE + 1]))
        start = next_start


def _wraps(lines: list[_Line]) -> Iterator[bool]:
    """For each line but the last, whether it ends only because the next word did not fit."""
    labelled = [bool(_LABEL.match(line.body[:_WIDEST_PROSE])) for line in lines]
    needed = [
        0 if labelled[index + 1] and sum(_around(labelled, index, _NEAR)) > 1 else _needed_width(*pair)
        for index, pair in enumerate(pairwise(lines))
    ]
    is_sure = [bool(width) and _is_wrapped_prose(lines, index, width) for index, width in enumerate(needed)]
    # Prose also shows the width for headlines and lists of results near it, which give no sign of their own.
    prose_widths = [line.width * sure for line, sure in zip(lines, is_sure, strict=False)]
    for index, width in enumerate(needed):
        shown = sorted(_around(prose_widths, index, _FAR))[-_LINES_THAT_SHOW_WIDTH:] if width else [0]
        yield is_sure[index] or (shown[0] > 0 and width > shown[-1] >= _FULL_SHARE * lines[index].width)


def _needed_width(line: _Line, following: _Line) -> int:
    """That of `line` with the next word on it, or 0 where `following` cannot be the rest of its sentence."""
    if not (line.body and following.body) or line.width > _WIDEST_PROSE or ends_sentence(line.body):
        return 0
    if _IS_NO_PROSE.search(line.body) or _IS_NO_PROSE.search(following.body) or _OPENS_ITEM.match(following.body):
        return 0
    if _FIELD_SEPARATOR.search(line.body) and _FIELD_SEPARATOR.search(following.body):
        return 0
    width = line.width + 1 + _width(_FIRST_WORD.match(following.body[:_WIDEST_PROSE])[0])
    return width if width >= _NARROWEST_PROSE else 0


def _is_wrapped_prose(lines: list[_Line], index: int, needed: int) -> bool:
    line, following = lines[index : index + 2]
    nearby = _around(lines, index, _NEAR)
    is_prose = _is_prose([each.body[:_WIDEST_PROSE] for each in nearby])
    if is_prose and following.body[0].islower():
        return True
    # A line that is one long word, such as a URL, says nothing of the width.
    widths = [each.width for each in nearby if " " in each.body or not each.body.isascii()]
    is_block = sum(width >= _WIDER_THAN_NAMES for width in widths) > _NEAR and not _are_alike(nearby)
    return (is_prose or is_block) and needed > _FULL_SHARE * max(widths, default=line.width)


def _around(items: list[Any], index: int, reach: int) -> list[Any]:
    """Those on both sides of the break after `index`."""
    return items[max(index + 1 - reach, 0) : index + 1 + reach]


def _is_prose(lines: list[str]) -> bool:
    """Lists, tables and signatures have few words in lower case, or else no punctuation."""
    text = " ".join(lines)
    has_lower_case = len(_LOWER_CASE_WORD.findall(text)) >= _LOWER_CASE_SHARE * len(text.split())
    return bool(_PUNCTUATION_OF_PROSE.search(text)) and (has_lower_case or _width(text) > 1.3 * len(text))


def _are_alike(lines: list[_Line]) -> bool:
    """Each begins with a capital, as in a list of titles, or has as many commas as the others, as in a table."""
    bodies = [line.body[:_WIDEST_PROSE] for line in lines if line.body]
    commas = {body.count(",") for body in bodies}
    return all(body[0].isupper() for body in bodies) or (len(commas) == 1 and commas != {0})


def _joint(line: str, following: str) -> str:
    is_unspaced = _ENDS_IN_HYPHEN.match(line[-2:]) or _WIDE_CHARACTER.search(line[-1] + following[0])
    return "" if is_unspaced else " "


def _width(text: str) -> int:
    return len(text) + (0 if text.isascii() else len(_WIDE_CHARACTER.findall(text)))


def _moved(positions: np.ndarray, old_starts: np.ndarray, new_starts: np.ndarray) -> np.ndarray:
    return positions + (new_starts - old_starts)[old_starts.searchsorted(positions, side="right") - 1]
