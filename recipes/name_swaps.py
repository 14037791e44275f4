"""Copies of Chinese sentences with other names in them, so that a small model learns contexts and not its few names."""

import random
from collections import Counter, defaultdict
from importlib.resources import files

import rjieba
from datasets import Dataset

from charword.configuration.tag_schemes import OUTSIDE

_TYPES = {"nr": "PER", "nrfg": "PER", "nrt": "PER", "ns": "LOC", "nt": "ORG"}
_SWAP_RATES = {"PER": 0.9, "LOC": 0.5, "ORG": 0.25}
# Ordinary words are swapped too, or the model would take every unfamiliar word for a name.
_PLAIN_PARTS, _PLAIN_SWAP_RATE = ("n", "v", "vn", "a", "i", "l"), 0.12
_MAX_LENGTH, _LONGEST_PLAIN_WORD, _LEAST_COUNT = 80, 4, 5


class Names:
    """Those of jieba's dictionary that look like the corpus's own. Many of its "names" are ordinary words."""

    def __init__(self, corpus: Dataset) -> None:
        self.chance = random.Random(0)
        known: dict[str, set[str]] = defaultdict(set)
        plain: set[str] = set()
        for row in corpus:
            for span in row["spans"]:
                known[span["label"]].add("".join(row["tokens"][span["start"] : span["end"]]))
            text = "".join(
                token if tag == OUTSIDE else " " for token, tag in zip(row["tokens"], row["tags"], strict=True)
            )
            plain.update(text[at : at + size] for size in range(2, _LONGEST_PLAIN_WORD + 1) for at in range(len(text)))

        self.foreign = _usual("".join(name for name in known["PER"] if len(name) > 3), 3)
        self.surnames = _usual(
            [name[0] for name in known["PER"] if len(name) == 3 and not set(name) <= self.foreign], 3
        )
        given = _usual("".join(name[1:] for name in known["PER"] if self.kind(name, "PER") == "chinese"), 1)
        endings = {label: _usual([name[-1] for name in known[label]], 10) for label in ("LOC", "ORG")}
        pools: dict[str, set[str]] = defaultdict(set)
        for label, names in known.items():
            for name in names:
                pools[self.kind(name, label)].add(name)
        for name, count, part in map(str.split, files("jieba").joinpath("dict.txt").read_text("utf-8").splitlines()):
            if (label := _TYPES.get(part)) and len(name) > 1 and name not in plain:
                kind, is_foreign = self.kind(name, label), len(name) > 2 and set(name) <= self.foreign
                if set(name[1:]) <= given if kind == "chinese" else is_foreign or name[-1] in endings.get(label, ()):
                    pools[kind].add(name)
            elif part in _PLAIN_PARTS and 1 < len(name) <= _LONGEST_PLAIN_WORD and int(count) >= _LEAST_COUNT:
                pools[part].add(name)
        self.pools = {kind: sorted(names) for kind, names in pools.items()}

    def kind(self, name: str, label: str) -> str:
        if label != "PER":
            return label if len(name) > 1 else "short place"
        if len(name) == 1:
            return "surname"
        if len(name) <= 3 and not set(name) <= self.foreign:
            return "chinese" if name[0] in self.surnames else "given"
        return "foreign"

    def other(self, name: str, label: str) -> str:
        kind = self.kind(name, label)
        if kind == "short place" or self.chance.random() > _SWAP_RATES.get(label, 0):
            return name
        if kind in ("surname", "given") and self.chance.random() < 0.5:
            full = self.chance.choice(self.pools["chinese"])
            return full[0] if kind == "surname" else full[-2:]
        return self.chance.choice(self.pools[kind])

    def with_other_words(self, text: str) -> str:
        return "".join(
            self.chance.choice(self.pools[part])
            if part in _PLAIN_PARTS and len(word) > 1 and self.chance.random() < _PLAIN_SWAP_RATE
            else word
            for word, part in rjieba.tag(text)
        )


def _usual(characters: str | list[str], least: int) -> set[str]:
    return {character for character, count in Counter(characters).items() if count >= least}


def with_other_names(corpus: Dataset, copies: int) -> list[dict[str, list[str]]]:
    """That many copies of each short sentence with names, and more where they are people's."""
    names, records = Names(corpus), []
    for row in corpus:
        if not row["spans"] or len(row["tokens"]) > _MAX_LENGTH:
            continue
        for _ in range(copies * (2 if "B-PER" in row["tags"] else 1)):
            text, tags, done = "", [], 0
            for span in [*row["spans"], None]:
                plain = names.with_other_words("".join(row["tokens"][done : span and span["start"]]))
                text, tags = text + plain, tags + [OUTSIDE] * len(plain)
                if span:
                    label, done = span["label"], span["end"]
                    name = names.other("".join(row["tokens"][span["start"] : done]), label)
                    text, tags = text + name, [*tags, f"B-{label}", *[f"I-{label}"] * (len(name) - 1)]
            records.append({"tokens": list(text), "tags": tags})
    return records
