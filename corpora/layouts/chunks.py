"""`word/tag` text, WikiNER's `word|pos|tag`, and Chinese `chunk/tag` text in which `o` is outside."""

import re
from itertools import accumulate

from ...configuration.documents import Document, Span
from ...configuration.tag_schemes import OUTSIDE
from ..reading import Entry, Reading
from ..rows import SAMPLE_LINES, split_on_spaces
from ..sources import CorpusLayout, Source
from ..tags import Sentence, entity_tag, from_tags
from ..task_detection import task_of_table
from ..text_spans import is_by_character

_CHUNK = re.compile(r"(.+)\|[^|]+\|(O|[BI]-[^|]+)|(.+)/([^/]+)")


def recognises(source: Source) -> bool:
    pieces = [piece for line in source.lines[:SAMPLE_LINES] for piece in split_on_spaces(line)]
    return 3 * sum(bool(_CHUNK.fullmatch(piece)) for piece in pieces) > 2 * len(pieces)


def read(source: Source, reading: Reading) -> list[Entry]:
    sentences = []
    for number, line in enumerate(source.lines, 1):
        if parts := [_text_and_tag(piece, number, reading) for piece in split_on_spaces(line)]:
            sentences.append(Sentence([text for text, _ in parts], [tag for _, tag in parts], [number]))
    tags = [set(map(entity_tag, sentence.tags)) for sentence in sentences]
    # Among parts of speech, `o` is the rare onomatopoeia.
    has_runs = 2 * sum(OUTSIDE in each for each in tags) > len(tags) and set().union(*tags) <= {OUTSIDE, None}
    if has_runs and is_by_character(sentence.tokens for sentence in sentences):
        return list(map(_by_character, sentences))
    return from_tags(sentences, reading)


def _text_and_tag(piece: str, line: int, reading: Reading) -> tuple[str, str]:
    if not (found := _CHUNK.fullmatch(piece)):
        raise reading.error(line, f"expected `text/tag`, but found {piece[:80]!r}.")
    return found[1] or found[3], found[2] or found[4]


def _by_character(sentence: Sentence) -> Entry:
    chunks = zip(sentence.tokens, sentence.tags, accumulate(map(len, sentence.tokens)), strict=True)
    spans = [Span(end - len(chunk), end, tag) for chunk, tag, end in chunks if entity_tag(tag) != OUTSIDE]
    return Entry(Document(list("".join(sentence.tokens)), spans), sentence.lines)


LAYOUT = CorpusLayout(recognises, read, task_of_table)
