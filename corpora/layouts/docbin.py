"""spaCy's DocBin, the `.spacy` file that its training reads."""

import zlib
from collections.abc import Iterator
from typing import Any

from ...configuration.documents import Document, Span
from .. import field_names
from ..reading import Entry, Reading, in_sentences
from ..sources import CorpusLayout, Source
from ..tags import Sentence, from_tags

_MAX_BYTES = 4_000_000_000  # A token takes about a hundred.
_ENTITIES, _SPAN_CATEGORIZER = "ents", "sc"
_TOKEN_ATTRIBUTES = {"pos": "pos_", "upos": "pos_", "tag": "tag_", "xpos": "tag_"}


def read(source: Source, reading: Reading) -> list[Entry]:
    docs, reading.counts_records = _docs(source, reading), True
    if attribute := _TOKEN_ATTRIBUTES.get(str(reading.options.tag_column).lower()):
        return from_tags((each for pair in enumerate(docs) for each in _tagged(*pair, attribute, reading)), reading)
    layers = _layers(docs, reading) if reading.needs_tags else []
    entries: list[Entry] = []
    for number, doc in enumerate(docs):
        # spaCy tells a token outside any entity from one that no one has looked at.
        if _ENTITIES in layers and not doc.has_annotation("ENT_IOB", require_complete=True):
            reading.report(number + 1, "skipped", "some of the document's tokens have no annotation of entities")
            continue
        groups = (doc.ents if name == _ENTITIES else doc.spans.get(name, ()) for name in layers)
        # An entity often stands in a group too.
        spans = dict.fromkeys(Span(span.start, span.end, span.label_) for group in groups for span in group)
        if not all(label and 0 <= start < end <= len(doc) for start, end, label in spans):
            raise reading.error(number + 1, "has a span that is empty or has no label. See --tag-column.")
        document = Document([token.text for token in doc], list(spans))
        entries += in_sentences(document, _sentence_starts(doc), [number + 1], number)
    if docs and not entries:
        raise reading.error(None, "has no document in which every token is annotated for entities.")
    return entries


def _docs(source: Source, reading: Reading) -> list[Any]:
    try:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    except ImportError as error:
        raise ImportError(
            f"A DocBin is read by spaCy ({error}). Install it with: pip install 'charword[spacy]'"
        ) from error
    with source.file.open_bytes() as stream:
        content = stream.read(_MAX_BYTES)
    try:
        if not _is_too_large(content):
            return list(DocBin().from_bytes(content).get_docs(Vocab()))
    except Exception as error:  # Its failures share no narrower class.
        raise reading.error(None, f"is no spaCy DocBin, or is damaged ({str(error)[:200]}).") from error
    raise reading.error(None, f"is over the limit of {_MAX_BYTES:,} bytes, uncompressed.")


def _is_too_large(content: bytes) -> bool:
    """spaCy would decompress all of it at once."""
    inflater, size, step = zlib.decompressobj(), 0, 1 << 14
    for start in range(0, len(content), step):
        if (size := size + len(inflater.decompress(content[start : start + step]))) > _MAX_BYTES:
            return True
    return False


def _layers(docs: list[Any], reading: Reading) -> list[str]:
    """The entities and the span categorizer's group, or else the only group."""
    present = [_ENTITIES] * any(doc.ents for doc in docs)
    present += sorted({name for doc in docs for name, group in doc.spans.items() if len(group)})
    chosen = [_ENTITIES if name == "ner" else name for name in field_names.tag_choices(reading)]
    layers = (
        chosen or [name for name in present if name in (_ENTITIES, _SPAN_CATEGORIZER)] or present[:1] or [_ENTITIES]
    )
    if not set(layers) <= {_ENTITIES, *present} or (
        not chosen and len(present) > 1 and layers[0] not in ("ents", "sc")
    ):
        raise reading.error(None, f"has spans in {', '.join(present) or 'no group'}. Choose with --tag-column.")
    reading.found["tag column"] = ",".join(layers)
    if not chosen and (others := [name for name in present if name not in layers]):
        reading.found["columns left out"] = ", ".join(others)
    return layers


def _sentence_starts(doc: Any) -> list[int]:
    return [token.i for token in doc if token.is_sent_start]


def _tagged(number: int, doc: Any, attribute: str, reading: Reading) -> Iterator[Sentence]:
    for sentence in doc.sents if doc.has_annotation("SENT_START") else [doc]:
        if not all(tags := [getattr(token, attribute) for token in sentence]):
            raise reading.error(number + 1, f"has a token without a `{attribute.rstrip('_')}`.")
        yield Sentence([token.text for token in sentence], tags, [number + 1], number)


LAYOUT = CorpusLayout(lambda source: source.suffix in (".spacy", ".docbin"), read)
