"""Lets a config choose a model's parts by name."""

from typing import Any, ClassVar

from torch import nn


class NamedPart(nn.Module):
    """A direct subclass is a kind of part, and `class Part(Kind, name=...)` is one of that kind."""

    by_name: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, name: str | None = None) -> None:
        if NamedPart in cls.__bases__:
            cls.by_name = {}
        elif name:
            cls.by_name[name] = cls

    @classmethod
    def named(cls, name: str) -> Any:
        if name not in cls.by_name:
            raise ValueError(f"Unknown {cls.__name__.lower()} {name!r}. Choose from: {', '.join(cls.by_name)}.")
        return cls.by_name[name]
