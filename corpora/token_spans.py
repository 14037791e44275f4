"""Works out whether spans over given tokens include their ends, as GLiNER's do."""

from ..configuration.documents import Document, Span
from .annotations import Annotation
from .counting import Counting
from .reading import Entry, Reading

type AnnotatedTokens = tuple[int, list[str], list[Annotation]]
"""A record's line, its tokens and its spans."""


def in_given_tokens(records: list[AnnotatedTokens], reading: Reading) -> list[Entry]:
    given = reading.options.offsets
    is_inclusive = bool(Counting.named(given).ends) if given else _are_inclusive(records, reading)
    if is_inclusive:
        reading.found["offsets"] = "inclusive"
    return [
        Entry(Document(tokens, [Span(span.start, span.end + is_inclusive, span.label) for span in spans]), [line])
        for line, tokens, spans in records
    ]


def _are_inclusive(records: list[AnnotatedTokens], reading: Reading) -> bool:
    """By spans that can be read in only one way, else by GLiNER's name for tokens, else by where names seem to end."""
    spans = [(line, tokens, span) for line, tokens, annotations in records for span in annotations]
    only_inclusive = [line for line, tokens, span in spans if span.start == span.end or _spells(tokens, span, 1)]
    only_exclusive = [line for line, tokens, span in spans if span.end == len(tokens) or _spells(tokens, span, 0)]
    advice = "Give --offsets inclusive, or --offsets exact."
    if only_inclusive and only_exclusive:
        cause = f"has a span that includes its end, but line {only_exclusive[0]} has one that excludes it."
        raise reading.error(only_inclusive[0], f"{cause} Mend the odd one. {advice}")
    if only_inclusive or only_exclusive or not spans:
        return bool(only_inclusive)
    if reading.found["token column"] == "tokenized_text":
        return True
    exclusive, inclusive = (sum(_ends_name(tokens, span.end + more) for _, tokens, span in spans) for more in (0, 1))
    if inclusive > 2 * exclusive or (exclusive and exclusive >= inclusive):
        return inclusive > exclusive
    raise reading.error(spans[0][0], f"it is unclear whether a span's end is its last token or the one after. {advice}")


def _spells(tokens: list[str], span: Annotation, more: int) -> bool:
    if span.surface is None or span.end + more - span.start > len(span.surface) or span.end + more > len(tokens):
        return False
    if more and not "".join(tokens[span.end : span.end + 1]).strip():
        return False
    return "".join("".join(tokens[span.start : span.end + more]).split()) == "".join(span.surface.split())


def _ends_name(tokens: list[str], end: int) -> bool:
    """Whether a word is followed by punctuation or by nothing, or a capitalised one by one that is not."""
    if not 0 < end <= len(tokens):
        return False
    last, following = tokens[end - 1][:1], tokens[end][:1] if end < len(tokens) else ""
    return last.isalnum() and (not following.isalnum() or (last.isupper() and not following.isupper()))
