"""Each push lists its files in the repository, so that the next can tell them from those of the user."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from ..model_cards.card import CARD_FILE, CURVE_FILE

RECORD_FILE = "charword_push.json"

Fetch = Callable[[str], Path | None]
"""Gives the repository's file of that name, if it has one."""


def stale_files(staged: Path, fetch: Fetch) -> list[str]:
    """Those that an earlier push left, that nobody has changed since, and that `staged` does without.

    It also writes the new record into `staged`. A model without a card leaves the repository its own.
    """
    earlier = _recorded(fetch(RECORD_FILE))
    record = {file.name: _digest(file) for file in sorted(staged.iterdir())}
    if CARD_FILE not in record:
        record |= {name: earlier[name] for name in (CARD_FILE, CURVE_FILE) if name in earlier}
    (staged / RECORD_FILE).write_text(json.dumps(record, indent=2), encoding="utf-8")
    unchanged = {
        name for name in earlier.keys() - record.keys() if (file := fetch(name)) and _digest(file) == earlier[name]
    }
    return sorted(unchanged)


def _recorded(file: Path | None) -> dict[str, str]:
    """Without a sound record, no file is known to be ours."""
    try:
        return dict(json.loads(file.read_bytes())) if file else {}
    except (ValueError, TypeError):
        return {}


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
