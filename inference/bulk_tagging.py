"""Tags files and streams of any size, and resumes an output file after a crash."""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from itertools import islice, tee
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from ..corpora.reading import ReadOptions
from ..corpora.segmentation_files import Files, SegmentationFiles
from ..corpora.text_files import PathOrStream
from ..pipelines.tagging_pipeline import TaggingPipeline
from .bulk_files import as_stream, check_free, is_compressed, whole_file
from .bulk_input import file_inputs
from .bulk_journal import Journal, JsonLinesJournal
from .bulk_output import Format, Results, Tagged, find_format, format_of
from .bulk_records import Inputs, Record
from .bulk_shares import Processes
from .by_script import TaggerByScript, models_for
from .loading import Location, load
from .tagger_fingerprint import tagger_fingerprint

logger = logging.getLogger(__name__)

Tagger = TaggingPipeline | TaggerByScript


def tag_file(
    model: Location | Tagger | None,
    source: PathOrStream,
    output: PathOrStream,
    *,
    input_format: str | None = None,
    text_field: str | None = None,
    output_format: str | None = None,
    read_options: ReadOptions | None = None,
    segmentations: Files | None = None,
    precision: str = "fp32",
    device: str | int | torch.device | None = None,
) -> int:
    """Tag a file, a folder or a binary stream into a file or a binary stream, and return the number of bad records.

    If the same model and options began the file `output` for `source`, the work goes on from where it stopped. No
    other file is written over.

    Args:
        model: With None, each text goes to the bundled tagger for its script.
        input_format: `"text"` for a text on each line, `"document"` for one text, `"jsonl"`, `"json"`, `"csv"`,
            `"tsv"`, `"parquet"`, `"xlsx"`, or `"corpus"` for whatever `read_corpus` reads. By default the name says.
        text_field: The field or column to tag. The others are passed through.
        output_format: `"jsonl"`, `"json"`, `"csv"`, `"tsv"`, `"parquet"`, `"xlsx"`, `"conll"`, `"html"`, `"text"`,
            `"doccano"` or `"label-studio"`. By default the name says, or else it is the first.
        segmentations: Files with the texts' words, from segmenters that ran elsewhere.
        precision, device: As in `load`, for a model that is not loaded yet.
    """
    inputs = file_inputs(source, input_format, text_field, read_options or ReadOptions())
    if segmentations:
        inputs = inputs.with_words_from(SegmentationFiles(segmentations))
    device = Processes().device if device is None else device
    if isinstance(model, Tagger):
        return tag_inputs(model, inputs, output, output_format)
    tagger = load(model, task="token-classification", precision=precision, device=device)
    return tag_inputs(tagger, inputs, output, output_format)


def tag_inputs(tagger: Tagger, inputs: Inputs, output: PathOrStream, output_format: str | None) -> int:
    """Of several processes, the main one alone writes."""
    name = output_format or (format_of(output) if isinstance(output, (str, os.PathLike)) else "jsonl")
    job = _Job(tagger, name)
    if job.processes.are_several and inputs.may_stall:
        raise ValueError("Several processes cannot share one pipe. Give --input.")
    if isinstance(output, (str, os.PathLike)):
        inputs = inputs.without_files(Path(output), _journal_path(Path(output)))
    if not job.processes.is_main:
        remaining = islice(inputs.records, job.processes.from_main(0), None)
        deque(job.results(inputs._replace(records=remaining)), maxlen=0)
    elif stream := as_stream(output):
        with stream as file:
            job.write_stream(inputs, file)
    else:
        job.write_file(inputs, Path(output))  # type: ignore[arg-type]
    return job.num_bad


class _Job:
    def __init__(self, tagger: Tagger, format_name: str) -> None:
        self.tagger = tagger
        self.format_name = format_name
        self.format: Format = find_format(format_name)
        self.processes = Processes()
        self.num_bad = 0

    def write_stream(self, inputs: Inputs, file: Any) -> None:
        if file.isatty() and self.format.is_binary:
            raise ValueError(f"A terminal cannot show {self.format_name}. Give --output.")
        self.format = find_format(self.format_name, in_colour=file.isatty())
        self.processes.from_main(0)
        self.format.write(file, self.results(inputs), inputs)
        file.flush()

    def write_file(self, inputs: Inputs, path: Path) -> None:
        """Only JSON Lines can be added to. Any other file is written afresh by each run, from a journal beside it."""
        origin = {
            "model": tagger_fingerprint(self.tagger),
            "precision": self.tagger.precision,
            "charword": version("charword"),
            "format": self.format_name,
            **inputs.settings,
        }
        if self.format_name == "jsonl" and not is_compressed(path):
            with _locked(path), path.open("ab+") as file:
                deque(self._resumed(inputs, JsonLinesJournal(file, origin)), maxlen=0)
            return
        check_free(path)
        with _locked(path) as lock, _journal_path(path).open("ab+") as file:
            journal = Journal(file, origin)
            try:
                with whole_file(path) as output:
                    self.format.write(output, self._resumed(inputs, journal), inputs)
            except BaseException:
                if file.seek(0, os.SEEK_END):
                    logger.info("The results so far are kept in %s, from which the same command goes on.", file.name)
                else:
                    journal.delete()
                raise
            journal.delete()
        lock.unlink(missing_ok=True)  # From now on the output itself keeps other runs away.

    def results(self, inputs: Inputs) -> Results:
        """Each record, with its result as the format renders it."""

        def rendered(records: Iterable[Record]) -> Iterator[Any]:
            return map(self.format.render, _tag(self.tagger, records, inputs.pre_split))

        for group in inputs.groups():
            records, copy = tee(group)
            to_tag = (record for record in copy)  # Given a tee, `tee` would leave it unread, holding every record.
            results = self.processes.map(rendered, to_tag, lambda record: len(record.text) + 1)
            for result, record in zip(results, records, strict=True):
                if record.problem and self.processes.is_main:
                    self.num_bad += 1
                    logger.error("%s", record.problem)
                yield record, result

    def _resumed(self, inputs: Inputs, journal: Journal) -> Results:
        for record, result in journal.replay(inputs.records):
            self.num_bad += bool(record.problem)
            yield record, result
        self.processes.from_main(journal.num_replayed)
        for record, result in self.results(inputs._replace(records=journal.remaining)):
            journal.add(record, result)
            yield record, result


def _journal_path(output: Path) -> Path:
    return output.parent / f"{output.name}.unfinished"


@contextmanager
def _locked(path: Path) -> Iterator[Path]:
    try:
        with FileLock(lock := path.with_name(f".{path.name}.lock"), timeout=0):
            yield lock
    except Timeout:
        raise FileExistsError(f"Another run is writing {path}.") from None


def _tag(tagger: Tagger, records: Iterable[Record], pre_split: bool) -> Iterator[Tagged]:
    records, for_texts, for_words = tee(records, 3)
    texts, segmentations = (record.text for record in for_texts), (record.segmentations for record in for_words)
    for result, record in zip(tagger.run(texts, segmentations, is_split_into_words=pre_split), records, strict=True):
        if isinstance(tagger, TaggerByScript):
            names = models_for(record.text)
            yield Tagged(record, result, "" if names == ["zh"] else " ", {"charword_model": "+".join(names) or None})
        else:
            yield Tagged(record, result, "" if tagger.tokenizer.unit == "character" else " ", {})
