"""The examples of a training run, in which neighbouring sentences may share a row."""

from collections.abc import Sequence
from itertools import islice, repeat
from typing import Any

from ..pipelines.context import in_one_row, neighbours
from ..pipelines.windows import EncodedWindow
from .tasks import Example

# Users also tag single sentences, so in one epoch out of this many a passage's sentences are read apart.
_EPOCHS_PER_TURN_APART = 4


class Passages:
    """Each item is a run of examples, as the rows in which it is read during `epoch`."""

    def __init__(self, examples: list[Example], runs: Sequence[int], tokenizer: Any) -> None:
        self.examples, self.tokenizer, self.epoch = examples, tokenizer, 0
        remaining = iter(examples)
        lengths = runs if sum(runs) == len(examples) else repeat(1, len(examples))  # Questions may be left out.
        self.passages = [list(islice(remaining, length)) for length in lengths]

    @staticmethod
    def runs(windows: Sequence[EncodedWindow], config: Any) -> list[int]:
        """How many of `windows` each passage holds."""
        return (
            list(map(len, neighbours(windows, config.context_tokens))) if config.context_tokens else [1] * len(windows)
        )

    @property
    def lengths(self) -> list[int]:
        return [sum(len(example["input_ids"]) for example in passage) for passage in self.passages]

    def __len__(self) -> int:
        return len(self.passages)

    def __getitem__(self, index: int) -> list[Example]:
        passage = self.passages[index]
        is_apart = len(passage) == 1 or (index + self.epoch) % _EPOCHS_PER_TURN_APART == 0
        return passage if is_apart else [in_one_row(passage, self.tokenizer)]
