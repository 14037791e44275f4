"""Tells further layers of nested entities from the other tags that can stand beside a corpus's own."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import accumulate

from ..configuration.documents import Span
from ..configuration.tag_schemes import OUTSIDE, spans_from_tags, split_tag
from .reading import Reading, line_of
from .tags import Sentence, entity_tag, mostly_entity_tags

Column = dict[int, list[str]]
"""The tags of those sentences that have any but `O`, by the sentence's index."""

NO_TAG = {OUTSIDE, "o", "", "_", "-", "*", "0"}
_PHRASE = re.compile("NP|VP|PP|AP|QP|DP|LCP|DNP|ADVP|ADJP|CONJP|SBAR|PRT|INTJ|LST|UCP|NC|VC|PC", re.IGNORECASE)
_PREDICTED = re.compile(r"pred|guess|hyp|system|model|output|auto", re.IGNORECASE)
_TOKENS_WITH_AN_OUTSIDE = 100


def could_be_layer(cells: Sequence[str]) -> bool:
    return mostly_entity_tags(cells) or all(cell in NO_TAG or entity_tag(cell) for cell in cells)


def why_no_entities(name: str, tags: Iterable[str]) -> str | None:
    """What a column of `B-` and `I-` tags holds instead, where its name or its own tags show that."""
    counts = Counter(tags)
    marks = {tag: count for tag, count in counts.items() if tag not in NO_TAG}
    phrases = sum(count for tag, count in marks.items() if _PHRASE.fullmatch(split_tag(entity_tag(tag) or tag)[1]))
    covers_all = counts.total() >= _TOKENS_WITH_AN_OUTSIDE and len(marks) == len(counts)
    if "chunk" in name.lower() or 2 * phrases > sum(marks.values()) or covers_all:
        return "chunks"
    return "predictions" if _PREDICTED.search(name) else None


def with_layers(
    sentences: list[Sentence],
    columns: dict[str, Column],
    reading: Reading,
    *,
    is_named: bool,
    ragged: Container[str] = (),
) -> list[Sentence]:
    """The sentences with those of `columns` that are further layers.

    Args:
        is_named: Whether a header named their own tags, so that other entities beside those can be left out.
        ragged: The columns that a row has only where it has a tag for them, which no tagger's output does.
    """
    if not (columns := {name: column for name, column in columns.items() if column}):
        return sentences
    known = [_spans(sentence.tags) for sentence in sentences]
    is_prefixed = mostly_entity_tags(_marks(sentence.tags for sentence in sentences))
    is_by_type = _has_column_for_each_type(
        [[sentence.tags for sentence in sentences], *map(dict.values, columns.values())]
    )
    left_out, first, num_own = [], reading.found["tag column"], sum(map(len, known))
    for position, (name, column) in enumerate(columns.items()):
        spans = {index: _spans(tags) for index, tags in column.items()}
        other = None
        if reading.options.tag_column is None:
            if is_prefixed and not mostly_entity_tags(_marks(column.values())):
                continue
            other = why_no_entities(name, (tag for tags in column.values() for tag in tags))
            other = other or (None if is_by_type or name in ragged else _why_no_layer(spans, known, num_own))
        if other in ("other entities", "other types") and not is_named:
            index, every = min(column), ",".join([reading.found["tag column"], *list(columns)[position:]])
            cause = f"columns {first} and {name} both hold tags, and the second gives {other} rather than nested ones."
            advice = f"Choose with --tag-column {first} or --tag-column {name}, or read all as --tag-column {every}."
            raise reading.error(line_of(spans[index][0].start, sentences[index].lines), f"{cause} {advice}")
        if other:
            left_out.append(f"{name} ({other})")
            continue
        reading.found["tag column"] += f",{name}"
        for index, tags in column.items():
            known[index] += spans[index]
            layer = [OUTSIDE if tag in NO_TAG else tag for tag in tags]
            sentences[index] = sentences[index]._replace(layers=(*sentences[index].layers, layer))
    if left_out:
        reading.found["columns left out"] = ", ".join(left_out)
    return sentences


def _has_column_for_each_type(columns: list[Iterable[list[str]]]) -> bool:
    """As in Wojood. Two such columns could as well be a type and its refinement, in a short file."""
    types = [{split_tag(entity_tag(tag) or tag)[1] for tag in _marks(column)} for column in columns]
    return max(map(len, types)) == 1 and len(set().union(*types)) == sum(map(len, types)) > 2


def _why_no_layer(column: dict[int, list[Span]], known: list[list[Span]], num_own: int) -> str | None:
    """A layer's entities lie inside the known ones or around them, and hardly any repeats one.

    `num_own` of the known ones are those of the first column.
    """
    total = repeated = retyped = nested = 0
    for index, spans in column.items():
        same, places = set(known[index]), {span[:2] for span in known[index]}
        total += len(spans)
        repeated += sum(span in same for span in spans)
        retyped += sum(span[:2] in places for span in spans)
        nested += _count_nested(spans, known[index])
    if not (num_known := sum(map(len, known))):
        return None
    # Predictions find about as many entities as there are. An inner layer is far sparser, and may hold a slip or two.
    is_dense = 5 * total > num_known
    if (2 * repeated >= total and (is_dense or repeated > 2)) or (is_dense and repeated > 1 and 5 * repeated > total):
        return "predictions, or a second annotator's tags"
    if (
        5 * nested < 4 * total
        and not _is_outer_layer(column, known)
        and (total - nested > 2 or (is_dense and 2 * nested < total))
    ):
        return "other entities"
    return "other types" if retyped > 1 and 5 * retyped > 4 * num_own > 0 else None


def _is_outer_layer(column: dict[int, list[Span]], known: list[list[Span]]) -> bool:
    """Of known entities that are an inner layer. Arguments of predicates hold entities too, but have other types."""
    types = {span.label for spans in column.values() for span in spans}
    held = sum(_count_nested(known[index], spans) for index, spans in column.items())
    return 5 * held >= 4 * sum(map(len, known)) and any(span.label in types for spans in known for span in spans)


def _count_nested(spans: list[Span], others: list[Span]) -> int:
    """How many of `spans` lie inside one of `others`, or hold one."""
    ordered = sorted(others)
    starts, ends = [span.start for span in ordered], [span.end for span in ordered]
    latest_end_before, earliest_end_from = [0, *accumulate(ends, max)], [*accumulate(ends[::-1], min)][::-1]
    return sum(
        latest_end_before[bisect_right(starts, start)] >= end
        or ((after := bisect_right(starts, start - 1)) < len(ends) and earliest_end_from[after] <= end)
        for start, end, _ in spans
    )


def _marks(sentences: Iterable[list[str]]) -> Iterable[str]:
    return (tag for tags in sentences for tag in tags if tag not in NO_TAG)


def _spans(tags: list[str]) -> list[Span]:
    return spans_from_tags(OUTSIDE if tag in NO_TAG else entity_tag(tag) or f"I-{tag}" for tag in tags)
