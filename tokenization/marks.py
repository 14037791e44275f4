"""Finds what people write beside names and not in them: addresses, emoji, markup, footnotes and trademark signs."""

from typing import NamedTuple

import regex

ADDRESS, LINE_BREAK = "address", "line break"

_HOST = r"(?:[\p{Latin}\d-]{1,63}\.){1,8}"
# Chinese follows an address without a space, so it belongs to one only as a whole part of its path.
_PATH = r"""(?:[[!-~\p{Latin}]--[<>"`]]|(?<=/)\p{Han}+)*(?<![.,;:!?'*_)\]}])"""
_ADDRESS = "|".join(
    [
        rf"(?<![a-z])(?i:(?:https?|s?ftp|file)://|www\.(?=\w)){_PATH}",
        rf"(?<![\p{{Latin}}\d.+-])(?:mailto:)?[\p{{Latin}}\d][\p{{Latin}}\d._%+'-]{{0,63}}@{_HOST}[A-Za-z]{{2,}}",
        rf"(?<![\p{{Latin}}\d.-]){_HOST}[a-z]{{2,6}}/{_PATH}",
        r"(?<=\]\()[^\s()./#]{0,200}+[./#][^\s()]{1,500}+(?=\))",  # The target of a link in Markdown
    ]
)
# A bare word in angle brackets may also be a name, as in a chat.
_ELEMENTS = (
    "[abipqsu] h[1-6r] em strong sub sup small code pre span div br [dou]l li d[dt] t[dhr] table thead tbody "
    "blockquote html head title body header footer nav main article section figure figcaption"
)
_TAG = rf"</[A-Za-z][\w:-]*>|<(?i:{_ELEMENTS.replace(' ', '|')})>|<[A-Za-z][\w:-]*+(?: ?/| [\w:-]++=[^<>]{{0,500}})>"
_SUPERSCRIPTS = "⁰¹²³⁴-⁹"
ORNAMENTS = {
    "trademark": "[™®©℠]\ufe0f?",
    # Not ○, which is also the digit 0, nor •, which also stands between the parts of a name.
    "emoji": r"(?:(?:[#*\d]\ufe0f?\u20e3|"
    r"[[\p{Extended_Pictographic}\p{Regional_Indicator}\u2190-\u21ff\u2500-\u27bf]--[○™®©]])"
    r"[\p{Emoji_Modifier}\ufe0e\ufe0f\u200d\U000e0020-\U000e007f]*)+",
    # Not the stars of M*A*S*H, nor the line in snake_case.
    "markup": r"\*\*+|(?<![A-Za-z\d])\*|\*(?![A-Za-z\d])|(?<![\p{Latin}\d_])_++|(?<!_)_++(?![\p{Latin}\d])|~~+|`+"
    rf"|{_TAG}",
    # Not the powers in 10³, km² and Ca²⁺.
    "footnote": rf"(?<![\d{_SUPERSCRIPTS}⁻]|(?<!\p{{L}})\p{{Ll}}{{1,2}}|米)[{_SUPERSCRIPTS}]++(?![⁺⁻])"
    r"|[†‡①-⑳]|\[\^?\d{1,3}\]",
}
_ORNAMENT = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in ORNAMENTS.items())
_MARK = regex.compile(f"(?P<{ADDRESS}>{_ADDRESS})|{_ORNAMENT}", regex.V1)
# Most text has none of these characters, and looking for them is many times as fast.
_MAY_HAVE_MARK = regex.compile(r"[@/*_~`<\[\p{So}\p{No}\p{Extended_Pictographic}†‡\u20e3\u2190-\u21ff]|[wW]\.")


class Mark(NamedTuple):
    start: int
    end: int
    kind: str


def find_marks(text: str) -> list[Mark]:
    """In order, and without overlaps."""
    if not _MAY_HAVE_MARK.search(text):
        return []
    return [Mark(found.start(), found.end(), found.lastgroup) for found in _MARK.finditer(text)]


def blanked(text: str, marks: list[Mark], filler: str) -> str:
    """`text` with `filler` and then spaces in the place of each of `marks`, so that offsets hold."""
    parts, position = [], 0
    for start, end, _ in marks:
        parts += [text[position:start], filler.ljust(end - start)]
        position = end
    return "".join([*parts, text[position:]])
