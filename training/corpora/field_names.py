"""What corpora call their columns and JSON fields, the likeliest first."""

import re
from collections.abc import Iterable, Sequence

TOKENS = (
    "tokens",
    "token",
    "words",
    "word",
    "form",
    "chars",
    "char",
    "characters",
    "character",
    "text",
    "sentence",
    "texta",
)
TAGS = (
    "nertags",
    "nertag",
    "ner",
    "ne",
    "tags",
    "tag",
    "labels",
    "label",
    "bio",
    "iob",
    "entity",
    "upos",
    "postags",
    "pos",
)
TEXT = ("text", "sentence", "content", "originaltext")
SPANS = ("entities", "spans", "ents", "entitylist", "label", "labels", "annotations", "ner")
SENTENCE_ID = (
    "sentenceid",
    "sentid",
    "sentence",
    "sent",
    "sentenceidx",
    "sentenceno",
    "sentnum",
    "sentencenum",
    "sentencenumber",
    "sentenceindex",
)
DOCUMENT_ID = ("documentid", "docid", "document", "doc")


def plain_name(name: str) -> str:
    """`Sentence #`, `NER_tags` and the like, without case or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def matching(names: Iterable[str], wanted: Sequence[str]) -> list[str]:
    """Those of `names` that are `wanted`, in the order of the latter."""
    present = {plain_name(name): name for name in names}
    return [present[name] for name in map(plain_name, wanted) if name in present]
