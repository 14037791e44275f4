"""Runs the requests that arrive together as one batch, in a thread beside the event loop."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from ..pipelines.memory import release_free_memory
from .inference_format import InferenceRequest

BATCH_BYTES = 32_000
MAX_WAITING_REQUESTS, MAX_WAITING_BYTES = 1000, 32_000_000
# A batch may take a tenth of the last one's time to fill, within these bounds.
_GATHERING_SHARE, _LEAST_GATHERING_SECONDS, _MOST_GATHERING_SECONDS = 0.1, 0.004, 0.05
_PATIENCE_SECONDS = 1
_BYTES_BETWEEN_RELEASES = 100_000

Outcome = bytes | Exception
"""A request's answer, or the reason that it has none."""


class _Waiting(NamedTuple):
    request: InferenceRequest
    size: int
    is_abandoned: Callable[[], Awaitable[bool]]
    since: float
    outcome: asyncio.Future[Outcome]


class RequestQueue:
    def __init__(self, pipeline: Any) -> None:
        self._pipeline = pipeline
        self._waiting: deque[_Waiting] = deque()
        self._waiting_bytes = self._bytes_since_release = 0
        self._arrival = asyncio.Event()
        self._thread = ThreadPoolExecutor(1)  # Always the same, since torch keeps kernels and threads for each caller

    async def outcome(
        self, request: InferenceRequest, size: int, is_abandoned: Callable[[], Awaitable[bool]]
    ) -> Outcome:
        """`size` is that of its body. Raises `asyncio.QueueFull` at once if there is no room."""
        if len(self._waiting) >= MAX_WAITING_REQUESTS or self._waiting_bytes + size > MAX_WAITING_BYTES:
            raise asyncio.QueueFull
        future = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(request, size, is_abandoned, time.monotonic(), future))
        self._waiting_bytes += size
        self._arrival.set()
        return await future

    async def run(self) -> None:
        """Works until it is cancelled."""
        clients, share = 1, 0.0
        with self._thread:
            while True:
                await self._arrival_of(1)
                # Clients that were just answered come back within a moment of each other. A lone one never waits.
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(max(share, _LEAST_GATHERING_SECONDS), _MOST_GATHERING_SECONDS)):
                        await self._arrival_of(clients)
                start = time.monotonic()
                clients = await self._answer_batch() + len(self._waiting)
                share = _GATHERING_SHARE * (time.monotonic() - start)

    async def _arrival_of(self, count: int) -> None:
        while len(self._waiting) < count and self._waiting_bytes < BATCH_BYTES:
            self._arrival.clear()
            await self._arrival.wait()

    async def _answer_batch(self) -> int:
        batch, size = list[_Waiting](), 0
        while self._waiting and (not batch or size + self._waiting[0].size <= BATCH_BYTES):
            each = self._waiting.popleft()
            self._waiting_bytes -= each.size
            # Under overload, work for clients that have given up would make all the others time out too.
            if time.monotonic() - each.since > _PATIENCE_SECONDS and await each.is_abandoned():
                _settle(each, ValueError("The client has left."))
            else:
                batch.append(each)
                size += each.size
        answered = await asyncio.get_running_loop().run_in_executor(
            self._thread, outcomes, self._pipeline, [each.request for each in batch]
        )
        for each, outcome in zip(batch, answered, strict=True):
            _settle(each, outcome)
        self._bytes_since_release += size
        if self._bytes_since_release > _BYTES_BETWEEN_RELEASES:
            self._bytes_since_release = 0
            self._thread.submit(release_free_memory)
        return len(batch)


def _settle(waiting: _Waiting, outcome: Outcome) -> None:
    if not waiting.outcome.cancelled():
        waiting.outcome.set_result(outcome)


def outcomes(pipeline: Any, requests: Sequence[InferenceRequest]) -> list[Outcome]:
    """Those with the same options share a call of the pipeline."""
    alike = defaultdict(list)
    for request in requests:
        alike[repr(request.pipeline_options())].append(request)
    found = {id(each): its for group in alike.values() for each, its in zip(group, _run(pipeline, group), strict=True)}
    return [found[id(request)] for request in requests]


def _run(pipeline: Any, requests: Sequence[InferenceRequest]) -> list[Outcome]:
    """A batch that fails is halved until the request at fault stands alone."""
    try:
        samples = [request.samples() for request in requests]
        segmentations = [each for request in requests for each in request.segmentations()]
        inputs, options = list(chain.from_iterable(samples)), requests[0].pipeline_options()
        results = iter(pipeline(inputs, segmentations=segmentations, **options))
        return [each.answer(list(islice(results, len(its)))) for each, its in zip(requests, samples, strict=True)]
    except Exception as error:
        if len(requests) == 1:
            return [error]
    middle = len(requests) // 2
    return _run(pipeline, requests[:middle]) + _run(pipeline, requests[middle:])
