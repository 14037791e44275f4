"""A spreadsheet with commas or semicolons."""

from ..reading import Entry, Reading
from ..rows import csv_delimiter, csv_rows
from ..sources import CorpusLayout, Source
from ..tables import read_table
from ..task_detection import task_of_table


def recognises(source: Source) -> bool:
    delimiter = csv_delimiter(source.lines)
    if source.suffix == ".csv" and (delimiter or "," in source.lines[0]):  # A quoted cell can run over many lines.
        return True
    return delimiter in (",", ";") and 2 * sum(" " in line for line in source.sample) <= len(source.sample)


def read(source: Source, reading: Reading) -> list[Entry]:
    return read_table(csv_rows(source.text, csv_delimiter(source.lines) or ",", reading), reading, has_titles=True)


LAYOUT = CorpusLayout(recognises, read, task_of_table)
