"""Reads layouts with a sentence on a line: tokens above their tags, and `chunk/tag` text."""

import re
from collections.abc import Iterator
from itertools import accumulate

from ..configuration.documents import Span
from ..configuration.tag_schemes import OUTSIDE
from ..tokenization.word_splitting import natural_unit
from .reading import Reading, Sentence, paired
from .rows import SAMPLE_LINES, split_on_spaces
from .tags import entity_tag

# People's Daily brackets compounds, as in `[中央/n 电台/n]nt`. Their words keep their own tags.
_COMPOUND = re.compile(r"\[([^\s/\[\]][^\[\]]*/\w+)\]\w+")
_CHUNK = re.compile(r"(.+)/([^/]+)")


def looks_like_two_lines(lines: list[str]) -> bool:
    rows = [cells for line in lines[:SAMPLE_LINES] if (cells := split_on_spaces(line))]
    pairs = list(zip(rows[::2], rows[1::2], strict=False))
    if 2 * sum(all(map(entity_tag, tags)) and not all(map(entity_tag, words)) for words, tags in pairs) > len(pairs):
        return True
    # Plain tags give themselves away by their number: lines differ in width, but the two of a pair agree.
    widths = [len(words) for words, tags in pairs if len(words) == len(tags)]
    return (
        10 * len(widths) > 9 * len(pairs)
        and len(set(widths)) > 1
        and 2 * max(map(widths.count, set(widths))) <= len(widths)
    )


def read_two_lines(lines: list[str], reading: Reading) -> Iterator[Sentence]:
    rows = ((number, cells) for number, line in enumerate(lines, 1) if (cells := split_on_spaces(line)))
    for number, tokens in rows:
        tag_line, tags = next(rows, (number, []))
        yield paired(tokens, tags, tag_line, reading)


def looks_like_chunks(lines: list[str]) -> bool:
    pieces = [piece for line in lines[:SAMPLE_LINES] for piece in split_on_spaces(line)]
    return 3 * sum(bool(_CHUNK.fullmatch(piece)) for piece in pieces) > 2 * len(pieces)


def read_chunks(lines: list[str], reading: Reading) -> list[Sentence]:
    """Each piece is a word with its tag, except in Chinese with an `o` tag, where it is a run of characters."""
    sentences = []
    for number, line in enumerate(lines, 1):
        pieces = split_on_spaces(_COMPOUND.sub(r"\1", line))
        if untagged := [piece for piece in pieces if not _CHUNK.fullmatch(piece)]:
            raise reading.error(number, f"expected `text/tag`, but found {untagged[0][:80]!r}.")
        if parts := [piece.rpartition("/") for piece in pieces]:
            sentences.append(Sentence([text for text, _, _ in parts], [tag for _, _, tag in parts], [number]))
    standard_tags = {entity_tag(tag) for sentence in sentences for tag in sentence.tags or ()}
    text = "".join(token for sentence in sentences[:SAMPLE_LINES] for token in sentence.tokens)
    if (
        OUTSIDE in standard_tags
        and standard_tags <= {OUTSIDE, None}
        and len(text)
        and natural_unit(text) == "character"
    ):
        outside_share = sum(OUTSIDE in map(entity_tag, sentence.tags or ()) for sentence in sentences) / len(sentences)
        if outside_share > 0.5:  # Among parts of speech, `o` is the rare onomatopoeia.
            return [_by_character(sentence) for sentence in sentences]
    return sentences


def _by_character(sentence: Sentence) -> Sentence:
    ends = accumulate(map(len, sentence.tokens))
    chunks = zip(sentence.tokens, sentence.tags or (), ends, strict=True)
    spans = [Span(end - len(chunk), end, tag) for chunk, tag, end in chunks if entity_tag(tag) != OUTSIDE]
    return Sentence(list("".join(sentence.tokens)), None, sentence.lines, spans=spans)
