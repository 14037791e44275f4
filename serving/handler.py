"""Opens a published model for its Space, by the model's own code."""

import json
from pathlib import Path
from typing import Any

from transformers import pipeline


def load_published(model: str, config_file: str | Path) -> Any:
    """A tagger on a character LM also embeds, so the task is the first that its config lists, apart from that."""
    tasks = json.loads(Path(config_file).read_text(encoding="utf-8"))["custom_pipelines"]
    return pipeline(min(tasks, key="feature-extraction".__eq__), model, trust_remote_code=True)
