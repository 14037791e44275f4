"""Writes the code that a model needs beside its weights, in the flat layout that `trust_remote_code` can load.

This module travels too, so a model that was loaded as remote code is again complete when it is saved.
"""

import inspect
import os
import re
from pathlib import Path

# It keeps saved modules apart from a user's own in the same folder.
_PREFIX = "charword_"
_RELATIVE_IMPORT = re.compile(r"^(?P<indent> *)from (?P<dots>\.+)(?P<folders>(?:\w+\.)*)(?P<module>\w+) import", re.M)
_LISTED_MODULE = re.compile(r'"(\.\.\w[\w.]+)"')


def export_code(cls: type, directory: str | os.PathLike[str]) -> list[str]:
    """Copy the module of `cls` and all that it needs of ours into `directory`, and return the paths written."""
    pending, written = [Path(inspect.getfile(own_class(cls)))], {}
    while pending:
        source = pending.pop()
        if source.name in written:
            continue
        code = source.read_text(encoding="utf-8")
        if not source.name.startswith(_PREFIX):
            code += _imports_of_listed_modules(code)
        for found in _RELATIVE_IMPORT.finditer(code):
            folder = source.parents[len(found["dots"]) - 1].joinpath(*found["folders"].split("."))
            pending.append(folder / f"{found['module']}.py")
        target = Path(directory, f"{saved_name(source.stem)}.py")
        flat = _RELATIVE_IMPORT.sub(lambda found: f"{found['indent']}from .{saved_name(found['module'])} import", code)
        target.write_text(flat, encoding="utf-8")
        written[source.name] = str(target)
    return list(written.values())


def own_class(cls: type) -> type:
    """`cls`, or for a user's subclass the nearest of ours."""
    return next(base for base in cls.__mro__ if re.search(rf"^charword\.|\.{_PREFIX}\w+$", base.__module__))


def saved_name(module: str) -> str:
    return _PREFIX + module.rpartition(".")[2].removeprefix(_PREFIX)


def class_reference(cls: type) -> str:
    """The `module.Class` name under which an `auto_map` finds `cls` among the exported files."""
    own = own_class(cls)
    return f"{saved_name(own.__module__)}.{own.__name__}"


def _imports_of_listed_modules(code: str) -> str:
    """A config lists modules as strings. transformers fetches only those that an import line names, run or not."""
    return "".join(f"\nif False:\n    from {module} import *\n" for module in _LISTED_MODULE.findall(code))
