"""Finds the labels that are mistyped forms of others."""

from collections import Counter

from ..tokenization.given_words import spelling
from .reading import Reading


def find_slips(counts: Counter[str]) -> dict[str, str]:
    """A rare `Positive.` beside `positive` is a slip, and no label of its own. `a` and `A` can be two labels."""
    keys = {label: spelling(label).rstrip(".。") if len(label) > 1 else label for label in counts}
    usual = {keys[label]: label for label, _ in reversed(counts.most_common())}
    return {label: meant for label in counts if 2 * counts[label] <= counts[meant := usual[keys[label]]]}


def respelt(label: str, slips: dict[str, str], line: int, reading: Reading) -> str:
    if label in slips:
        reading.report(line, "respelt", f"the label {label!r} is read as {slips[label]!r}")
    return slips.get(label, label)
