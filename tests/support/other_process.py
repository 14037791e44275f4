"""Runs programs in a new process, on the loopback Hub."""

import json
import subprocess
import sys
from pathlib import Path

SUPPORT = Path(__file__).parent


def python(hub, home, *arguments, **variables):
    environment = hub.environment(home) | variables
    home.mkdir(exist_ok=True)
    finished = subprocess.run([sys.executable, *arguments], env=environment, cwd=home, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-3000:]


def without_charword(hub, home, jobs, *missing, **variables):
    home.mkdir()
    (home / "jobs.json").write_text(json.dumps(jobs, default=str))
    python(hub, home, SUPPORT / "without_charword.py", "jobs.json", "results.json", *missing, **variables)
    return json.loads((home / "results.json").read_text())
