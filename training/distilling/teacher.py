"""Any tagger or function as a teacher, which is asked once about each text."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import cached_assets_path

from ...configuration.documents import Document, Span
from ...configuration.tag_schemes import marks_entities
from ...inference.loading import Location, load
from ...inference.tagger_fingerprint import tagger_fingerprint
from ...pipelines.batching import chunked
from ...pipelines.tagging_pipeline import TaggingPipeline

TeacherSource = Location | TaggingPipeline | Callable[[list[str]], Iterable[Iterable[Any]]]

# A model sorts a call's texts by length. A function may be slow or paid for, so a failure should cost little.
_CHARACTERS_FOR_MODEL, _CHARACTERS_FOR_FUNCTION = 20_000, 2_000
_CACHE_FILE = "teacher.sqlite"


class Answer(NamedTuple):
    document: Document
    seconds: float
    """What the teacher took over it, now or when it was cached."""


class Teacher:
    """The cache holds hashes of the texts, and not the texts. A model's is shared by all runs; a function's is not."""

    def __init__(self, source: TeacherSource, precision: str, output: Path, cache: Location | None) -> None:
        self.function: Any = source
        if isinstance(source, (str, os.PathLike)):
            self.function = load(source, task="token-classification", precision=precision)
        self.tagger = self.function if isinstance(self.function, TaggingPipeline) else None
        if self.tagger:
            if not marks_entities(self.tagger.model.config.labels):
                raise ValueError("The teacher gives each word a plain tag. Only taggers of entities are distilled.")
            self._identity = f"{tagger_fingerprint(self.tagger)} {self.tagger.precision}"
            location: str = self.tagger.tokenizer.name_or_path
            self.name = Path(location).name if Path(location).exists() else location
        else:
            self._identity, self.name = "", getattr(source, "__name__", type(source).__name__)
        self.cache = Path(
            cache or (cached_assets_path("charword", "teachers") if self.tagger else output) / _CACHE_FILE
        )

    def answers(self, texts: Iterable[str]) -> Iterator[Answer]:
        self.cache.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.cache, timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, spans TEXT, seconds REAL)")

            def known(text: str) -> Any:
                return cache.execute("SELECT spans, seconds FROM answers WHERE key = ?", [self._key(text)]).fetchone()

            for batch in chunked(texts, _CHARACTERS_FOR_MODEL if self.tagger else _CHARACTERS_FOR_FUNCTION, len):
                if new := [text for text in dict.fromkeys(batch) if not known(text)]:
                    self._ask(new, cache)
                for text in batch:
                    spans, seconds = known(text)
                    yield Answer(Document(text, [Span(*span) for span in json.loads(spans)]), seconds)

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(f"{self._identity}\n{text}".encode()).digest()

    def _ask(self, texts: list[str], cache: sqlite3.Connection) -> None:
        kept, start = (
            f"Its other answers are kept in {self.cache}, so the same call goes on from here.",
            time.monotonic(),
        )
        try:
            results = list(self.function(list(texts)))
        except Exception as error:  # It is the user's own code.
            raise ValueError(f"The teacher failed on the texts from {texts[0][:60]!r} on: {error!r}. {kept}") from error
        if len(results) != len(texts):
            raise ValueError(f"The teacher gave {len(results)} results for {len(texts)} texts. {kept}")
        pace, faults = (time.monotonic() - start) / sum(map(len, texts)), []
        with cache:
            for text, result in zip(texts, results, strict=True):
                try:
                    row = self._key(text), json.dumps([_as_span(each, text) for each in result]), pace * len(text)
                    cache.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", row)
                except (TypeError, ValueError, KeyError):
                    faults.append(
                        f"For {text[:60]!r}, of {len(text)} characters, the teacher gave {str(result)[:200]}."
                    )
        if faults:
            raise ValueError(f"{faults[0]} Each span must be a start and an end within the text, and a label. {kept}")


def _as_span(found: Mapping[str, Any] | Sequence[Any], text: str) -> Span:
    """From a triple, or from a dictionary as a pipeline or GLiNER gives it."""
    if isinstance(found, Mapping):
        found = found["start"], found["end"], found.get("label") or found["entity_group"]
    start, end, label = found
    if not (isinstance(start, Integral) and isinstance(end, Integral) and isinstance(label, str) and label.strip()):
        raise TypeError
    if not 0 <= int(start) < int(end) <= len(text) or text[start:end].isspace():
        raise ValueError
    return Span(int(start), int(end), label)
