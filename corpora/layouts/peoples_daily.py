"""People's Daily: `word/tag` text with an id before each line, and compounds as in `[北京/ns 大学/n]nt`."""

import re
from itertools import accumulate

from ...configuration.documents import Document, Span
from ..reading import Entry, Reading
from ..rows import split_on_spaces
from ..sources import CorpusLayout, Source
from ..tags import Sentence, from_tags
from ..text_spans import is_by_character
from . import chunks

_TAG = r"[A-Za-z][A-Za-z0-9_!]*"
_LINE_ID = re.compile(r"\s*(\d{8}-\d\d-\d{3})-\d{3}/\w+")  # The date, page and article, then the paragraph
_CLOSING = re.compile(rf"/{_TAG}\]/?{_TAG}(?!\S)")
_PIECE = re.compile(rf"(\[*)(.+?)(?:\{{[a-z\d]+\}})?/({_TAG}|\W+)((?:\]/?{_TAG})*)")  # Later editions add pinyin.
_NAMES = ("nr", "ns", "nt", "nz")  # People, places, organisations and others. A third letter refines these.
_LONG_SURNAME = re.compile("欧阳|司马|司徒|诸葛|上官|皇甫|东方|夏侯|尉迟|公孙|慕容|令狐|端木|宇文|长孙|南宫|西门|闻人")


def recognises(source: Source) -> bool:
    return chunks.recognises(source) and bool(any(map(_LINE_ID.match, source.sample)) or _CLOSING.search(source.text))


def read(source: Source, reading: Reading) -> list[Entry]:
    sentences, compounds = [], []
    articles: dict[str | None, int] = {}
    for number, line in enumerate(source.lines, 1):
        line_id = _LINE_ID.match(line)
        if pieces := split_on_spaces(line[line_id.end() if line_id else 0 :]):
            words, tags, brackets = _parse(pieces, number, reading)
            sentences.append(
                Sentence(words, tags, [number], articles.setdefault(line_id[1] if line_id else None, len(articles)))
            )
            compounds.append(brackets)
    choice = str(reading.options.tag_column or "ner").lower()
    if choice not in ("ner", "pos"):
        raise reading.error(None, f"has no column {choice!r}. Give ner or pos.")
    if choice == "pos":
        return from_tags(sentences, reading)
    reading.found["tag column"], by_character = "ner", is_by_character(sentence.tokens for sentence in sentences)
    entries = []
    for (words, tags, lines, article, _), brackets in zip(sentences, compounds, strict=True):
        document = Document(words, [*brackets, *_names(words, tags)])
        entries.append(Entry(_in_characters(document) if by_character else document, lines, article))
    return entries


def _parse(pieces: list[str], line: int, reading: Reading) -> tuple[list[str], list[str], list[Span]]:
    words, tags, compounds, opened = [], [], [], []
    for index, piece in enumerate(pieces):
        if not (found := len(piece) < 1000 and _PIECE.fullmatch(piece)):
            raise reading.error(line, f"expected `word/tag`, but found {piece[:80]!r}.")
        words.append(found[2])
        tags.append(found[3])
        opened += [index] * len(found[1])
        for tag in re.findall(_TAG, found[4]):
            if not opened:
                raise reading.error(line, f"{piece!r} closes a bracket that was not opened.")
            start, kind = opened.pop(), _type(tag) or (tag if tag.isupper() and len(tag) > 2 else None)
            compounds += [Span(start, index + 1, kind)] if kind else []  # Idioms are bracketed too.
    if opened:
        raise reading.error(line, f"{pieces[opened[0]]!r} opens a bracket that is not closed.")
    return words, tags, compounds[::-1]


def _type(tag: str) -> str | None:
    return tag[:2].lower() if tag[:2].lower() in _NAMES else None


def _names(words: list[str], tags: list[str]) -> list[Span]:
    """A surname and the given name after it are two words, and one person."""
    spans: list[Span] = []
    follows_surname = False
    for index, (word, tag) in enumerate(zip(words, map(str.lower, tags), strict=True)):
        if (follows_surname and tag == "nr" and len(word) <= 2) or (
            tag == "nrg" and index and _type(tags[index - 1]) == "nr"
        ):
            spans[-1], follows_surname = spans[-1]._replace(end=index + 1), False
            continue
        spans += [Span(index, index + 1, kind)] if (kind := _type(tag)) else []
        follows_surname = tag == "nr" and (len(word) == 1 or bool(_LONG_SURNAME.fullmatch(word)))
    return spans


def _in_characters(document: Document) -> Document:
    starts = [0, *accumulate(map(len, document.text))]
    spans = [Span(starts[start], starts[end], label) for start, end, label in document.spans]
    return Document(list("".join(document.text)), spans)


LAYOUT = CorpusLayout(recognises, read)
