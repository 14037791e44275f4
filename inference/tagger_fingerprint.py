"""Tells one tagger from another."""

import hashlib
import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from .bundled import LANGUAGES, bundled_folder
from .by_script import TaggerByScript
from .fingerprints import fingerprint, weight_bytes
from .onnx_tagger import OnnxTagger


def tagger_fingerprint(tagger: Any) -> str:
    """Of all that decides the results, and not of where it was loaded from."""
    revisions = [tagger.options.get("threshold"), getattr(tagger.options.get("terms"), "types", None)]
    return fingerprint([_model_fingerprint(tagger).encode(), json.dumps(revisions).encode()])


def _model_fingerprint(tagger: Any) -> str:
    if isinstance(tagger, TaggerByScript):
        return fingerprint(digest for name in LANGUAGES for digest in _digests(bundled_folder(name), "[!.]*"))
    model = tagger.model
    weights = _digests(model.file.parent, model.file.name) if isinstance(model, OnnxTagger) else weight_bytes(model)
    options = [model.config.labels, *(getattr(model.config, name) for name in model.config.option_names())]
    with TemporaryDirectory() as folder:
        tagger.tokenizer.save_pretrained(folder)
        return fingerprint(chain(weights, _digests(Path(folder), "*.json"), [json.dumps(options).encode()]))


def _digests(folder: Path, pattern: str) -> Iterator[bytes]:
    for path in sorted(folder.glob(pattern)):
        with path.open("rb") as file:
            yield hashlib.file_digest(file, "sha256").digest()
