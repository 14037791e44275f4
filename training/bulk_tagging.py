"""Tags files and streams of any size, and resumes an output file after a crash."""

import json
import logging
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from ..pipelines.bundled import TaggerByScript
from ..pipelines.loading import Location, load
from ..pipelines.tagging_pipeline import TaggingPipeline
from .bulk_input import Inputs, Record, file_inputs
from .bulk_output import Tagged, encoded, find_format, json_beginning
from .bulk_shares import Processes
from .corpora.segmentation_files import Files, SegmentationFiles
from .corpora.sentences import ReadOptions
from .corpora.text_files import Source

logger = logging.getLogger(__name__)

Tagger = TaggingPipeline | TaggerByScript

_RECORDS_CHECKED = 16
_SAME_MODEL_SHARE = 0.8
# Scores differ by less than this between batches of the same model, in any precision.
_SAME_MODEL_TOLERANCE = 0.05


def tag_file(
    model: Location | Tagger | None,
    source: Source,
    output: Location,
    *,
    input_format: str | None = None,
    text_field: str | None = None,
    output_format: str = "jsonl",
    read_options: ReadOptions | None = None,
    segmentations: Files | None = None,
) -> int:
    """Tag `source` into the file `output`, and return the number of bad records, each of which gets an error row.

    If `output` holds the JSON Lines for the first part of `source`, the rest is added. No other file is overwritten.

    Args:
        model: With None, each text goes to the bundled tagger for its script.
        input_format: `"text"` for a text on each line, `"jsonl"`, or `"corpus"` for whatever `read_corpus` reads.
        text_field: The field of JSON Lines to tag. The others are passed through.
        output_format: `"jsonl"`, `"conll"`, `"html"` or `"text"`.
        segmentations: Files with the texts' words, from segmenters that ran elsewhere.
    """
    inputs = file_inputs(source, input_format, text_field, read_options or ReadOptions())
    if segmentations:
        inputs = inputs.with_words_from(SegmentationFiles(segmentations))
    tagger = model if isinstance(model, Tagger) else load(model, task="token-classification", device=Processes().device)
    return tag_to_file(tagger, inputs, output, output_format)


def tag_to_file(tagger: Tagger, inputs: Inputs, output: Location, output_format: str) -> int:
    """Of several processes, the main one alone writes."""
    path, processes = Path(output), Processes()
    if not processes.is_main:
        remaining = inputs._replace(records=islice(inputs.records, processes.from_main(0), None))
        return write_tagged(tagger, remaining, None, output_format)
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=0), path.open("ab+") as file:
            if file.tell() and output_format != "jsonl":
                raise FileExistsError(f"{path} already exists. Only JSON Lines output can be resumed.")
            remaining, num_kept, earlier_bad = _resume(tagger, inputs, file)
            processes.from_main(num_kept)
            return earlier_bad + write_tagged(tagger, remaining, file, output_format)
    except Timeout:
        raise FileExistsError(f"Another run is writing {path}.") from None


def write_tagged(tagger: Tagger, inputs: Inputs, file: IO[bytes] | None, output_format: str) -> int:
    """Write a result for each record, and return how many were bad."""
    processes = Processes()
    if processes.are_several and inputs.may_stall:
        raise ValueError("Several processes cannot share one pipe. Give --input.")
    file = file if processes.is_main else None
    render, preamble = find_format(output_format, in_colour=bool(file and file.isatty()))

    def rows(records: Iterable[Record]) -> Iterator[tuple[bytes, dict[str, Any] | None]]:
        for tagged in _tag(tagger, records, inputs.pre_split):
            yield encoded(render(tagged) + "\n"), tagged.record.fields if tagged.record.is_bad else None

    all_rows = (row for group in inputs.groups() for row in processes.map(rows, group, lambda each: len(each.text) + 1))
    num_bad = 0
    for row, error in chain([(encoded(preamble), None)], all_rows):
        if file:
            if error:
                num_bad += 1
                logger.error("Line %(line)d %(error)s", error)
            file.write(row)
            file.flush()
    return num_bad


def _tag(tagger: Tagger, records: Iterable[Record], pre_split: bool) -> Iterator[Tagged]:
    def run(pipeline: TaggingPipeline, chosen_model: str | None, records: Iterable[Record]) -> Iterator[Tagged]:
        records, for_texts, for_words = tee(records, 3)
        texts, segmentations = (record.text for record in for_texts), (record.segmentations for record in for_words)
        found = zip(pipeline.results(pipeline.preprocess(texts, pre_split, segmentations)), records, strict=True)
        return (Tagged(pipeline, record, results, chosen_model) for results, record in found)

    if isinstance(tagger, TaggerByScript):
        return tagger.route(records, lambda record: record.text, run)
    return run(tagger, None, records)


def _resume(tagger: Tagger, inputs: Inputs, file: IO[bytes]) -> tuple[Inputs, int, int]:
    """The inputs that `file` has no whole row for, and how many rows and error rows it has. A half row is removed.

    The output is its own record of progress: each row begins with the fields of its input.
    """
    records: Iterator[Record] = iter(inputs.records)
    file.seek(0)
    kept_bytes = num_kept = num_bad = 0
    sample: list[tuple[Record, bytes]] = []
    for row in file:
        record = next(records, None)
        beginning = b"" if record is None else json_beginning(record)
        if record is None or row[: len(beginning)] != beginning[: len(row)]:
            raise FileExistsError(f"{file.name} exists, and its line {num_kept + 1} is not the result for this input.")
        if not row.endswith(b"\n"):
            records = chain([record], records)
            break
        kept_bytes, num_kept, num_bad = kept_bytes + len(row), num_kept + 1, num_bad + record.is_bad
        if len(sample) < _RECORDS_CHECKED and not record.is_bad:
            sample.append((record, row))
    _check_same_model(tagger, sample, inputs.pre_split, file.name)
    if num_kept:
        logger.info("Resuming after the %d records in %s", num_kept, file.name)
    file.truncate(kept_bytes)
    return inputs._replace(records=records), num_kept, num_bad


def _check_same_model(tagger: Tagger, sample: list[tuple[Record, bytes]], pre_split: bool, name: str) -> None:
    """Tag the first records again. A few of their entities may differ, where two taggings all but tie."""
    agreements = []
    for tagged, (_, row) in zip(_tag(tagger, (record for record, _ in sample), pre_split), sample, strict=True):
        saved = json.loads(row).get("entities")
        if not isinstance(saved, list):
            raise FileExistsError(f"{name} exists, and is not the output of `charword tag`.")
        old, new = _scores(saved), _scores(tagged.entities)
        agreements += [
            span in old and span in new and abs(old[span] - new[span]) < _SAME_MODEL_TOLERANCE for span in old | new
        ]
    if sum(agreements) < _SAME_MODEL_SHARE * len(agreements):
        raise FileExistsError(f"{name} was begun by another model. Choose another output file.")


def _scores(entities: list[dict[str, Any]]) -> dict[tuple[Any, ...], float]:
    return {
        (entity.get("start"), entity.get("end"), entity.get("entity_group")): entity.get("score", -1)
        for entity in entities
    }
