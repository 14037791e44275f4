"""Lays a dev set's sentences out as documents are, and scores the default tagger on each layout."""

import random
import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, batched

from stages import Result, Stage, Workshop
from tables import markdown

import charword
import corpora
from charword.configuration.documents import Document, Span
from charword.corpora.type_maps import TypeMap
from charword.corpora.typed_text import typed_texts
from charword.evaluation.scorers import text_f1

Texts = Sequence[Document]

_SENTENCES_IN_PARAGRAPH, _PARTS_IN_DOCUMENT = 5, 50


def joined(texts: Texts, separator: str, size: int = _PARTS_IN_DOCUMENT) -> list[Document]:
    def join(parts: Texts) -> Document:
        starts = accumulate((len(part.text) + len(separator) for part in parts), initial=0)
        spans = [
            Span(at + start, at + end, label)
            for part, at in zip(parts, starts, strict=False)
            for start, end, label in part.spans
        ]
        return Document(separator.join(part.text for part in parts), spans)

    return list(map(join, batched(texts, size, strict=False)))


def wrapped(paragraph: Document, width: int) -> Document:
    text = "\n".join(textwrap.wrap(paragraph.text, width))
    old, new = ([at for at, character in enumerate(each) if not character.isspace()] for each in (paragraph.text, text))
    moved = dict(zip(old, new, strict=True))
    return Document(text, [Span(moved[start], moved[end - 1] + 1, label) for start, end, label in paragraph.spans])


def names(texts: Texts) -> list[Document]:
    """Each distinct name as a text of its own."""
    found = {text[start:end]: label for text, spans, _ in texts for start, end, label in spans}
    return [Document(name, [Span(0, len(name), label)]) for name, label in found.items()]


def layouts(texts: Texts, space: str, widths: Iterable[int]) -> dict[str, list[Document]]:
    """`space` stands between the sentences of a paragraph."""
    paragraphs = joined(texts, space, _SENTENCES_IN_PARAGRAPH)
    return {
        "One sentence at a time": list(texts),
        "A sentence on each line": joined(texts, "\n"),
        "A sentence in each paragraph": joined(texts, "\n\n"),
        "Five sentences in each paragraph": joined(paragraphs, "\n\n"),
        **{
            f"{title}, wrapped {size}": joined([wrapped(part, width) for part in parts], "\n\n")
            for title, parts in (("A sentence in each", texts), ("Five sentences in each", paragraphs))
            for size, width in zip(("narrowly", "widely"), widths, strict=True)
        },
        "One name at a time": names(texts),
        "A name on each line": joined(names(texts), "\n"),
    }


def mixtures(english: Texts, chinese: Texts) -> dict[str, list[Document]]:
    pairs = list(zip(english, chinese, strict=False))
    random.Random(0).shuffle(pairs)
    in_turn = [text for pair in pairs for text in pair]
    return {
        "One sentence at a time": in_turn,
        "A sentence on each line": joined(in_turn, "\n"),
        "Five sentences in each paragraph": joined(joined(in_turn, " ", _SENTENCES_IN_PARAGRAPH), "\n\n"),
    }


def _document_table(shop: Workshop) -> Result:
    english, chinese = (list(typed_texts(corpora.splits(shop, name).dev)) for name in ("conll", "msra"))
    columns = [layouts(english, " ", (40, 72)), layouts(chinese, "", (20, 36)), mixtures(english, chinese)]
    score: Callable[[list[Document]], float] = partial(text_f1, charword.load(precision="int8"), types=TypeMap())
    rows = [
        [layout, *(f"{100 * score(column[layout]):.2f}" if layout in column else "" for column in columns)]
        for layout in columns[0]
    ]
    return markdown(["Layout", "CoNLL-03", "MSRA", "Both, in turn"], rows)


STAGES = {"document-table": Stage(_document_table)}
