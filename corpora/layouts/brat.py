"""brat's standoff: `NAME.ann` has a line for each entity of `NAME.txt`. Either may be named."""

import re
from itertools import pairwise

from ..annotations import Annotation
from ..offsets import AnnotatedText, located
from ..reading import Entry, Reading
from ..sources import CorpusLayout, Source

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
    reading.name, text, annotations = entities.file.name, texts.text, []
    for number, line in enumerate(entities.lines, 1):
        if found := _ENTITY.fullmatch(line):
            edges, surface = list(map(int, re.findall(r"\d+", found[2]))), (found[3] or "").strip() or None
            if len(edges) > 2:
                # brat also cuts a span wherever it runs over a line end, which leaves only white space out.
                gaps = list(pairwise(sorted(edges)))[1::2]
                if any(end - start > 2 and not text[start : min(end, start + 80)].isspace() for start, end in gaps):
                    reading.report(number, "discontinuous", f"{surface!r} is read as one span, with what lies between")
                surface = None
            annotations.append(Annotation(min(edges), max(edges), found[1].strip(), surface, number))
        elif not _OTHER.match(line):
            raise reading.error(number, f"expected `T1<tab>TYPE START END<tab>text`, but found {line[:80]!r}.")
    return located([AnnotatedText(1, text, annotations)], reading)


LAYOUT = CorpusLayout(recognises, read)
