"""PubTator: `ID|t|title` and `ID|a|abstract`, then a line for each mention, with offsets into both together."""

import re

from ..annotations import Annotation
from ..offsets import AnnotatedText, located
from ..reading import Entry, Reading
from ..rows import MAX_TITLE_ROWS
from ..sources import CorpusLayout, Source

_PASSAGE = re.compile(r"([^\s|]+)\|([a-z]\w*)\|(.*)", re.IGNORECASE)
_MENTION = re.compile(r"(\S+)\t(\d{1,12})\t(\d{1,12})\t([^\t]*)\t([^\t]*[^\s])\s*?(?:\t.*)?")
_RELATION = re.compile(r"\S+\t[^\W\d]\w*\t[^\t]+\t.+")


def recognises(source: Source) -> bool:
    return any(found and found[2] in "tT" for found in map(_PASSAGE.match, source.sample[:MAX_TITLE_ROWS]))


def read(source: Source, reading: Reading) -> list[Entry]:
    documents: list[tuple[int, list[str], list[Annotation]]] = []
    current = None
    for number, line in enumerate(source.lines, 1):
        if passage := _PASSAGE.fullmatch(line):
            if passage[1] != current or passage[2] in "tT":
                current = passage[1]
                documents.append((number, [], []))
            documents[-1][1].append(passage[3].rstrip("\t"))
        elif mention := _MENTION.fullmatch(line):
            if mention[1] != current:
                raise reading.error(number, f"has a mention in document {mention[1]}, whose text is not above it.")
            documents[-1][2].append(
                Annotation(int(mention[2]), int(mention[3]), mention[5], mention[4] or None, number)
            )
        elif line.strip() and not (_RELATION.fullmatch(line) or line.startswith("#")):
            expected = "`ID|t|title`, `ID|a|abstract`, or ID, start, end, text and type between tabs"
            raise reading.error(number, f"expected {expected}, but found {line[:80]!r}.")
    texts = [AnnotatedText(line, " ".join(passages), mentions) for line, passages, mentions in documents]
    return [entry._replace(number=number) for number, entry in enumerate(located(texts, reading))]


LAYOUT = CorpusLayout(recognises, read)
