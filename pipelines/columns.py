"""Reads the columns of pandas, NumPy, Arrow and Polars by their interfaces, since saved code cannot import them."""

import math
from typing import Any


def as_list(values: Any) -> Any:
    """An array as a list of Python's own values, and anything else as it is."""
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(values, method):
            return getattr(values, method)()
    return values


def is_missing(value: Any) -> bool:
    """None, NaN or `pandas.NA`."""
    return value is None or (isinstance(value, float) and math.isnan(value)) or type(value).__name__ == "NAType"
