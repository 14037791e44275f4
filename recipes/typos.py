"""Test sets with typos."""

import random

from charword.training.distilling.augmentation import misspelt

TYPO_RATES = (0.0, 0.1, 0.3)


def with_typos(sentences: list[list[str]], rate: float) -> list[list[str]]:
    chance = random.Random(0)
    return [[misspelt(word, rate, chance) for word in words] for words in sentences]
