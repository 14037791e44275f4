"""A line of tokens, then a line of their tags."""

from collections import Counter

from ..reading import Entry, Reading
from ..rows import SAMPLE_LINES, split_on_spaces
from ..sources import CorpusLayout, Source
from ..tags import entity_tag, from_tags, paired
from ..task_detection import task_of_table


def recognises(source: Source) -> bool:
    rows = list(filter(None, map(split_on_spaces, source.lines[:SAMPLE_LINES])))
    pairs = list(zip(rows[::2], rows[1::2], strict=False))
    if 2 * sum(all(map(entity_tag, tags)) and not all(map(entity_tag, words)) for words, tags in pairs) > len(pairs):
        return True
    # Plain tags give themselves away by their number: lines differ in width, but the two of a pair agree.
    widths = Counter(len(words) for words, tags in pairs if len(words) == len(tags))
    return 10 * widths.total() > 9 * len(pairs) and 2 * max(widths.values()) <= widths.total()


def read(source: Source, reading: Reading) -> list[Entry]:
    rows = ((number, cells) for number, line in enumerate(source.lines, 1) if (cells := split_on_spaces(line)))
    pairs = ((tokens, *next(rows, (number, []))) for number, tokens in rows)
    return from_tags((paired(tokens, tags, line, reading) for tokens, line, tags in pairs), reading)


LAYOUT = CorpusLayout(recognises, read, task_of_table)
