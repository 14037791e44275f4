"""Finds where words begin in the original text, as character offsets."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from unicodedata import east_asian_width

_STRETCH = 300


def locate_words(text: str, words: Iterable[str]) -> list[int]:
    """The offset in `text` at which each word begins, even if the segmenter dropped, changed or added characters."""
    words = list(words)
    if "".join(words) == text:
        return _starts(words)

    words = [squeezed for word in words if (squeezed := "".join(word.split()))]
    offsets = [offset for offset, character in enumerate(text) if not character.isspace()]
    spelt, original = "".join(words), "".join(text.split())
    if spelt == original:
        return [offsets[start] for start in _starts(words)]

    starts = set(_starts(words))
    located: set[int] = set()
    for change, begin, end, original_begin, original_end in _differences(spelt, original):
        if end - begin == original_end - original_begin:
            located.update(original_begin + start - begin for start in range(begin, end) if start in starts)
        elif change == "insert" or begin in starts:  # What the segmenter left out is a word of its own.
            located.add(original_begin)
    return [offsets[start] for start in sorted(located) if start < len(offsets)]


def _differences(first: str, second: str) -> Iterator[tuple[str, int, int, int, int]]:
    """`difflib`'s opcodes, a stretch at a time, since it takes quadratic time."""
    done = (0, 0)
    while done != (len(first), len(second)):
        stretches = first[done[0] : done[0] + _STRETCH], second[done[1] : done[1] + _STRETCH]
        changes = SequenceMatcher(None, *stretches, autojunk=False).get_opcodes()
        if changes[1:] and changes[-1][0] != "equal":  # It may come only from where the stretches end.
            changes.pop()
        for change, begin, end, second_begin, second_end in changes:
            yield change, done[0] + begin, done[0] + end, done[1] + second_begin, done[1] + second_end
        done = (done[0] + end, done[1] + second_end)


def cut_at(text: str, starts: Iterable[int]) -> list[str]:
    """The words that begin at `starts`. Together they are the whole text."""
    return [text[start:end] for start, end in pairwise(sorted({0, *starts, len(text)}))]


def cut_with(segmenter: Callable[[str], Iterable[str]], text: str) -> list[str]:
    """The segmenter's words as they stand in `text`."""
    return cut_at(text, locate_words(text, segmenter(text)))


def join_words(words: Sequence[str]) -> tuple[str, list[int]]:
    """The text that pre-split `words` stand for, as it would be typed, and the offset of each word in it."""
    spaced = [word + " " * _needs_space(word, following) for word, following in pairwise([*words, ""])]
    return "".join(spaced), _starts(spaced)


def _needs_space(word: str, following: str) -> bool:
    """Not beside Chinese, and not between single characters, which is how a corpus spells `2023` or `IBM`."""
    if not word or not following or len(word) == len(following) == 1:
        return False
    return east_asian_width(word[-1]) not in "WF" and east_asian_width(following[0]) not in "WF"


def _starts(words: Sequence[str]) -> list[int]:
    return list(accumulate(map(len, words), initial=0))[:-1]


class UserDictionary:
    """Words that stay whole whatever a segmenter says. Of two that overlap, the first and then the longest wins."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = {word for word in words if word}
        lengths: dict[str, set[int]] = {}
        for word in self.words:
            lengths.setdefault(word[0], set()).add(len(word))
        self._lengths_by_initial = {initial: sorted(found, reverse=True) for initial, found in lengths.items()}

    def impose(self, text: str, segmentations: list[list[int]]) -> list[list[int]]:
        """Each segmentation's word starts, changed so that the dictionary's words in `text` are words."""
        if not self.words:
            return segmentations
        matches = list(self._find(text))
        edges = {edge for match in matches for edge in match if edge < len(text)}
        interior = {offset for start, end in matches for offset in range(start + 1, end)}
        return [sorted(set(starts) - interior | edges) for starts in segmentations]

    def _find(self, text: str) -> Iterator[tuple[int, int]]:
        end = 0
        for start, initial in enumerate(text):
            if start < end:
                continue
            for length in self._lengths_by_initial.get(initial, ()):
                if (word := text[start : start + length]) in self.words:
                    end = start + len(word)
                    yield start, end
                    break
