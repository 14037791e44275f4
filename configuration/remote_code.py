"""Writes the code that a model needs beside its weights, in the flat layout that `trust_remote_code` can load.

This module travels too, so a model that was loaded as remote code is again complete when it is saved.
"""

import os
import re
from pathlib import Path

_RELATIVE_IMPORT = re.compile(r"^(?P<indent> *)from (?P<dots>\.+)(?P<folders>(?:\w+\.)*)(?P<module>\w+) import", re.M)


def export_code(entry: str | os.PathLike[str], directory: str | os.PathLike[str]) -> list[str]:
    """Copy the module `entry` and all that it imports of ours into `directory`, and return the paths written."""
    pending, written = [Path(entry)], {}
    while pending:
        source = pending.pop()
        if source.name in written:
            continue
        code = source.read_text(encoding="utf-8")
        for found in _RELATIVE_IMPORT.finditer(code):
            folder = source.parents[len(found["dots"]) - 1].joinpath(*found["folders"].split("."))
            pending.append(folder / f"{found['module']}.py")
        target = Path(directory, source.name)
        target.write_text(_RELATIVE_IMPORT.sub(r"\g<indent>from .\g<module> import", code), encoding="utf-8")
        written[source.name] = str(target)
    return list(written.values())


def class_reference(cls: type) -> str:
    """The `module.Class` name under which an `auto_map` finds `cls` among the exported files."""
    return f"{cls.__module__.rpartition('.')[2]}.{cls.__name__}"
