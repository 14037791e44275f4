"""What every contestant's process shares. It needs only torch, since Flair has an environment of its own."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def timed(
    work: Callable[[], Any], warm_up: Callable[[], Any] | None = None, min_seconds: float = 6
) -> tuple[float, Any]:
    """The median time of as many runs as fill a few seconds, and the last result."""
    (warm_up or work)()
    times: list[float] = []
    while sum(times) < min_seconds:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def serve(jobs: dict[str, Any]) -> None:
    """Run the job that the file in the first argument asks for, and write its result there."""
    file = Path(sys.argv[1])
    name, arguments = json.loads(file.read_text())
    file.write_text(json.dumps(jobs[name](**arguments) or {}))
