"""Writes any cell of a table as JSON or as text."""

import base64
import json
from datetime import date, time
from functools import partial
from typing import Any


def as_json(value: Any) -> str:
    """JSON has no NaN or infinity, so they become null."""
    try:
        return _dumps(value, allow_nan=False)
    except ValueError:
        return _dumps(json.loads(_dumps(value), parse_constant=lambda _: None))


def as_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return as_json(value) if isinstance(value, (bool, list, tuple, dict)) else str(value)


_dumps = partial(json.dumps, ensure_ascii=False, default=as_text)
