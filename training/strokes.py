"""Reads tables of the strokes of Chinese characters."""

import os
import re

from ..corpora.text_files import InputError, TextFile

# The five classes as digits, as Rime's letters and as radicals. Unicode's own strokes collide with no other text.
_STROKES = str.maketrans("12345hspnz一丨丿丶乙", "㇐㇑㇒㇔㇠" * 3)
_CONWAY_BY_CODE_POINT = re.compile(r"U\+[0-9A-F]+!?\t(?P<characters>\S)[\^*]?\t(?P<strokes>[1-5|()\\]+)")
_CONWAY_BY_SEQUENCE = re.compile(r"(?P<strokes>[1-5]+)\t(?P<characters>[^\x00-\x7f]+)")
_RIME_OR_PLAIN = re.compile(r"(?P<characters>[^\x00-\x7f])\t(?P<strokes>[^\t]+)(\t.*)?")
_GROUP_OR_REFERENCE = re.compile(r"\(([^|)]*)[^)]*\)|\\(\d)")


def read_strokes(path: str | os.PathLike[str]) -> dict[str, str]:
    """Conway's table, a Rime stroke dictionary, or `character<TAB>strokes` lines. Of several spellings, the first."""
    table: dict[str, str] = {}
    forms = [_CONWAY_BY_CODE_POINT, _CONWAY_BY_SEQUENCE, _RIME_OR_PLAIN]
    for number, line in enumerate(TextFile(path).lines(), 1):
        line = line.strip()
        if entry := next(filter(None, (form.fullmatch(line) for form in forms)), None):
            forms = [entry.re]
            strokes = _first_alternative(entry["strokes"].replace(" ", "")).translate(_STROKES)
            for character in entry["characters"]:
                table.setdefault(character, strokes)
        # What comes before the first entry is a header, and Conway's table has notes between its entries too.
        elif table and line and not line.startswith("#") and forms != [_CONWAY_BY_CODE_POINT]:
            raise InputError(path, number, f"expected a character, a tab and its strokes, but found {line[:60]!r}.")
    if not table:
        raise InputError(path, None, "holds no lines of a character, a tab and its strokes.")
    return table


def _first_alternative(pattern: str) -> str:
    """Conway writes variants as `(12|21)`, and repeats a group as `\\1`."""
    groups = [found[1] for found in _GROUP_OR_REFERENCE.finditer(pattern) if found[1] is not None]
    return _GROUP_OR_REFERENCE.sub(lambda found: groups[int(found[2]) - 1] if found[2] else found[1], pattern)
