"""brat's standoff: `NAME.ann` has a line for each entity of `NAME.txt`. Either may be named."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from ..annotations import Annotation
from ..offsets import AnnotatedText, located
from ..reading import Entry, Reading
from ..sources import CorpusLayout, Source
from ..text_files import MAX_CORPUS_CHARACTERS

_ENTITY = re.compile(r"\s*T\S*\s+([^\t]+?) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:[\t ](.*))?", re.IGNORECASE)
_OTHER = re.compile(r"\s*(?:[REAMN]\d\S*|[#*]\S*)\s+\S|\s*$", re.IGNORECASE)  # Relations, events, attributes and notes
_FIRST_LINE = re.compile(r"T\d+\t\S+ \d+ \d+[\t;]")


def recognises(source: Source) -> bool:
    is_paired = source.suffix == ".ann" or (source.suffix == ".txt" and source.beside(".ann") is not None)
    return is_paired or any(map(_FIRST_LINE.match, source.sample[:1]))


def read(source: Source, reading: Reading) -> list[Entry]:
    entities, texts = (source.beside(".ann"), source) if source.suffix == ".txt" else (source, source.beside(".txt"))
    if entities is None or texts is None:
        raise reading.error(None, "brat keeps a document in two files, NAME.ann and NAME.txt, and one is missing.")
    reading.name, text = entities.file.name, texts.file.read(MAX_CORPUS_CHARACTERS)
    annotations = list(_annotations(entities.lines, text, reading))

    def num_right(spans: list[Annotation]) -> int:
        return sum(bool(span.surface and text.startswith(span.surface, span.start)) for span in spans)

    candidates = (_without(dropped, annotations) for dropped in _dropped_characters(texts))
    return located([AnnotatedText(1, text, max(candidates, key=num_right))], reading)


def _annotations(lines: list[str], text: str, reading: Reading) -> Iterator[Annotation]:
    unstated = 0  # Of the last span. Some tools write its line ends as they are, so that its text runs on.
    for number, line in enumerate(lines, 1):
        if found := _ENTITY.fullmatch(line):
            edges, surface = list(map(int, re.findall(r"\d+", found[2]))), (found[3] or "").strip() or None
            unstated = max(edges) - min(edges) - len(found[3] or "")
            if len(edges) > 2:
                # brat also cuts a span wherever it runs over a line end, which leaves only white space out.
                gaps = list(pairwise(sorted(edges)))[1::2]
                if any(end - start > 2 and not text[start : min(end, start + 80)].isspace() for start, end in gaps):
                    reading.report(number, "discontinuous", f"{surface!r} is read as one span, with what lies between")
                surface, unstated = None, 0
            runs_on = unstated > 0 and text.startswith("\n", max(edges) - unstated)
            yield Annotation(min(edges), max(edges), found[1].strip(), None if runs_on else surface, number)
        elif len(line) < unstated and "\t" not in line:
            unstated -= len(line) + 1
        elif not _OTHER.match(line):
            raise reading.error(number, f"expected `T1<tab>TYPE START END<tab>text`, but found {line[:80]!r}.")


def _dropped_characters(source: Source) -> list[list[int]]:
    """Where reading dropped what the offsets may count. brat counts the byte order mark and each CR; others do not."""
    with source.file.open_text(newline="") as stream:
        written = stream.read()
    dropped = [found.start() for found in re.finditer("^\ufeff|\r(?=\n)", written)]
    return [dropped, [], *([[place - 1 for place in dropped[1:]], [0]] if written.startswith("\ufeff") else [])]


def _without(dropped: list[int], annotations: list[Annotation]) -> list[Annotation]:
    return [
        span._replace(
            start=span.start - bisect_left(dropped, span.start), end=span.end - bisect_left(dropped, span.end)
        )
        for span in annotations
    ]


LAYOUT = CorpusLayout(recognises, read)
