"""Tells whether unfinished work is being resumed with what began it."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import torch
from torch import nn


def fingerprint(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8, "little"))
        digest.update(part)
    return digest.hexdigest()


def weight_bytes(*modules: nn.Module | None) -> Iterator[bytes]:
    weights = (weight for module in modules if module is not None for weight in module.state_dict().values())
    return (weight.cpu().flatten().view(torch.uint8).numpy().tobytes() for weight in weights)


def changed_settings(saved: Mapping[str, Any], now: Mapping[str, Any]) -> str:
    """Lists the settings that differ, with their saved values where those would mean something to a reader."""
    changed = {name: json.dumps(saved.get(name)) for name in now if saved.get(name) != now[name]}
    return ", ".join(name if len(was) > 60 else f"{name} (it was {was})" for name, was in changed.items())
