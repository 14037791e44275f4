"""A segmenter made of word counts, which needs no package beyond `tokenizers` and never changes."""

import json
import math
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, models, normalizers

from ..word_boundaries import cut_at

_UNKNOWN = "<unk>"


class Lexicon:
    """Cuts a text into its likeliest words under a Unigram model. Numbers count as one word, and so do Latin words.

    Example:
        >>> Lexicon.from_counts({"北京": 5, "大学": 3, "0年": 1})("2027年北京大学")
        ['2027年', '北京', '大学']
    """

    def __init__(self, backend: Tokenizer) -> None:
        self._backend = backend

    @classmethod
    def from_counts(cls, counts: Mapping[str, float], *, max_words: int | None = None) -> "Lexicon":
        """Keeps the `max_words` commonest words."""
        normalizer = normalizers.Sequence(
            [
                normalizers.NFKC(),
                normalizers.Replace(Regex("[A-Za-z]+"), "a"),
                normalizers.Replace(Regex(r"[0-9]+(?:[.·][0-9]+)?"), "0"),
            ]
        )
        shapes: Counter[str] = Counter()
        for word, count in counts.items():
            if count > 0 and word.strip():
                shapes[normalizer.normalize_str(word.strip())] += count  # type: ignore[assignment]
        if not shapes:
            raise ValueError("A lexicon needs at least one word.")
        total = shapes.total()
        words = sorted(shapes, key=lambda word: (-shapes[word], len(word), word))[:max_words]
        scores = [(word, round(math.log(shapes[word] / total), 2)) for word in words]
        backend = Tokenizer(models.Unigram([(_UNKNOWN, 0.0), *scores], unk_id=0))
        backend.normalizer = normalizer
        return cls(backend)

    @classmethod
    def from_dict(cls, description: Mapping[str, Any]) -> "Lexicon":
        return cls(Tokenizer.from_str(json.dumps(description)))

    @classmethod
    def from_file(cls, file: str | os.PathLike[str]) -> "Lexicon":
        content = Path(file).read_bytes()
        try:
            return cls.from_dict(json.loads(content))
        except Exception as error:  # `tokenizers` raises no narrower class.
            raise ValueError(f"{file} is not a lexicon ({error}). `charword lexicon` makes one.") from error

    def to_dict(self) -> dict[str, Any]:
        return json.loads(self._backend.to_str())

    def __len__(self) -> int:
        return self._backend.get_vocab_size() - 1

    def __call__(self, text: str) -> list[str]:
        encoding = self._backend.encode(text)
        # A replaced run points at its last character, so only the ends are exact.
        ends = {end for _, end in encoding.offsets}
        if 0 in (ids := encoding.ids):
            for word_id, (start, end) in zip(ids, encoding.offsets, strict=True):
                if word_id == 0:
                    ends.update(_character_ends(text, start, end))
        return cut_at(text, ends)


def _character_ends(text: str, start: int, end: int) -> list[int]:
    """The model joins neighbouring unknown characters. Each is a word, unless it continues a number or a Latin word."""
    return [
        place
        for place in range(start + 1, end)
        if not ((pair := text[place - 1 : place + 1]).isdecimal() or (pair.isascii() and pair.isalpha()))
    ]
