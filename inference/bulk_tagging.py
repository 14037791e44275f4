"""Tags files and streams of any size, and resumes an output file after a crash."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from ..corpora.reading import ReadOptions
from ..corpora.segmentation_files import Files, SegmentationFiles
from ..corpora.text_files import PathOrStream
from ..pipelines.tagging_pipeline import TaggingPipeline
from .bulk_input import Inputs, Record, file_inputs
from .bulk_output import Tagged, encoded, find_format
from .bulk_resuming import begin_or_resume
from .bulk_shares import Processes
from .by_script import TaggerByScript, models_for
from .loading import Location, load

logger = logging.getLogger(__name__)

Tagger = TaggingPipeline | TaggerByScript


def tag_file(
    model: Location | Tagger | None,
    source: PathOrStream,
    output: Location,
    *,
    input_format: str | None = None,
    text_field: str | None = None,
    output_format: str = "jsonl",
    read_options: ReadOptions | None = None,
    segmentations: Files | None = None,
) -> int:
    """Tag `source` into the file `output`, and return the number of bad records, each of which gets an error row.

    If `output` holds JSON Lines that the same model and options began for `source`, the rest is added. Any other file
    is refused.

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
            remaining, num_kept, earlier_bad = begin_or_resume(file, tagger, inputs, output_format)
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
    records, for_texts, for_words = tee(records, 3)
    texts, segmentations = (record.text for record in for_texts), (record.segmentations for record in for_words)
    for result, record in zip(tagger.run(texts, segmentations, is_split_into_words=pre_split), records, strict=True):
        if isinstance(tagger, TaggerByScript):
            names = models_for(record.text)
            yield Tagged(record, result, "" if names == ["zh"] else " ", {"charword_model": "+".join(names) or None})
        else:
            yield Tagged(record, result, "" if tagger.tokenizer.unit == "character" else " ", {})
