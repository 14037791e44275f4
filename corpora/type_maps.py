"""Renames, merges and drops the types of entities, plain tags or classes, as `--map` asks."""

import logging
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches

import pyarrow
from datasets import Dataset

from ..configuration.documents import Span
from ..configuration.tag_schemes import OUTSIDE, marks_entities, tags_from_spans
from .members import listed
from .tagged import TAGGED_SCHEMA, corpus_tags, outer_layer

logger = logging.getLogger(__name__)

_ALIKE = 0.8
_TYPES_LISTED = 30


class TypeMap:
    """Each type is renamed once, so two can be swapped. An empty name drops it, as `O` does an entity."""

    def __init__(self, names: Mapping[str, str | None] | None = None) -> None:
        self.names = {str(old): "" if new is None else str(new) for old, new in (names or {}).items()}
        if tag := next((new for new in self.names.values() if new.startswith(("B-", "I-"))), None):
            raise ValueError(f"--map takes types, such as {tag[2:]}, and not tags, such as {tag}.")

    def for_model(self) -> "TypeMap":
        """A model's type that has one of the new names is already what the corpus's types become."""
        return TypeMap({old: new for old, new in self.names.items() if old not in self.names.values()})

    def name(self, label: str) -> str:
        return self.names.get(label, label)

    def span(self, span: Span, *, is_entity: bool = True) -> Span | None:
        is_dropped = self.names.get(span.label) in (("", OUTSIDE) if is_entity else ("",))
        return None if is_dropped else span._replace(label=self.name(span.label))

    def entities(self, spans: Iterable[Span]) -> list[Span]:
        """Two over the same words that get the same type become one."""
        return list(dict.fromkeys(filter(None, map(self.span, spans))))

    def check(self, types: Collection[str]) -> None:
        """Refuse what looks mistyped. One map may serve several splits, so a rare type may just be absent."""
        absent, unmapped = [old for old in self.names if old not in types], set(types) - self.names.keys()
        spellings = [label.casefold() for label in unmapped]
        mistyped = [old for old in absent if get_close_matches(old.casefold(), spellings, 1, _ALIKE)]
        if mistyped or 0 < len(absent) == len(self.names):
            raise ValueError(f"--map names {listed(mistyped or absent)}, but the types are {type_list(types)}.")
        if absent:
            logger.warning("--map names %s, which the data does not have.", listed(absent))

    def applied(self, corpus: Dataset) -> Dataset:
        if "label" in corpus.column_names:
            columns = corpus.to_dict() | {"label": list(map(self.name, corpus["label"][:]))}
            if not (rows := [row for row, label in enumerate(columns["label"]) if label]):
                raise ValueError("--map drops every example.")
            return Dataset.from_dict({name: [cells[row] for row in rows] for name, cells in columns.items()})
        if "tags" not in corpus.column_names:
            raise ValueError("Questions have no types, so --map does not apply.")
        columns = corpus.to_dict()
        if marks_entities(corpus_tags(corpus)):
            columns["spans"] = [self.entities(Span(**span) for span in spans) for spans in columns["spans"]]
            # An entity that lay inside a dropped one is now in the outer layer.
            layers = zip(map(outer_layer, columns["spans"]), map(len, columns["tokens"]), strict=True)
            columns["tags"] = [tags_from_spans(*layer) for layer in layers]
        elif all(self.names.values()):
            columns["tags"] = [list(map(self.name, tags)) for tags in columns["tags"]]
        else:
            raise ValueError("Every word needs a plain tag, so --map cannot drop one. Merge it with another.")
        return Dataset(pyarrow.table(columns, schema=TAGGED_SCHEMA))


def corpus_types(corpus: Dataset) -> set[str]:
    """The types of its entities, or its plain tags, or its classes."""
    if "tags" not in corpus.column_names:
        return set(corpus["label"][:]) if "label" in corpus.column_names else set()
    if marks_entities(tags := corpus_tags(corpus)):
        return {span["label"] for spans in corpus["spans"][:] for span in spans}
    return tags


def type_list(types: Iterable[str]) -> str:
    return listed(sorted(types), _TYPES_LISTED)
