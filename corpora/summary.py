"""Describes a corpus as it was read."""

from collections import Counter
from itertools import chain
from statistics import median
from typing import Any

from ..configuration.tag_schemes import marks_entities
from .reader import Corpus, Data, load_alone
from .reading import ReadOptions

_NUM_SAMPLES = 3
_LABELS_LISTED = 20


Columns = dict[str, list[Any]]


def inspect_corpus(data: Data, *, split: str = "train", task: str | None = None, **options: Any) -> dict[str, Any]:
    """How `read_corpus` reads `data`: its task, layout and encoding, counts, samples, and all that was mended."""
    return summarize(load_alone(data, ReadOptions(**options), split, task))


def summarize(corpus: Corpus) -> dict[str, Any]:
    columns = corpus.dataset.to_dict()
    problems = Counter(problem.kind for problem in corpus.reading.problems)
    return {
        "source": corpus.reading.name,
        "task": corpus.task,
        **{name.replace(" ", "_"): value for name, value in corpus.reading.found.items()},
        **{"tagging": _sentences, "classification": _classes, "qa": _questions}[corpus.task](columns),
        **({f"answers_{kind}": problems[kind] for kind in ("moved", "dropped")} if corpus.task == "qa" else {}),
        "problems": [
            {name: value for name, value in problem._asdict().items() if value != ""}
            for problem in sorted(corpus.reading.problems, key=lambda problem: (problem.file, problem))
        ],
    }


def _sentences(columns: Columns) -> dict[str, Any]:
    lengths = list(map(len, columns["tokens"]))
    tags = Counter(chain.from_iterable(columns["tags"]))
    entities = Counter(span["label"] for spans in columns["spans"] for span in spans)
    telling = sorted(range(len(lengths)), key=lambda row: not columns["spans"][row])[:_NUM_SAMPLES]
    return {
        "documents": len(set(columns["document"])),
        "sentences": len(lengths),
        "tokens": sum(lengths),
        "lengths": _range(lengths),
        "entities": dict(entities.most_common()),
        **({"nested_entities": nested} if (nested := count_nested(columns)) else {}),
        **(
            {"sentences_without_entities": columns["spans"].count([])}
            if marks_entities(tags)
            else {"tags": dict(tags.most_common())}
        ),
        "samples": [{"tokens": columns["tokens"][row], "tags": columns["tags"][row]} for row in telling],
    }


def count_nested(corpus: Any) -> int:
    """How many of a tagged corpus's entities are not in its outer layer, which its tags hold."""
    rows = zip(corpus["spans"][:], corpus["tags"][:], strict=True)
    return sum(len(spans) - sum(tag.startswith("B-") for tag in tags) for spans, tags in rows if spans)


def _classes(columns: Columns) -> dict[str, Any]:
    texts = zip(columns["text"], columns.get("text_pair", [""] * len(columns["text"])), strict=True)
    return {
        "examples": len(columns["label"]),
        "lengths": _range([len(text) + len(pair) for text, pair in texts]),
        "labels": dict(Counter(columns["label"]).most_common()),
        "samples": _first_rows(columns),
    }


def _questions(columns: Columns) -> dict[str, Any]:
    return {
        "examples": len(columns["question"]),
        "contexts": len(set(columns["document"])),
        "lengths": _range(list(map(len, columns["context"]))),
        "unanswerable": sum(not answers["text"] for answers in columns["answers"]),
        "samples": _first_rows(columns),
    }


def _range(lengths: list[int]) -> dict[str, float]:
    return {"min": min(lengths), "median": median(lengths), "max": max(lengths)}


def _first_rows(columns: Columns) -> list[dict[str, Any]]:
    rows = range(min(len(columns["document"]), _NUM_SAMPLES))
    return [{name: values[row] for name, values in columns.items() if name != "document"} for row in rows]


def in_brief(summary: dict[str, Any]) -> str:
    how = [summary[name] for name in ("layout", "scheme", "encoding") if name in summary]
    roles = [role for role in ("tag", "text", "pair", "label") if f"{role}_column" in summary]
    how += [f"{role}s from column {summary[f'{role}_column']}" for role in roles]
    how += [f"{name}: {summary[name]}" for name in ("files", "map") if name in summary]
    sizes = [f"{summary[name]:,} {name}" for name in ("sentences", "tokens", "examples", "contexts") if name in summary]
    counts = summary.get("tags") or summary.get("entities") or summary.get("labels", {})
    listed = [f"{label} {count:,}" for label, count in list(counts.items())[:_LABELS_LISTED]]
    parts = [
        f"{summary['source']} ({', '.join(how)}): {', '.join(sizes)}",
        ", ".join(listed) + " ..." * (len(counts) > _LABELS_LISTED),
    ]
    if "columns_left_out" in summary:
        parts.append(f"left out: column {summary['columns_left_out']}")
    if "nested_entities" in summary:
        parts.append(f"{summary['nested_entities']:,} of these are nested")
    if kinds := Counter(problem["kind"] for problem in summary["problems"]):
        parts.append(
            f"{', '.join(f'{count:,} {kind}' for kind, count in kinds.items())} (`charword inspect` lists them)"
        )
    return "; ".join(filter(None, parts))
