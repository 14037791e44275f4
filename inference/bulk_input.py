"""The inputs of `charword tag` and `charword embed`, read lazily."""

import json
import threading
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..corpora import field_names
from ..corpora.json_lines import text_field
from ..corpora.reading import ReadOptions
from ..corpora.segmentation_files import SegmentationFiles
from ..corpora.text_files import PathOrStream, TextFile
from ..tokenization.given_words import Segmentations
from ..tokenization.plain_text import Text
from .fingerprints import fingerprint

_MAX_CHARACTERS_AHEAD = 500_000


class Record(NamedTuple):
    text: Text
    fields: dict[str, Any]
    """What the output repeats of the input."""
    is_bad: bool = False
    segmentations: Segmentations | None = None


class Inputs(NamedTuple):
    records: Iterable[Record]
    pre_split: bool = False
    has_fields: bool = False
    may_stall: bool = False
    """Whether the records come from a pipe or a terminal, whose writer may be waiting for results."""
    text_field: str | None = None
    given_words: SegmentationFiles | None = None

    @property
    def settings(self) -> dict[str, Any]:
        """What decides the results, and cannot be seen in the fields that they repeat."""
        words = self.given_words and fingerprint(json.dumps(each).encode() for each in self.given_words.records)
        return {"text field": self.text_field, "file of segmentations": words}

    def with_words_from(self, files: SegmentationFiles) -> "Inputs":
        records = (record._replace(segmentations=files.find([record.text])) for record in self.records)
        return self._replace(records=records, given_words=files)

    def groups(self) -> Iterator[Iterable[Record]]:
        """Runs of records that can be batched together without waiting for input."""
        return _as_they_arrive(self.records) if self.may_stall else iter([self.records])


def text_inputs(texts: Iterable[str]) -> Inputs:
    return Inputs(Record(text, {"text": text}) for text in texts)


def file_inputs(source: PathOrStream, input_format: str | None, field: str | None, options: ReadOptions) -> Inputs:
    """`input_format` is `text`, `jsonl` or `corpus`. By default it follows from the other options and the name."""
    if input_format == "corpus" or (not input_format and options != ReadOptions(encoding=options.encoding)):
        if hasattr(source, "read"):
            raise ValueError("A corpus is read from a file or a dataset. Give --input.")
        from ..corpora.reader import load_corpus  # Importing `datasets` would slow the start of all other tagging.

        sentences = load_corpus(source, options, "test", "tagging", needs_tags=False).dataset["tokens"][:]
        return Inputs((Record(tokens, {"tokens": tokens}) for tokens in sentences), pre_split=True)
    file = TextFile(source, options.encoding)
    is_jsonl = input_format == "jsonl" or (not input_format and (bool(field) or file.is_named_json))
    records = (
        _json_records(file, (field,) if field else field_names.TEXT) if is_jsonl else text_inputs(file.lines()).records
    )
    may_stall = hasattr(source, "seekable") and not source.seekable()
    return Inputs(records, has_fields=is_jsonl, may_stall=may_stall, text_field=field)


def _json_records(file: TextFile, names: tuple[str, ...]) -> Iterator[Record]:
    for number, line in enumerate(file.unchecked_lines(), 1):
        if line.strip():
            try:
                fields, text = text_field(file.checked(line, number), names)
            except ValueError as error:
                cause = str(error).removeprefix(f"{file.name}, line {number}: ")
                yield Record("", {"line": number, "error": cause, "input": line}, is_bad=True)
            else:
                yield Record(text, fields)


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
