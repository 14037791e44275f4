"""Joins the corpora of several files into one, and refuses those that cannot be one."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import PurePath
from typing import NamedTuple

import pyarrow
from datasets import Dataset
from pyarrow import compute

from ..configuration.tag_schemes import marks_entities
from .members import listed
from .reading import Reading

_ROLES = ("layout", "token column", "tag column", "text column", "label column")
_COLUMN_FLAGS = {"tagging": "--tag-column", "classification": "--text-column"}


class Corpus(NamedTuple):
    dataset: Dataset
    reading: Reading
    task: str
    written_types: frozenset[str] = frozenset()
    """Where a map was applied, the types that it had before."""


def joined(groups: Sequence[Sequence[Corpus]], name: str) -> Corpus:
    """Each group is the files of one folder, or the like."""
    corpora = list(chain.from_iterable(groups))
    if len(corpora) == 1:
        return corpora[0]
    for group in groups:
        _check_read_alike(group)
    tables = [corpus.dataset.with_format("arrow")[:] for corpus in corpora]
    first, kind = corpora[0], _kind(corpora[0].task, tables[0])
    for corpus, table in zip(corpora, tables, strict=True):
        if (its_kind := _kind(corpus.task, table)) != kind:
            flag = _COLUMN_FLAGS[first.task] if corpus.task == first.task else "--task"
            raise corpus.reading.error(None, f"has {its_kind}, but {first.reading.name} has {kind}. See {flag}.")

    if first.task == "tagging":
        documents = _distinct_documents(corpora, tables)
    else:  # Rows with the same text are held out together, whichever files they are in.
        texts = pyarrow.concat_tables(tables)["context" if first.task == "qa" else "text"]
        documents = texts.combine_chunks().dictionary_encode().indices
    table = pyarrow.concat_tables(tables).combine_chunks()
    column = table.schema.get_field_index("document")
    table = table.set_column(column, table.field(column), documents.cast(table.field(column).type))
    return Corpus(Dataset(table), _merged([corpus.reading for corpus in corpora], name), first.task)


def _kind(task: str, table: pyarrow.Table) -> str:
    if task == "tagging":
        tags = compute.list_flatten(table["tags"]).unique().to_pylist()
        return "entities" if marks_entities(tags) else "plain tags, such as parts of speech"
    return "questions" if task == "qa" else "pairs of texts" if "text_pair" in table.column_names else "single texts"


def _check_read_alike(group: Sequence[Corpus]) -> None:
    """A short file gives the reader little to go by, so one that is read otherwise than its like is in doubt."""
    alike = defaultdict(list)
    for corpus in group:
        member = corpus.reading.name.rpartition(":")[2]  # Without its archive or workbook
        alike[PurePath(member).suffix, corpus.task].append(corpus.reading)
    for readings in alike.values():
        # The file with the most layers is the measure. Another may have fewer, but not by leaving a column out.
        usual = max(readings, key=lambda reading: reading.found.get("tag column", "").count(","))
        for reading in readings:
            for role in _ROLES:
                its_own, expected = reading.found.get(role, ""), usual.found.get(role, "")
                has_fewer_layers = set(its_own.split(",")) < set(expected.split(","))
                if its_own != expected and (not has_fewer_layers or "columns left out" in reading.found):
                    cause = f"has the {role} {its_own or 'none'}, but {usual.name} has {expected or 'none'}."
                    advice = f"Give --{role.replace(' ', '-')}, or if they do differ, name each file by itself."
                    raise reading.error(None, f"{cause} {advice}")


def _distinct_documents(corpora: list[Corpus], tables: list[pyarrow.Table]) -> pyarrow.ChunkedArray:
    """Two annotators' files of one text have the same documents, so that they are held out together."""
    firsts: dict[int, tuple[str, pyarrow.Array]] = {}
    columns, count = [], 0
    for corpus, table in zip(corpora, tables, strict=True):
        if (key := hash(tuple(hash(tuple(tokens)) for tokens in table["tokens"].to_pylist()))) in firsts:
            corpus.reading.report(1, "repeated", f"the file has the same text as {firsts[key][0]}; both are kept")
        else:
            numbered = table["document"].combine_chunks().dictionary_encode()
            firsts[key] = corpus.reading.name, compute.add(numbered.indices, count)
            count += len(numbered.dictionary)
        columns.append(firsts[key][1])
    return pyarrow.chunked_array(columns)


def _merged(readings: list[Reading], name: str) -> Reading:
    found: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for reading in readings:
        for role, value in reading.found.items():
            found[role][value] = None
    return Reading(
        name,
        readings[0].options,
        found={"files": f"{len(readings):,}", **{role: listed(values) for role, values in found.items()}},
        problems=[problem._replace(file=reading.name) for reading in readings for problem in reading.problems],
    )
