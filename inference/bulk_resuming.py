"""Goes on with an output file of `charword tag` only if the same work began it, as a hidden file beside it records."""

import hashlib
import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from .bulk_input import Inputs, Record
from .bulk_output import json_beginning
from .bundled import LANGUAGES, bundled_folder
from .by_script import TaggerByScript
from .fingerprints import changed_settings, fingerprint, weight_bytes
from .onnx_tagger import OnnxTagger

logger = logging.getLogger(__name__)


class Progress(NamedTuple):
    remaining: Inputs
    num_rows: int = 0
    num_bad: int = 0


def begin_or_resume(file: IO[bytes], tagger: Any, inputs: Inputs, output_format: str) -> Progress:
    """`file` is open for reading and appending. Nothing is removed from it but half a row of this same work."""
    path = Path(file.name)
    origin_file = path.with_name(f".{path.name}.origin")
    if output_format != "jsonl":
        if file.tell():
            raise FileExistsError(f"{path} already exists. Only JSON Lines output can be resumed.")
        origin_file.unlink(missing_ok=True)
        return Progress(inputs)
    origin = {
        "model": _model_fingerprint(tagger),
        "precision": tagger.precision,
        "charword": version("charword"),
        **inputs.settings,
    }
    if not file.tell():
        origin_file.write_text(json.dumps(origin), encoding="utf-8")
        return Progress(inputs)
    _check_origin(origin_file, origin, path)
    return _after_whole_rows(file, inputs)


def _check_origin(origin_file: Path, origin: Mapping[str, Any], output: Path) -> None:
    saved = None
    with suppress(FileNotFoundError, ValueError):
        saved = json.loads(origin_file.read_bytes())
    if not isinstance(saved, dict):
        raise FileExistsError(f"{output} exists, and nothing shows that `charword tag` began it. Choose another file.")
    if changed := changed_settings(saved, origin):
        raise FileExistsError(f"{output} was begun with another {changed}. Choose another output file.")


def _after_whole_rows(file: IO[bytes], inputs: Inputs) -> Progress:
    """The output is its own record of progress: each row begins with the fields of its input."""
    records: Iterator[Record] = iter(inputs.records)
    file.seek(0)
    kept_bytes = num_rows = num_bad = 0
    for row in file:
        record = next(records, None)
        beginning = b"" if record is None else json_beginning(record)
        if record is None or row[: len(beginning)] != beginning[: len(row)]:
            raise FileExistsError(f"{file.name} exists, and its line {num_rows + 1} is not the result for this input.")
        if not row.endswith(b"\n"):
            records = chain([record], records)
            break
        kept_bytes, num_rows, num_bad = kept_bytes + len(row), num_rows + 1, num_bad + record.is_bad
    logger.info("Resuming after the %d records in %s", num_rows, file.name)
    file.truncate(kept_bytes)
    return Progress(inputs._replace(records=records), num_rows, num_bad)


def _model_fingerprint(tagger: Any) -> str:
    """Of all that decides the results, and not of where it was loaded from."""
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
