"""Finds the files and datasets that DATA names: in folders, archives and workbooks, and on the Hub."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from datasets import Dataset

from . import workbooks
from .archives import is_archive, unpack
from .hub_datasets import Data, data_items, dataset_in_folder, hub_dataset, is_dataset_repository, is_saved_dataset
from .members import (
    check_one_format,
    choose_members,
    common_folder,
    data_members,
    folder_members,
    listed,
    without_brat_texts,
)
from .table_rows import path_and_part
from .text_files import InputError

logger = logging.getLogger(__name__)


class Part(NamedTuple):
    name: str
    """As the user could write it, such as `corpus.zip:news/a.conll`."""
    content: Path | Dataset
    """A file lies among its siblings. A sheet has been saved as CSV."""
    row_lines: Sequence[int] = ()
    """Of a sheet, the line on which each row begins."""


def find_parts(data: Data, split: str, cleanup: ExitStack, *, plain_text: bool = False) -> list[list[Part]]:
    """The parts of each item of `data`. What had to be unpacked is there until `cleanup` closes.

    Args:
        split: Which to take of an item that has several, and names none.
        plain_text: Whether text is wanted, rather than a corpus with labels.
    """
    if not (items := data_items(data)):
        raise ValueError("The list of data is empty.")
    names = [os.fspath(item) for item in items if not isinstance(item, Dataset)]
    wanted = set(names if plain_text else without_brat_texts(names))  # A shell's `*` gives both files of a pair.
    finder = _Finder(split, cleanup, plain_text)
    return [
        [Part("the dataset", item)] if isinstance(item, Dataset) else list(finder.named(os.fspath(item)))
        for item in items
        if isinstance(item, Dataset) or os.fspath(item) in wanted
    ]


@dataclass
class _Finder:
    split: str
    cleanup: ExitStack
    plain_text: bool

    def named(self, name: str) -> Iterator[Part]:
        path, choice = path_and_part(name)
        if not (name and path.exists()):
            yield Part(name, hub_dataset(name, self.split))
        elif path.is_dir():
            yield from self._folder(path, str(path), choice, is_unpacked=False)
        else:
            yield from self._file(path, name.removesuffix(f":{choice}"), choice)

    def _file(self, path: Path, name: str, choice: str = "") -> Iterator[Part]:
        if is_archive(path.name):
            unpack(path, folder := self._scratch_folder())
            yield from self._folder(folder, name, choice, is_unpacked=True)
        elif path.suffix.lower() in workbooks.SUFFIXES:
            yield from self._sheets(workbooks.Workbook(path, name), choice)
        elif choice:
            raise InputError(name, None, f"is a single file, so it has no {choice!r}.")
        else:
            yield Part(name, path)

    def _folder(self, folder: Path, name: str, choice: str, *, is_unpacked: bool) -> Iterator[Part]:
        members = folder_members(folder)
        top = folder / common_folder(members)
        # A card can name files anywhere, so in an archive their own names choose them.
        if is_saved_dataset(top) or (not is_unpacked and is_dataset_repository(top)):
            dataset = dataset_in_folder(top, name, choice, self.split, in_memory=is_unpacked)
            yield Part(f"{name}:{choice}" if choice else name, dataset)
            return
        if choice in members:
            chosen = [choice]
        else:
            candidates = data_members(members, plain_text=self.plain_text)
            candidates = [each for each in candidates if not _is_empty(folder / each)]
            chosen = choose_members(candidates, choice, self.split, name)
            if not (self.plain_text or choice.endswith("*")):
                check_one_format(chosen, name)
            _report(name, chosen, without_brat_texts(members))
        for member in chosen:
            its_name = f"{name}:{member}" if is_unpacked else str(folder / member)
            if is_unpacked and is_archive(member):
                raise InputError(its_name, None, f"is an archive in an archive. Unpack {name}, and name the folder.")
            yield from self._file(folder / member, its_name)

    def _sheets(self, book: workbooks.Workbook, choice: str) -> Iterator[Part]:
        titles = [title for title in book.visible if not title.lower().startswith("readme")]
        chosen = [choice] if choice in book.sheets else choose_members(titles, choice, self.split, book.name)
        if not choice:
            _report(book.name, chosen, list(book.sheets))
            if len(chosen) > 1:
                logger.info("%d sheets are joined. To read one, give '%s:%s'.", len(chosen), book.name, chosen[0])
        folder = self._scratch_folder()
        for number, title in enumerate(chosen):
            yield Part(f"{book.name}:{title}", *book.save_as_text(title, folder / str(number)))

    def _scratch_folder(self) -> Path:
        return Path(self.cleanup.enter_context(TemporaryDirectory(prefix="charword-")))


def _is_empty(file: Path) -> bool:
    """An empty `.ann` beside a text is a document without entities."""
    text = file.with_suffix(".txt") if file.suffix == ".ann" else file
    return not (file.stat().st_size or (text.is_file() and text.stat().st_size))


def _report(container: str, chosen: list[str], members: list[str]) -> None:
    if left_out := sorted(set(members).difference(chosen)):
        logger.info("%s: reading %s, and leaving out %s.", container, listed(chosen), listed(left_out))
