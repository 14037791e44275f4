"""Finds a `datasets` dataset by its Hub id or its folder."""

import os
import re
from pathlib import Path
from typing import Any

import datasets
from datasets import Dataset

_HUB_ID = re.compile(r"(?P<id>[\w.-]+/[\w.-]+?)(/(?P<config>[\w.-]+))?(:(?P<split>[^:]+))?")
_FILE_SUFFIX = re.compile(r"\.(txt|gz|json|jsonl|csv|tsv|conllu?|bmes|bio|iob|train|dev|test|parquet)$")
_SPLIT_NAMES = {"validation": ("validation", "dev", "valid"), "test": ("test",), "train": ("train",)}


def is_text_file(data: str | os.PathLike[str]) -> bool:
    path = Path(data)
    return path.exists() and not path.is_dir() and path.suffix != ".parquet"


def is_saved_dataset(folder: str | os.PathLike[str]) -> bool:
    return any(Path(folder, marker).exists() for marker in ("dataset_dict.json", "state.json"))


def hub_id(data: object) -> str | None:
    """The `owner/name` of data that was read from the Hub."""
    if not isinstance(data, str) or Path(data).exists() or Path(data.rpartition(":")[0] or data).exists():
        return None
    return found["id"] if (found := _HUB_ID.fullmatch(data)) else None


def find_dataset(data: str | os.PathLike[str], default_split: str) -> Dataset:
    """`folder[:split]`, a Parquet file, or `owner/name[/config][:split]` on the Hub. No dataset's script is run."""
    name = os.fspath(data)
    path, _, split = (name, "", "") if Path(name).exists() else name.rpartition(":")
    if path and Path(path).is_file():
        loaded = Dataset.from_parquet(path)
    elif path and Path(path).is_dir():
        if not is_saved_dataset(path) and not any(Path(path).rglob("*.parquet")):
            raise IsADirectoryError(f"{path} is a folder, but not a saved dataset. Name one of its files.")
        loaded = datasets.load_from_disk(path) if is_saved_dataset(path) else _load(name, path)
    elif (found := _HUB_ID.fullmatch(name)) and not _FILE_SUFFIX.search(name) and not Path(name).parent.exists():
        loaded, split = _load(name, found["id"], found["config"]), found["split"]
    else:
        raise FileNotFoundError(f"{name}: no such file or folder.")
    if isinstance(loaded, Dataset):
        return loaded
    for candidate in [split] if split else _SPLIT_NAMES[default_split]:
        if candidate in loaded:
            return loaded[candidate]
    raise ValueError(f"{name} has no {split or default_split} split. Add `:SPLIT`, with one of: {', '.join(loaded)}.")


def _load(name: str, *arguments: Any) -> Any:
    try:
        return datasets.load_dataset(*arguments)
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
