"""Shares bulk work out among the processes of `accelerate launch`."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import torch

from ..pipelines.batching import chunked

Item = TypeVar("Item")
Result = TypeVar("Result")

_COST_PER_PROCESS = 200_000


class Processes:
    """With one process nothing is shared, and Accelerate is not imported."""

    def __init__(self) -> None:
        self._state: Any = None
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            from accelerate import PartialState

            self._state = PartialState(cpu=not torch.accelerator.is_available())

    @property
    def are_several(self) -> bool:
        return self._state is not None

    @property
    def is_main(self) -> bool:
        return not self._state or self._state.is_main_process

    @property
    def device(self) -> torch.device | None:
        return self._state and self._state.device

    def from_main(self, value: Result) -> Result:
        return self._gathered(value)[0] if self._state else value

    def map(
        self, work: Callable[[Iterable[Item]], Iterable[Result]], items: Iterable[Item], cost: Callable[[Item], int]
    ) -> Iterator[Result]:
        """`work`'s result for each item, in order. Every process passes the same items, and works on its own share."""
        if not self._state:
            yield from work(items)
            return
        count, index = self._state.num_processes, self._state.process_index
        for chunk in chunked(items, count * _COST_PER_PROCESS, cost):
            shares = self._gathered(list(work(chunk[index::count])))
            yield from (shares[place % count][place // count] for place in range(len(chunk)))

    def _gathered(self, value: Result) -> list[Result]:
        from accelerate.utils import gather_object

        return gather_object([value])
