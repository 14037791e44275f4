"""Reads questions with their contexts and answers, nested as in SQuAD or one to a record."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from datasets import Dataset, Features, List, Value

from ..tokenization.plain_text import without_surrogates
from . import field_names
from .reading import Reading, as_object
from .tables import is_list, list_items

NESTING_FIELDS = ("data", "paragraphs", "qas")
NOT_FOUND = -1
_FEATURES = Features(
    {
        **dict.fromkeys(("id", "question", "context"), Value("string")),
        "answers": {"text": List(Value("string")), "answer_start": List(Value("int32"))},
        "document": Value("int32"),
    }
)


def question_dataset(values: list[tuple[int, Any]], reading: Reading) -> Dataset:
    rows: list[dict[str, Any]] = []
    documents: dict[str, int] = {}  # The questions on one context are held out together.
    for line, value in values:
        for record in _questions(value, {}, line, reading):
            name = without_surrogates(str(_field(record, ("id", "queryid", "qid")) or len(rows) + 1))
            question, context = _field(record, field_names.QUESTION), _field(record, field_names.CONTEXT)
            if not isinstance(question, str) or not isinstance(context, str):
                raise reading.error(line, f"question {name} needs a question and a context, and has {list(record)}.")
            context = without_surrogates(context)
            answers: dict[str, list[Any]] = {"text": [], "answer_start": []}
            for text, stated in _answers(record, name, line, reading):
                start = _locate(text.strip(), stated, context)
                if start == NOT_FOUND:
                    detail = f"the context of question {name} lacks {text[:60]!r}; it is scored but not trained on"
                    reading.report(line, "dropped", detail)
                elif stated is not None and start != stated + len(text) - len(text.lstrip()):
                    detail = f"the answer {text[:60]!r} to question {name} is at {start}, not {stated}"
                    reading.report(line, "moved", detail)
                answers["text"].append(text.strip())
                answers["answer_start"].append(start)
            document = documents.setdefault(context, len(documents))
            texts = {"id": name, "question": without_surrogates(question), "context": context}
            rows.append({**texts, "answers": answers, "document": document})
    if not rows:
        raise reading.error(None, "holds no questions.")
    return Dataset.from_list(rows, _FEATURES)


def _questions(value: Any, outer: dict[str, Any], line: int, reading: Reading) -> Iterator[dict[str, Any]]:
    """The innermost records, each with the context of those around it."""
    record = {**outer, **as_object(value, line, reading)}
    nested = next((record[name] for name in NESTING_FIELDS if isinstance(record.get(name), list)), None)
    if nested is None:
        yield record
        return
    context = {name: record[name] for name in field_names.matching(record, field_names.CONTEXT)}
    for inner in nested:
        yield from _questions(inner, context, line, reading)


def _field(record: dict[str, Any], names: tuple[str, ...]) -> Any:
    return record.get(field_names.first_matching(record, names) or "")


def _answers(record: dict[str, Any], name: str, line: int, reading: Reading) -> Iterator[tuple[str, int | None]]:
    """Each answer's text, and its offset if one is given."""
    if str(record.get("is_impossible")).lower() == "true":
        return
    if (answers := _field(record, field_names.ANSWERS)) is None:
        raise reading.error(line, f"question {name} has no answers. One that cannot be answered needs an empty list.")
    if isinstance(answers, str) and answers not in str(_field(record, field_names.CONTEXT)):
        answers = _parsed_cell(answers)
    for answer in _as_list(answers):
        holder = answer if isinstance(answer, dict) else record
        texts = _as_list(answer.get("text") if isinstance(answer, dict) else answer)
        starts = _as_list(_field(holder, field_names.ANSWER_START))
        for text, start in zip(texts, starts if len(starts) == len(texts) else [None] * len(texts), strict=True):
            if not isinstance(text, (str, int, float)):
                raise reading.error(line, f"an answer to question {name} has no text: {str(answer)[:80]}.")
            if str(text).strip():
                offset = re.fullmatch(r"(-?\d{1,12})(\.0*)?", str(start))
                yield without_surrogates(str(text)), int(offset[1]) if offset else None


def _parsed_cell(cell: str) -> Any:
    """A list or dictionary as pandas or `datasets` writes it in a table, and any other text as it is."""
    if not cell.startswith(("[", "{")):
        return cell
    if is_list(cell):
        return list_items(cell)
    try:
        return ast.literal_eval(re.sub(r"array\((\[.*?\])(,\s*dtype=\w+)?\)", r"\1", cell, flags=re.DOTALL))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _locate(text: str, stated: int | None, context: str) -> int:
    """The occurrence nearest to the stated offset."""
    text, context = text.replace("\xa0", " "), context.replace("\xa0", " ")
    near = max(stated or 0, 0)
    found = {context.rfind(text, 0, near + len(text)), context.find(text, near)} - {NOT_FOUND}
    return min(sorted(found, reverse=True), key=lambda start: abs(start - near), default=NOT_FOUND)
