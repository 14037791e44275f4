"""Splits raw text into words the way CoNLL and the treebanks do, or into characters."""

import regex
from tokenizers import Regex, normalizers, pre_tokenizers

# Spaces, control characters and invisible ones such as U+200B belong to no unit.
_VISIBLE = r"[^\s\p{Cc}\p{Cf}]"
_CHARACTER = _VISIBLE + r"\p{M}*"
_LETTER = r"[[\p{L}\p{M}\p{N}]&&[^\p{Han}]]"
_CLITIC = r"(?i:['’](?:s|re|ve|ll|d|m))"
_ABBREVIATIONS = (
    "Mr Mrs Ms Dr Prof St Mt Jr Sr Gen Gov Sen Rep Rev Lt Col Sgt Capt Inc Corp Co Ltd Bros vs etc "
    "Jan Feb Aug Sept Oct Nov Dec Ave Blvd Calif Nr Str bzw usw ca"
)
_JOINER = "|".join(
    [
        r"\.?-",  # well-known, U.S.-based
        r"[&/@_'’\x{AD}\x{200C}\x{200D}]",  # AT&T, 1/2, O'Brien, a soft hyphen
        r"\.(?!\p{Lu}\p{M}*\p{Ll})",  # 3.5, example.com, but not end.Start
        r"(?<=\d)[,:](?=\d)",  # 3,000, 10:30
    ]
)
_WORD = "|".join(
    [
        r"https?://[!-~]*[\w/&&[!-~]]",
        rf"(?:\p{{Lu}}\p{{M}}*\.|(?:[\p{{Lu}}\p{{Ll}}]\p{{M}}*\.){{2,}})(?!{_LETTER}|-)(?<!\bI\.)",  # J., U.S., z.B.
        rf"(?:{_ABBREVIATIONS.replace(' ', '|')})\.",
        rf"{_LETTER}+(?:(?:{_JOINER}){_LETTER}+)*",
        rf"{_CLITIC}(?!{_LETTER})",
        r"--+|\.\.+|``|''",
        _CHARACTER,
    ]
)
SPACE_AFTER_WORDS = normalizers.Replace(Regex(rf"(?:{_WORD})\K"), " ")
_CLOSERS = r"[\"'”’)）]{0,3}"
_FULL_STOP = rf"\.(?<!(?<!\p{{Latin}})(?:\p{{Latin}}|{_ABBREVIATIONS.replace(' ', '|')})\.)"
_LAST_STOP = regex.compile(rf"(?:[!?:。！？：]|{_FULL_STOP}){_CLOSERS}\Z")
# Within a line, a short word with a capital may be an abbreviation that is not listed, and Yahoo! ends no sentence.
_SENTENCE_BREAK = regex.compile(
    rf"(?:{_FULL_STOP}(?<!(?<!\p{{Latin}})\p{{Lu}}\p{{L}}{{1,3}}\.|(?<!\S)\d\d?\.|\.\.)|[!?](?<!(?<!\p{{Latin}})\p{{Lu}}\p{{L}}{{0,20}}.)){_CLOSERS}"
    rf"\K (?= ?[\"'“‘(]?[\p{{Lu}}\p{{Han}}\d])|。{_CLOSERS}+\K(?=[^》\n])"
)
_UNSPACED_SCRIPT = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_SAMPLE_CHARACTERS = 100_000


def natural_unit(text: str) -> str:
    """`"character"` where a fair share of the text is Chinese (or Japanese), and otherwise `"word"`."""
    sample = text[:_SAMPLE_CHARACTERS]
    return "character" if 5 * len(_UNSPACED_SCRIPT.findall(sample)) > len(sample) else "word"


def ends_sentence(text: str) -> bool:
    return bool(_LAST_STOP.search(text, max(len(text) - 4, 0)))


def sentence_starts(text: str) -> list[int]:
    """Where a sentence surely begins after another. A doubtful place is left out, since a name might lie across it."""
    return [found.end() for found in _SENTENCE_BREAK.finditer(text)]


def unit_splitter(unit: str) -> pre_tokenizers.PreTokenizer:
    """No pattern looks across white space, so text that is already split into words stays as it is."""
    if unit == "character":
        return pre_tokenizers.Split(Regex(_CHARACTER), behavior="removed", invert=True)
    return pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_WORD), behavior="removed", invert=True),
            pre_tokenizers.Split(Regex(rf"(?:(?i:n['’]t)|{_CLITIC})\z"), behavior="isolated"),
        ]
    )
