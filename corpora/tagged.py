"""Turns the sentences of any layout into the dataset of a tagged corpus."""

import re

import pyarrow
from datasets import Dataset

from ..configuration.documents import Document, Span
from ..configuration.tag_schemes import marks_entities, tags_from_spans
from ..tokenization.plain_text import without_surrogates
from ..tokenization.word_splitting import natural_unit
from .reading import Problem, Reading, Sentence
from .tags import tagged_document, with_spans

_SPAN = pyarrow.struct([("start", pyarrow.int32()), ("end", pyarrow.int32()), ("label", pyarrow.string())])
TAGGED_SCHEMA = pyarrow.schema(
    {
        "tokens": pyarrow.list_(pyarrow.string()),
        "tags": pyarrow.list_(pyarrow.string()),
        "spans": pyarrow.list_(_SPAN),
        "document": pyarrow.int32(),
    }
)
_WITH_POSITION = re.compile(r"(.|\D+)\d+", re.DOTALL)


def tagged_dataset(sentences: list[Sentence], reading: Reading) -> Dataset:
    sentences = [sentence for sentence in sentences if sentence.tokens]
    if not sentences:
        raise reading.error(None, "holds no sentences.")
    if 2 * sum(all(map(str.isspace, sentence.tokens)) for sentence in sentences) > len(sentences):
        raise reading.error(sentences[0].lines[0], "the tokens are blank. See --token-column.")
    sentences = _without_language(_without_positions(sentences, reading), reading)
    return _to_dataset(with_spans(sentences, reading) if reading.needs_tags else sentences, reading)


def corpus_documents(corpus: Dataset) -> list[Document]:
    """The rows of a tagged corpus, with spans over their tokens."""
    if marks_entities(corpus_tags(corpus)):
        return list(map(Document, corpus["tokens"][:], corpus_entities(corpus)))
    return [tagged_document(*row, False) for row in zip(corpus["tokens"][:], corpus["tags"][:], strict=True)]


def corpus_entities(corpus: Dataset) -> list[list[Span]]:
    return [[Span(**span) for span in spans] for spans in corpus["spans"][:]]


def corpus_tags(corpus: Dataset) -> set[str]:
    return set().union(*corpus["tags"][:])


def _without_positions(sentences: list[Sentence], reading: Reading) -> list[Sentence]:
    """Weibo's corpus appends to each character its position in its word: `20` is the character 2 at position 0."""
    if not all(_WITH_POSITION.fullmatch(token) for sentence in sentences for token in sentence.tokens):
        return sentences
    stripped = [[_WITH_POSITION.sub(r"\1", token) for token in sentence.tokens] for sentence in sentences]
    if natural_unit("".join(map("".join, stripped))) != "character":
        return sentences
    reading.found["token form"] = "characters, each followed by its position in its word"
    return [sentence._replace(tokens=tokens) for sentence, tokens in zip(sentences, stripped, strict=True)]


def _without_language(sentences: list[Sentence], reading: Reading) -> list[Sentence]:
    """WikiANN writes its language before every token, as in `en:Oslo`."""
    found = re.match(r"[a-z][a-z-]+:(?=.)", sentences[0].tokens[0])
    if not found or not all(token.startswith(found[0]) for sentence in sentences for token in sentence.tokens):
        return sentences
    reading.found["token form"] = f"words, each after the prefix {found[0]}"
    return [sentence._replace(tokens=[token[found.end() :] for token in sentence.tokens]) for sentence in sentences]


def _to_dataset(sentences: list[Sentence], reading: Reading) -> Dataset:
    spans = [sorted(set(sentence.spans or ())) for sentence in sentences]
    columns = {
        "tokens": [without_surrogates(sentence.tokens) for sentence in sentences],
        "tags": [
            sentence.tags or tags_from_spans(_without_overlaps(sentence, found, reading), len(sentence.tokens))
            for sentence, found in zip(sentences, spans, strict=True)
        ],
        "spans": spans,
        "document": [sentence.document for sentence in sentences],
    }
    try:
        return Dataset(pyarrow.table(columns, schema=TAGGED_SCHEMA))
    except UnicodeEncodeError as error:
        raise reading.error(None, f"has a label that is not valid Unicode: {error.object!a}.") from error


def _without_overlaps(sentence: Sentence, spans: list[Span], reading: Reading) -> list[Span]:
    kept, taken = [], bytearray(len(sentence.tokens))
    for span in sorted(spans, key=lambda span: span.start - span.end):
        if any(taken[span.start : span.end]):
            text = " ".join(sentence.tokens[span.start : span.end])
            detail = f"{span.label} {text!r} overlaps a longer or earlier span; it is scored but not trained on"
            reading.problems.append(Problem(sentence.line_of(span.start), "overlapping", detail))
        else:
            kept.append(span)
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
    return kept
