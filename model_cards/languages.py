"""The languages that the Hub accepts in a card: the codes of ISO 639-1, 639-2 and 639-3, and two words of its own."""

import re

from iso639 import Lang, is_language

_STANDARDS = ("pt1", "pt2b", "pt2t", "pt3")
_HUB_WORDS = ("multilingual", "code")
_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_][a-z\d]{2,8})*")


def language_code(given: str | None) -> str | None:
    """The language's shortest code, so `de` for `deu` and for `de-CH`, which the Hub would refuse."""
    if given is None or given in _HUB_WORDS:
        return given
    if (tag := _LANGUAGE_TAG.fullmatch(given.lower())) and is_language(tag[1], _STANDARDS):
        return _shortest_code(tag[1])
    hint = _shortest_code(given.title()) if is_language(given.title(), "name") else "fr or yue, or multilingual"
    raise ValueError(f"The Hub would refuse a card in the language {given!r}. Give its ISO 639 code, such as {hint}.")


def _shortest_code(name_or_code: str) -> str:
    language = Lang(name_or_code)
    return language.pt1 or language.pt3 or language.pt2t or "multilingual"
