"""Describes a corpus as it was read."""

from collections import Counter
from itertools import chain
from statistics import median
from typing import Any

from ...configuration.tag_schemes import marks_entities
from .reader import Corpus, Data, load_corpus
from .sentences import ReadOptions

_NUM_EXAMPLES = 3


def inspect_corpus(data: Data, *, split: str = "train", **options: Any) -> dict[str, Any]:
    """How `read_corpus` reads `data`: its layout, scheme and encoding, counts, examples, and all that was mended."""
    return summarize(load_corpus(data, ReadOptions(**options), split))


def summarize(corpus: Corpus) -> dict[str, Any]:
    columns = corpus.dataset.to_dict()
    lengths = list(map(len, columns["tokens"]))
    tags = Counter(chain.from_iterable(columns["tags"]))
    entities = Counter(span["label"] for spans in columns["spans"] for span in spans)
    telling = sorted(range(len(lengths)), key=lambda row: not columns["spans"][row])[:_NUM_EXAMPLES]
    return {
        "source": corpus.reading.name,
        **{name.replace(" ", "_"): value for name, value in corpus.reading.found.items()},
        "documents": len(set(columns["document"])),
        "sentences": len(lengths),
        "tokens": sum(lengths),
        "lengths": {"min": min(lengths), "median": median(lengths), "max": max(lengths)},
        "entities": dict(entities.most_common()),
        **(
            {"sentences_without_entities": columns["spans"].count([])}
            if marks_entities(tags)
            else {"tags": dict(tags.most_common())}
        ),
        "samples": [{"tokens": columns["tokens"][row], "tags": columns["tags"][row]} for row in telling],
        "problems": [problem._asdict() for problem in sorted(corpus.reading.problems)],
    }


def in_brief(summary: dict[str, Any]) -> str:
    how = ", ".join(summary[name] for name in ("layout", "scheme", "encoding") if name in summary)
    how += f", tags from column {summary['tag_column']}" if "tag_column" in summary else ""
    counts = summary.get("tags", summary["entities"])
    parts = [
        f"{summary['source']} ({how}): {summary['sentences']:,} sentences, {summary['tokens']:,} tokens",
        ", ".join(f"{label} {count:,}" for label, count in list(counts.items())[:20]) + " ..." * (len(counts) > 20),
    ]
    if kinds := Counter(problem["kind"] for problem in summary["problems"]):
        listed = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
        parts.append(f"{listed} (`charword inspect` lists them)")
    return "; ".join(filter(None, parts))
