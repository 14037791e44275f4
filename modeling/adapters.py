"""Under PEFT, keeps training the layers that have no pretrained weights to adapt."""

import importlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from torch import nn


def train_in_full(model: nn.Module, names: Iterable[str], adapters: Mapping[str, Any]) -> None:
    """Add the modules of these `names` to each adapter's `modules_to_save`, as PEFT does for a `classifier` alone."""
    peft = importlib.import_module("peft.utils")  # An import statement would make every saved model need it.
    for adapter, config in adapters.items():
        if config.inference_mode:  # A saved adapter lists what it holds.
            continue
        parts = [part for name in names for part in _without_adapters(name, model.get_submodule(name))]
        for name, module in parts:
            config.modules_to_save = [*(config.modules_to_save or ()), name]
            model.set_submodule(name, wrapped := peft.ModulesToSaveWrapper(module, adapter))
            wrapped.set_adapter(adapter)


def _without_adapters(name: str, module: nn.Module) -> Iterator[tuple[str, nn.Module]]:
    """The largest parts of `module` that have weights, and in which PEFT changes nothing. It wraps any `classifier`."""
    is_changed = [type(part).__module__.startswith("peft.") for part in module.modules()]
    if not any(is_changed) and not isinstance(module, nn.ModuleList) and not hasattr(module, "classifier"):
        if next(module.parameters(), None) is not None:
            yield name, module
    elif not is_changed[0]:
        for child_name, child in module.named_children():
            yield from _without_adapters(f"{name}.{child_name}", child)
