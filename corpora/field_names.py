"""What corpora call their columns and JSON fields, the likeliest first."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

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
CLASS = (
    "label",
    "labels",
    "goldlabel",
    "class",
    "category",
    "sentiment",
    "target",
    "intent",
    "isduplicate",
    "标签",
    "类别",
)
CLASSIFIED_TEXT = (*TEXT, "texta", "review", "comment", "tweet", "utterance", "query", "文本", "内容")
PAIRS = (
    ("text", "textpair"),
    ("texta", "textb"),
    ("text1", "text2"),
    ("sentence1", "sentence2"),
    ("question1", "question2"),
    ("q1", "q2"),
    ("premise", "hypothesis"),
    ("question", "sentence"),
    ("query", "title"),
    ("title", "content"),
)
QUESTION = ("question", "querytext", "query")
CONTEXT = ("context", "contexttext", "passage", "paragraph")
ANSWERS = ("answers", "answer", "answertext")
ANSWER_START = ("answerstart", "answerstarts", "start")


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """`Sentence #`, `NER_tags` and the like, without case or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def first_matching(names: Iterable[str], wanted: Sequence[str]) -> str | None:
    return next(iter(matching(names, wanted)), None)


def matching(names: Iterable[str], wanted: Sequence[str]) -> list[str]:
    """Those of `names` that are `wanted`, in the order of the latter."""
    present = {plain_name(name): name for name in names}
    return [present[name] for name in map(plain_name, wanted) if name in present]
