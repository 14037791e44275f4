"""Misspells words as a typist does."""

import random
from string import ascii_lowercase

TYPO_RATES = (0.0, 0.1, 0.3)
_MIN_LETTERS = 3


def with_typos(sentences: list[list[str]], rate: float) -> list[list[str]]:
    """That share of the words of three letters or more get one slip. The first letter, and so its case, is kept."""
    chance = random.Random(0)

    def misspelt(word: str) -> str:
        at, letter = chance.randrange(1, len(word) - 1), chance.choice(ascii_lowercase)
        letter = letter.upper() if word.isupper() else letter
        dropped, added, replaced = word[at + 1 :], letter + word[at:], letter + word[at + 1 :]
        return word[:at] + chance.choice([dropped, added, replaced, word[at + 1] + word[at] + word[at + 2 :]])

    return [
        [
            misspelt(word) if word.isalpha() and len(word) >= _MIN_LETTERS and chance.random() < rate else word
            for word in words
        ]
        for words in sentences
    ]
