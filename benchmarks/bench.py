"""Runs each contestant in a process of its own, and prints the rows of the table."""

import json
import os
import subprocess
import sys
import time
from argparse import Namespace
from functools import cache
from pathlib import Path
from typing import Any

import torch
from measure import timed

from charword.modeling.fast.kernels import Product, has_kernel

Result = dict[str, Any]

# The peak of a child includes that of the process which starts it, so a small one stands between.
_LAUNCHER = """import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)"""


class Bench:
    def __init__(self, options: Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.data: Path = options.data
        self.flair_models: Path = options.flair_models
        torch.set_num_threads(options.threads)

    def command(self, *command: object, expected_status: int = 0, cuda: bool = False) -> Result:
        """The whole time and the peak memory of a command."""
        environment = {**os.environ, "OMP_NUM_THREADS": str(self.options.threads)}
        environment |= {} if cuda else {"CUDA_VISIBLE_DEVICES": ""}
        start = time.perf_counter()
        finished = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)],
            capture_output=True,
            text=True,
            env=environment,
            cwd=self.folder,
        )
        if finished.returncode != expected_status:
            raise SystemExit(f"{command} failed:\n{finished.stderr[-3000:]}")
        return {
            "seconds": time.perf_counter() - start,
            "megabytes": int(finished.stdout) / (1e6 if sys.platform == "darwin" else 1e3),
        }

    def job(self, side: str, name: str, *, cuda: bool = False, **arguments: object) -> Result:
        """Call the function `name` of the module `side`."""
        file = self.folder / "job.json"
        file.write_text(json.dumps([name, arguments], default=str))
        python = self.options.flair_python if side == "flair_peer" else sys.executable
        measured = self.command(python, Path(__file__).resolve().with_name(f"{side}.py"), file, cuda=cuda)
        return measured | json.loads(file.read_text())

    def report(
        self,
        work: str,
        peer_name: str,
        peer: Result,
        ours: Result,
        precision: str = "",
        operations: float = 0,
        **shape: int,
    ) -> None:
        """`operations` are those of the products that the work cannot do without. `shape` is for `peak_rate`."""
        scores = f"{ours['score']:.2f} / {peer['score']:.2f}" if "score" in peer else ""
        cells = [
            work,
            peer_name,
            precision,
            f"{peer['seconds'] / ours['seconds']:.2f}×",
            f"{ours['seconds']:.3g} / {peer['seconds']:.3g}",
            f"{ours['megabytes']:.0f} / {peer['megabytes']:.0f}",
            f"{operations / ours['seconds'] / peak_rate(precision, **shape):.0%}"
            if operations and has_kernel(precision)
            else "",
            scores,
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


_COLUMNS = ["Work", "Peer", "Precision", "Speed-up", "Seconds", "Peak MB", "Share of limit", "Score"]
HEADER = f"Pairs of figures are ours / the peer's.\n\n| {' | '.join(_COLUMNS)} |\n{'|---' * len(_COLUMNS)}|"


@cache
def peak_rate(precision: str, rows: int = 256, size: int = 2048) -> float:
    """The hardware's limit, in operations a second. With one row it is set by how fast the weights can be read."""
    product, inputs = Product(torch.randn(4 * size, size), precision), torch.rand(rows, size)
    return 2 * rows * 4 * size**2 / timed(lambda: product.of_bounded(inputs, 1), min_seconds=2)[0]
