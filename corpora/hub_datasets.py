"""Finds a `datasets` dataset by its Hub id or its folder."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import datasets
import huggingface_hub
import pyarrow.parquet
from datasets import Dataset

from .table_rows import path_and_part
from .text_files import InputError

type Item = str | os.PathLike[str] | Dataset
type Data = Item | Sequence[Data]

_HUB_ID = re.compile(r"(?P<id>[\w.-]+/[\w.-]+?)(/(?P<config>[\w.-]+))?(@(?P<revision>[^:]+))?(:(?P<split>[^:]+))?")
_FILE_SUFFIX = re.compile(
    r"\.(txt|gz|bz2|xz|zst|zip|t[ag][rz]|jsonl?|[ct]sv|xlsx?|ann|conllu?|bmes|bio|iob|train|dev|test|parquet)$"
)
_SPLIT_NAMES = {"validation": ("validation", "dev", "valid")}


def data_items(data: Data) -> list[Item]:
    return [item for each in data for item in data_items(each)] if isinstance(data, (list, tuple)) else [data]


def hub_id(data: Data) -> str | None:
    """The `owner/name` of data that is one dataset on the Hub."""
    name, *others = data_items(data)
    if others or not isinstance(name, str) or path_and_part(name)[0].exists():
        return None
    return found["id"] if (found := _HUB_ID.fullmatch(name)) else None


def hub_dataset(name: str, default_split: str) -> Dataset:
    """`owner/name[/config][@revision][:split]`. No dataset's script is run."""
    found, path = _HUB_ID.fullmatch(name), re.split("[@:]", name)[0]
    if not found or _FILE_SUFFIX.search(path) or Path(path).parent.exists():
        raise FileNotFoundError(f"{name}: no such file or folder.")
    return _split_of(_load(name, found["id"], found["config"], found["revision"]), name, found["split"], default_split)


def is_saved_dataset(folder: Path) -> bool:
    return (folder / "dataset_dict.json").exists() or ((folder / "state.json").exists() and any(folder.glob("*.arrow")))


def is_dataset_repository(folder: Path) -> bool:
    """A copy of one on the Hub, whose card says which files make which split."""
    card = folder / "README.md"
    return card.is_file() and card.read_bytes().startswith(b"---") and any(folder.rglob("*.parquet"))


def dataset_in_folder(folder: Path, name: str, split: str, default_split: str, *, in_memory: bool) -> Dataset:
    is_saved = is_saved_dataset(folder)
    loaded = datasets.load_from_disk(folder, keep_in_memory=in_memory) if is_saved else _load(name, str(folder))
    return _split_of(loaded, name, split, default_split)


def parquet_dataset(path: Path, name: str) -> Dataset:
    try:
        return Dataset(pyarrow.parquet.read_table(path, partitioning=None))
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(name, None, f"cannot be read as Parquet ({error}).") from error


def _split_of(loaded: Any, name: str, split: str | None, default_split: str) -> Dataset:
    if isinstance(loaded, Dataset):
        return loaded
    for candidate in [split] if split else _SPLIT_NAMES.get(default_split, [default_split]):
        if candidate in loaded:
            return loaded[candidate]
    raise ValueError(f"{name} has no {split or default_split} split. Add `:SPLIT`, with one of: {', '.join(loaded)}.")


def _load(name: str, path: str, config: str | None = None, revision: str | None = None) -> Any:
    try:
        if revision:  # Where it cannot reach the Hub, `datasets` would take whichever revision it has cached.
            revision = huggingface_hub.dataset_info(path, revision=revision).sha
        return datasets.load_dataset(path, config, revision=revision)
    except Exception as error:  # Its failures share no narrower class.
        reason = str(error).strip().partition("\n")[0]
        raise FileNotFoundError(f"{name} is not a file, and cannot be loaded as a dataset: {reason}") from error


def named_records(dataset: Dataset) -> list[dict[str, Any]]:
    """The rows, with names in the place of `ClassLabel` numbers."""

    def named(value: Any, feature: Any) -> Any:
        if isinstance(feature, datasets.ClassLabel):
            return feature.names[value] if value is not None and value >= 0 else None
        if value is not None and isinstance(feature, dict):
            return {name: named(value[name], inner) for name, inner in feature.items()}
        if value is not None and not isinstance(
            inner := getattr(feature, "feature", datasets.Value("null")), datasets.Value
        ):
            return [named(item, inner) for item in value]
        return value

    return [named(record, dict(dataset.features)) for record in dataset.to_list()]
