"""Runs a model over texts or pairs of any length, and gives each the values of all its passages."""

from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from .passages import Passage, by_input
from .pipeline_base import BatchedPipeline


class PassageResults(NamedTuple):
    passages: tuple[Passage, ...]
    values: tuple[np.ndarray, ...]


class PassagePipeline(BatchedPipeline):
    def _is_single(self, inputs: Any) -> bool:
        return isinstance(inputs, (str, Mapping))

    def results(self, windows: Iterable[Passage], batch_size: int | None = None) -> Iterator[PassageResults]:
        for parts in by_input(self.run_windows(windows, batch_size), itemgetter(0)):
            yield PassageResults(*zip(*parts, strict=True))


def check_count(name: str, value: Any) -> None:
    if value is not None and not (isinstance(value, int) and value > 0):
        raise ValueError(f"`{name}` must be a positive whole number, not {value!r}.")
