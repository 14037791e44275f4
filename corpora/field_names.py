"""What corpora call their columns and JSON fields, the likeliest first."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from .reading import Reading

WORDS = ("tokens", "token", "words", "word", "form", "tokenizedtext")
TOKENS = (*WORDS, "chars", "char", "characters", "character", "text", "sentence", "texta")
_ENTITY_TAGS = ("nertags", "nertag", "ner", "ne", "tags", "tag", "labels", "label", "bio", "iob", "entity")
TAGS = (*_ENTITY_TAGS, "upos", "postags", "pos")
TEXT = ("text", "sentence", "content", "originaltext")
SPANS = (
    "entities",
    "spans",
    "ents",
    "entitylist",
    "entitymentions",
    "label",
    "labels",
    "annotations",
    "ner",
    "predictions",
)
_SENTENCE_NUMBER = ("sentenceidx", "sentenceno", "sentnum", "sentencenum", "sentencenumber", "sentenceindex")
SENTENCE_ID = ("sentenceid", "sentid", "sentence", "sent", *_SENTENCE_NUMBER)
DOCUMENT_ID = ("documentid", "docid", "document", "doc")
_KINDS_OF_CLASS = ("category", "sentiment", "target", "intent", "isduplicate")
CLASS = ("label", "labels", "goldlabel", "class", *_KINDS_OF_CLASS, "标签", "类别")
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


def tag_choices(reading: Reading) -> list[str]:
    """What `--tag-column` names, which is one column for each layer."""
    return [] if (choice := reading.options.tag_column) is None else [name.strip() for name in str(choice).split(",")]


def chosen_column(choice: str | int | None, names: list[str], width: int, reading: Reading) -> int | None:
    """The position, from 0, of the column that a flag gives by its name, or by its number from 1 or from -1."""
    if choice is None:
        return None
    if re.fullmatch(r"-?\d+", str(choice)) and 0 < abs(int(choice)) <= width:
        return int(choice) - 1 if int(choice) > 0 else width + int(choice)
    if name := first_matching(names, [str(choice)]):
        return names.index(name)
    by_name = f", or one of {', '.join(names)}" if names else ""
    raise reading.error(None, f"has no column {choice!r}. Give a number from 1 to {width}{by_name}.")
