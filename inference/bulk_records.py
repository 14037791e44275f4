"""What `charword tag` and `charword embed` work on, wherever it was read from."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..corpora.segmentation_files import SegmentationFiles
from ..tokenization.given_words import Segmentations
from ..tokenization.plain_text import Text
from .fingerprints import fingerprint

_MAX_CHARACTERS_AHEAD = 500_000


class Record(NamedTuple):
    text: Text
    fields: dict[str, Any]
    """What the output repeats of the input."""
    text_field: str = "text"
    problem: str | None = None
    """Where the record is and why it has no text, if it is bad."""
    segmentations: Segmentations | None = None


def bad_line(number: int, cause: str, content: str) -> Record:
    return Record("", {"line": number, "error": cause, "input": content}, problem=f"Line {number} {cause}")


class Inputs(NamedTuple):
    records: Iterable[Record]
    pre_split: bool = False
    has_fields: bool = False
    may_stall: bool = False
    """Whether the records come from a pipe or a terminal, whose writer may be waiting for results."""
    text_field: str | None = None
    given_words: SegmentationFiles | None = None
    titles: Mapping[str, str] = {}
    """The header of a table, by the names of its records' fields."""
    parquet_file: Path | None = None
    folder: Path | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """What decides the results, and cannot be seen in the fields that they repeat."""
        words = self.given_words and fingerprint(json.dumps(each).encode() for each in self.given_words.records)
        return {"text field": self.text_field, "file of segmentations": words}

    def with_words_from(self, files: SegmentationFiles) -> "Inputs":
        records = (record._replace(segmentations=files.find([record.text])) for record in self.records)
        return self._replace(records=records, given_words=files)

    def without_files(self, *paths: Path) -> "Inputs":
        """An output that lies in the folder of documents is not one of them."""
        if self.folder is None:
            return self
        folder, left_out = self.folder.resolve(), {path.resolve() for path in paths}
        return self._replace(records=(each for each in self.records if folder / each.fields["file"] not in left_out))

    def groups(self) -> Iterator[Iterable[Record]]:
        """Runs of records that can be batched together without waiting for input."""
        return _as_they_arrive(self.records) if self.may_stall else iter([self.records])


def _as_they_arrive(records: Iterable[Record]) -> Iterator[list[Record]]:
    """A thread reads ahead, within a budget, and each group is all that has come so far."""
    changed = threading.Condition()
    waiting: list[Record] = []
    ending: list[Exception | None] = []
    size = 0

    def read() -> None:
        nonlocal size
        failure = None
        try:
            for record in records:
                with changed:
                    changed.wait_for(lambda: size < _MAX_CHARACTERS_AHEAD)  # noqa: B023
                    waiting.append(record)
                    size += len(record.text) + 20
                    changed.notify()
        except Exception as error:
            failure = error
        with changed:
            ending.append(failure)
            changed.notify()

    threading.Thread(target=read, daemon=True).start()
    while True:
        with changed:
            changed.wait_for(lambda: waiting or ending)
            group, waiting[:], size = waiting[:], [], 0
            changed.notify()
        if group:
            yield group
        elif ending[0]:
            raise ending[0]
        else:
            return
