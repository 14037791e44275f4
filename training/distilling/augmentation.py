"""Changed copies of labelled sentences, whose entities carry over without asking the teacher again."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from string import ascii_lowercase
from typing import Any

from ...configuration.documents import Document, Span, outer_layer

_SWAP_RATE, _TYPO_RATE, _MIN_LETTERS = 0.7, 0.1, 3
_LONGEST_LIST = 4
# A small corpus gets more copies with other names, towards this many words.
_ENOUGH_WORDS, _FEWEST_SWAPS, _MOST_SWAPS = 300_000, 0.5, 4


class Augmenter:
    """Each public method gives one changed copy of a sentence."""

    def __init__(self, sentences: Sequence[Document], seed: int, *, is_chinese: bool) -> None:
        self.chance, self.comma = random.Random(seed), "、" if is_chinese else ","
        pools: defaultdict[str, dict[tuple[str, ...], Document]] = defaultdict(dict)
        for sentence in sentences:
            for span in outer_layer(sentence.spans):
                name = sentence.part(span.start, span.end)
                pools[span.label].setdefault(tuple(name.text), name)
        self.pools = {label: list(names.values()) for label, names in pools.items()}

    def names(self, sentence: Document) -> Document:
        parts, position = [], 0
        for start, end, label in outer_layer(sentence.spans):
            if self.chance.random() < _SWAP_RATE:
                parts += [sentence.part(position, start), self.chance.choice(self.pools[label])]
                position = end
        return _in_turn([*parts, sentence.part(position, len(sentence.text))])

    def lists(self, sentence: Document) -> Document:
        """One name alone, or a few of its type between commas."""
        pool = self.pools[self.chance.choice(outer_layer(sentence.spans)).label]
        names = self.chance.choices(pool, k=self.chance.choice([1, self.chance.randint(2, _LONGEST_LIST)]))
        return _in_turn([part for name in names for part in (Document([self.comma], []), name)][1:])

    def lower(self, sentence: Document) -> Document:
        return _respelt(sentence, str.lower)

    def upper(self, sentence: Document) -> Document:
        return _respelt(sentence, str.upper)

    def headlines(self, sentence: Document) -> Document:
        return _respelt(sentence, lambda word: word[0].upper() + word[1:] if len(word) > _MIN_LETTERS else word)

    def typos(self, sentence: Document) -> Document:
        return _respelt(sentence, lambda word: misspelt(word, _TYPO_RATE, self.chance))

    def traditional(self, sentence: Document) -> Document:
        """A sentence is converted whole, since a character's form can depend on its word."""
        converted = self._converter.convert(text := "".join(sentence.text))
        return (
            sentence._replace(text=list(converted)) if len(converted) == len(text) == len(sentence.text) else sentence
        )

    @cached_property
    def _converter(self) -> Any:
        from opencc_purepy import OpenCC

        return OpenCC("s2t")


# For each, the copies that it makes as a share of the sentences with entities
SHARES = {
    "names": None,
    "lists": 0.05,
    "lower": 0.1,
    "upper": 0.03,
    "headlines": 0.03,
    "typos": 0.1,
    "traditional": 0.3,
}


def augmented(
    sentences: Sequence[Document], kinds: Sequence[str], seed: int, *, is_chinese: bool
) -> Iterator[Document]:
    """The copies alone, in a random order."""
    augmenter, named = Augmenter(sentences, seed, is_chinese=is_chinese), [each for each in sentences if each.spans]
    swaps = min(max(_ENOUGH_WORDS / sum(len(each.text) for each in sentences), _FEWEST_SWAPS), _MOST_SWAPS)
    plan = [kind for kind in kinds for _ in range(round((SHARES[kind] or swaps) * len(named)))]
    augmenter.chance.shuffle(plan)
    for kind in plan:
        if (copy := getattr(augmenter, kind)(original := augmenter.chance.choice(named))).text != original.text:
            yield copy


def misspelt(word: str, rate: float, chance: random.Random) -> str:
    """That share of the words of three letters or more get one slip. The first letter, and so its case, is kept."""
    if not (word.isalpha() and len(word) >= _MIN_LETTERS and chance.random() < rate):
        return word
    at, letter = chance.randrange(1, len(word) - 1), chance.choice(ascii_lowercase)
    letter = letter.upper() if word.isupper() else letter
    dropped, added, replaced = word[at + 1 :], letter + word[at:], letter + word[at + 1 :]
    return word[:at] + chance.choice([dropped, added, replaced, word[at + 1] + word[at] + word[at + 2 :]])


def _respelt(sentence: Document, change: Callable[[str], str]) -> Document:
    return sentence._replace(text=list(map(change, sentence.text)))


def _in_turn(parts: Sequence[Document]) -> Document:
    words: list[str] = []
    spans = []
    for part in parts:
        spans += [Span(start + len(words), end + len(words), label) for start, end, label in part.spans]
        words += part.text
    return Document(words, spans)
