"""JSON and JSON Lines: a record for each sentence or text."""

import re

from ..records import read_records
from ..sources import CorpusLayout
from ..task_detection import task_of_records

_START = re.compile(r'\s*(\[\s*)?(\{\s*"|\[\s*".*"\s*,)')

LAYOUT = CorpusLayout(
    recognises=lambda source: source.file.is_named_json or bool(_START.match(source.text[:100_000])),
    read=lambda source, reading: read_records(source.json_records, reading),
    task=lambda source: task_of_records(source.json_records),
    records=lambda source, _: source.json_records,
)
