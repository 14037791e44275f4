"""Tags files and streams of any size, and resumes an output file after a crash."""

import json
import logging
from collections.abc import Iterable, Iterator
from itertools import chain, tee
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from ..pipelines.loading import Location, load
from ..pipelines.pipeline_base import UnitResults, joined
from ..pipelines.tagging_pipeline import TaggingPipeline
from .bulk_input import Inputs, Record, file_inputs
from .corpora.sentences import ReadOptions
from .corpora.text_files import Source

logger = logging.getLogger(__name__)

_SCORE_DIGITS = 4
# Scores differ by less than this between batches of the same model, in any precision.
_SAME_MODEL_TOLERANCE = 0.05


def tag_file(
    model: Location | TaggingPipeline,
    source: Source,
    output: Location,
    *,
    input_format: str | None = None,
    text_field: str | None = None,
    output_format: str = "jsonl",
    read_options: ReadOptions | None = None,
) -> int:
    """Tag `source` into the file `output`, and return the number of bad records, each of which gets an error row.

    If `output` holds the JSON Lines for the first part of `source`, the rest is added. No other file is overwritten.

    Args:
        input_format: `"text"` for a text on each line, `"jsonl"`, or `"corpus"` for whatever `read_corpus` reads.
        text_field: The field of JSON Lines to tag. The others are passed through.
        output_format: `"jsonl"`, `"conll"` or `"text"`.
    """
    inputs = file_inputs(source, input_format, text_field, read_options or ReadOptions())
    tagger = model if isinstance(model, TaggingPipeline) else load(model, task="token-classification")
    return tag_to_file(tagger, inputs, output, output_format)


def tag_to_file(tagger: TaggingPipeline, inputs: Inputs, output: Location, output_format: str) -> int:
    path = Path(output)
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=0), path.open("ab+") as file:
            if file.tell() and output_format != "jsonl":
                raise FileExistsError(f"{path} already exists. Only JSON Lines output can be resumed.")
            remaining, earlier_bad = _resume(tagger, inputs, file)
            return earlier_bad + write_tagged(tagger, remaining, file, output_format)
    except Timeout:
        raise FileExistsError(f"Another run is writing {path}.") from None


def write_tagged(tagger: TaggingPipeline, inputs: Inputs, file: IO[bytes], output_format: str) -> int:
    """Write a result for each record, and return how many were bad."""
    render = {"jsonl": _as_json, "conll": _as_columns, "text": _in_colour if file.isatty() else _in_brackets}[
        output_format
    ]
    num_bad = 0
    for group in inputs.groups():
        records, to_tag = tee(group)
        all_results = tagger.unit_results(tagger.preprocess((record.text for record in to_tag), inputs.pre_split))
        for results, record in zip(all_results, records, strict=True):
            if record.is_bad:
                num_bad += 1
                logger.error("Line %d %s", record.fields["line"], record.fields["error"])
            file.write(_encoded(render(tagger, record, results) + "\n"))
            file.flush()
    return num_bad


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")  # A lone surrogate becomes its JSON escape.


def _delimiter(tagger: TaggingPipeline) -> str:
    return "" if tagger.tokenizer.unit == "character" else " "


def _passed_through(record: Record) -> dict[str, Any]:
    return {"input_entities" if name == "entities" else name: value for name, value in record.fields.items()}


def _as_json(tagger: TaggingPipeline, record: Record, results: UnitResults) -> str:
    row = _passed_through(record)
    if not isinstance(record.text, str):
        row.update(tags=tagger.word_tags(results), text=_delimiter(tagger).join(record.text))
    if not record.is_bad:
        entities = tagger.postprocess(results, delimiter=_delimiter(tagger))
        row["entities"] = [{**entity, "score": round(entity["score"], _SCORE_DIGITS)} for entity in entities]
    return json.dumps(row, ensure_ascii=False)


def _as_columns(tagger: TaggingPipeline, record: Record, results: UnitResults) -> str:
    words = (
        [record.text[start:end] for start, end in results.spans.tolist()]
        if isinstance(record.text, str)
        else record.text
    )
    return "".join(f"{word}\t{tag}\n" for word, tag in zip(words, tagger.word_tags(results), strict=True))


def _highlighted(tagger: TaggingPipeline, results: UnitResults, template: str) -> str:
    text, _ = joined(results, _delimiter(tagger))
    parts, position = [], 0
    for entity in tagger.postprocess(results, delimiter=_delimiter(tagger)):
        parts += [text[position : entity["start"]], template.format_map(entity)]
        position = entity["end"]
    return "".join(parts) + text[position:]


def _in_brackets(tagger: TaggingPipeline, record: Record, results: UnitResults) -> str:
    return _highlighted(tagger, results, "[{word}]({entity_group})")


def _in_colour(tagger: TaggingPipeline, record: Record, results: UnitResults) -> str:
    return _highlighted(tagger, results, "\033[1;36m[{word}]\033[0;2m({entity_group})\033[0m")


def _resume(tagger: TaggingPipeline, inputs: Inputs, file: IO[bytes]) -> tuple[Inputs, int]:
    """The inputs that `file` has no whole row for, and the number of its error rows. A last half row is removed.

    The output is its own record of progress: each row begins with the fields of its input.
    """
    records: Iterator[Record] = iter(inputs.records)
    file.seek(0)
    kept_bytes = num_kept = num_bad = 0
    sample: list[tuple[Record, bytes]] = []
    for row in file:
        record = next(records, None)
        beginning = b"" if record is None else _encoded(json.dumps(_passed_through(record), ensure_ascii=False))[:-1]
        if record is None or row[: len(beginning)] != beginning[: len(row)]:
            raise FileExistsError(f"{file.name} exists, and its line {num_kept + 1} is not the result for this input.")
        if not row.endswith(b"\n"):
            records = chain([record], records)
            break
        kept_bytes, num_kept, num_bad = kept_bytes + len(row), num_kept + 1, num_bad + record.is_bad
        if len(sample) < 16 and not record.is_bad:
            sample.append((record, row))
    _check_same_model(tagger, sample, inputs.pre_split, file.name)
    if num_kept:
        logger.info("Resuming after the %d records in %s", num_kept, file.name)
    file.truncate(kept_bytes)
    return inputs._replace(records=records), num_bad


def _check_same_model(
    tagger: TaggingPipeline, sample: Iterable[tuple[Record, bytes]], pre_split: bool, name: str
) -> None:
    """Tag the first records again. A few of their entities may differ, where two taggings all but tie."""
    agreements = []
    for record, row in sample:
        saved = json.loads(row).get("entities")
        if not isinstance(saved, list):
            raise FileExistsError(f"{name} exists, and is not the output of `charword tag`.")
        fresh = tagger([record.text], is_split_into_words=pre_split, delimiter=_delimiter(tagger))[0]
        old, new = ({(e["start"], e["end"], e["entity_group"]): e["score"] for e in found} for found in (saved, fresh))
        agreements += [abs(old.get(span, -1) - new.get(span, 2)) < _SAME_MODEL_TOLERANCE for span in old | new]
    if sum(agreements) < 0.8 * len(agreements):
        raise FileExistsError(f"{name} was begun by another model. Choose another output file.")
