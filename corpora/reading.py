"""What the reader of every layout takes and gives."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..configuration.documents import Document, Span
from .text_files import InputError

Record = tuple[int, dict[str, Any]]
"""A record with its line."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Each overrides what the reader would work out by itself.

    Args:
        layout: One of those that `charword inspect --help` lists.
        token_column: The name of a column or JSON field, or a column's number from 1 (from -1 at the end).
        tag_column: The same, for the tags or spans. Several layers are named between commas.
        text_column, pair_column, label_column: The same, for the texts to classify and their classes.
        tag_names: The tags or classes that numbers stand for, where a corpus has numbers without names.
        offsets: How spans are counted: `exact`, or some of `inclusive`, `utf-16`, `utf-8`, `crlf-as-one` and
            `lf-as-two`, between commas.
        map: New names for types of entities, plain tags or classes, such as `{"GPE": "LOC"}`. `None` drops one.
    """

    layout: str | None = None
    encoding: str | None = None
    token_column: str | int | None = None
    tag_column: str | int | None = None
    text_column: str | int | None = None
    pair_column: str | int | None = None
    label_column: str | int | None = None
    tag_names: tuple[str, ...] | None = None
    offsets: str | None = None
    map: Mapping[str, str | None] | None = None


class Entry(NamedTuple):
    """A sentence or a text with its spans, and its place in the corpus."""

    document: Document
    lines: list[int]
    """The line of each token, or one line for them all."""
    number: int = 0
    """Shared by the sentences of one document, which are held out together."""


class Problem(NamedTuple):
    line: int
    kind: str
    detail: str
    file: str = ""
    """Where the corpus has several."""


@dataclass
class Reading:
    """One corpus as it is being read, with all that was decided or mended on the way."""

    name: str
    options: ReadOptions
    needs_tags: bool = True
    found: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    counts_records: bool = False
    """Whether positions are the numbers of records, as in a dataset, rather than of lines."""
    row_lines: Sequence[int] = ()
    """Of a sheet, the line on which each row begins. Messages give the row."""

    def report(self, line: int, kind: str, detail: str) -> None:
        self.problems.append(Problem(bisect_right(self.row_lines, line) or line, kind, detail))

    def error(self, line: int | None, cause: str) -> InputError:
        if line and self.counts_records:
            return InputError(f"{self.name}, record {line}", None, cause)
        if line and self.row_lines:
            return InputError(f"{self.name}, row {bisect_right(self.row_lines, line)}", None, cause)
        return InputError(self.name, line, cause)


def as_object(value: Any, line: int, reading: Reading) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise reading.error(line, f"expected a JSON object, but found {str(value)[:80]!r}.")
    return value


def in_sentences(document: Document, starts: Iterable[int], lines: list[int], number: int) -> Iterator[Entry]:
    """A document of words, cut at those of its sentences' `starts` that lie inside no span."""
    spans = deque(sorted(document.spans, key=lambda span: span.start))
    first, reached, held = 0, 0, []
    for cut in [*starts, len(document.text)]:
        while spans and spans[0].start < cut:
            start, end, label = spans.popleft()
            held.append(Span(start - first, end - first, label))
            reached = max(reached, end)
        if first < cut and reached <= cut:
            yield Entry(Document(document.text[first:cut], held), lines[first:cut] or lines[-1:], number)
            first, held = cut, []


def line_of(token: int, lines: list[int]) -> int:
    return lines[min(token, len(lines) - 1)]
