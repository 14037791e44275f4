"""The ways in which tools count a span's offsets."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

_UNITS = {"utf-16": re.compile(r"[^\x00-\uffff]"), "utf-8": re.compile(r"[^\x00-\x7f]")}
_LINE_ENDS = {"crlf-as-one": re.compile("\r\n"), "lf-as-two": re.compile("\n(?<!\r\n)")}
_MEANINGS = {
    "utf-16": "count UTF-16 units",
    "utf-8": "count UTF-8 bytes",
    "crlf-as-one": "count CRLF as one character",
    "lf-as-two": "count each line end as two characters",
    "inclusive": "include their ends",
}
_CR, _LF = ord("\r"), ord("\n")


class Counting(NamedTuple):
    """Each part is empty where offsets count as Python's slices do, and otherwise is what `--offsets` calls it."""

    unit: str = ""
    line_ends: str = ""
    ends: str = ""

    @classmethod
    def named(cls, name: str) -> "Counting":
        parts = set(name.split(",")) - {"exact"}
        if found := [counting for counting in COUNTINGS if set(counting) - {""} == parts]:
            return found[0]
        raise ValueError(f"`offsets` must be exact, or some of {', '.join(_MEANINGS)}; not {name!r}.")

    @property
    def name(self) -> str:
        return ",".join(filter(None, self)) or "exact"

    @property
    def meaning(self) -> str:
        return " and ".join(_MEANINGS[part] for part in self if part) or "are exact"

    def within(self, text: str) -> "Counting":
        """Without the parts that make no difference to `text`."""
        unit = self.unit if self.unit and _UNITS[self.unit].search(text) else ""
        line_ends = self.line_ends if self.line_ends and _LINE_ENDS[self.line_ends].search(text) else ""
        return Counting(unit, line_ends, self.ends)

    def places(self, text: str, offsets: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
        """Each start and end as indices of `text`. An offset that falls on no character's edge becomes -1."""
        shifted = [(start, end + bool(self.ends)) for start, end in offsets]
        if not (shifted and (self.unit or self.line_ends)):
            return shifted
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
        widths = np.ones(len(points), np.int8)
        for first_wider in {"utf-16": [0x10000], "utf-8": [0x80, 0x800, 0x10000], "": []}[self.unit]:
            widths += points >= first_wider
        is_crlf = (points[:-1] == _CR) & (points[1:] == _LF)
        if self.line_ends:
            widths[:-1] -= is_crlf
        if self.line_ends == "lf-as-two":
            widths += points == _LF
        counted = np.concatenate([[0], widths.cumsum()])  # [characters + 1]
        indices = counted.searchsorted(shifted).clip(max=len(text))  # [spans, 2]
        return list(map(tuple, np.where(counted[indices] == shifted, indices, -1).tolist()))


# The plainest come first, and win a tie.
COUNTINGS = sorted(
    (Counting(*parts) for parts in product(["", *_UNITS], ["", *_LINE_ENDS], ["", "inclusive"])),
    key=lambda counting: sum(map(bool, counting)),
)
