"""Columns between spaces or tabs, which is what any file that no other layout recognises is taken for."""

from ..sources import CorpusLayout
from ..tables import column_rows, read_table
from ..task_detection import task_of_table

LAYOUT = CorpusLayout(lambda _: True, lambda source, reading: read_table(column_rows(source), reading), task_of_table)
