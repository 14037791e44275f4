"""Serves this repository's model on Hugging Face Inference Endpoints."""

import json
from pathlib import Path
from typing import Any

from transformers import pipeline


def load_published(model: str, config_file: str | Path) -> Any:
    """A tagger on a character LM also embeds, so the task is the first that its config lists, apart from that."""
    tasks = json.loads(Path(config_file).read_text(encoding="utf-8"))["custom_pipelines"]
    return pipeline(min(tasks, key="feature-extraction".__eq__), model, trust_remote_code=True)


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        self.pipeline = load_published(str(Path(path).resolve()), Path(path, "config.json"))

    def __call__(self, data: dict[str, Any]) -> Any:
        """`data` has `inputs`, one or a list, and may have the pipeline's options as `parameters`."""
        if "inputs" not in data:
            raise ValueError('The request needs "inputs".')
        return _as_json(self.pipeline(data["inputs"], **data.get("parameters") or {}))


def _as_json(result: Any) -> Any:
    return json.loads(json.dumps(result, default=lambda array: array.tolist()))
