"""Keeps the results of `charword tag` as they come, and goes on with them only if the same work began them."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ..corpora.json_values import as_json
from .bulk_output import encoded, json_beginning
from .bulk_records import Record
from .fingerprints import changed_settings, fingerprint

logger = logging.getLogger(__name__)


class Journal:
    """A line for each record: the input's fingerprint, then the result. A hidden file beside it records its origin."""

    def __init__(self, file: IO[bytes], origin: Mapping[str, Any]) -> None:
        """`file` is open for reading and appending. Nothing is removed from it but half a line of this same work."""
        self.file = file
        path = Path(file.name)
        self.origin_file = path.with_name(f".{path.name}.origin")
        if file.tell():
            self._check(origin)
        else:
            self.origin_file.write_text(json.dumps(origin), encoding="utf-8")

    def replay(self, records: Iterable[Record]) -> Iterator[tuple[Record, Any]]:
        """Each record that has a result, with it. The others are then in `remaining`."""
        self.remaining = iter(records)
        self.file.seek(0)
        kept_bytes = self.num_replayed = 0
        for line in self.file:
            record = next(self.remaining, None)
            beginning = b"" if record is None else self._beginning(record)
            if record is None or line[: len(beginning)] != beginning[: len(line)]:
                raise self._refusal(f"exists, and its line {self.num_replayed + 1} is not the result for this input")
            if not line.endswith(b"\n"):
                self.remaining = chain([record], self.remaining)
                break
            kept_bytes += len(line)
            self.num_replayed += 1
            yield record, self._result(line)
        if self.file.tell():
            logger.info("Resuming after the %d records in %s", self.num_replayed, self.file.name)
        self.file.truncate(kept_bytes)

    def add(self, record: Record, result: Any) -> None:
        self.file.write(self._line(record, result) + b"\n")
        self.file.flush()

    def delete(self) -> None:
        self.file.close()
        Path(self.file.name).unlink()
        self.origin_file.unlink()

    def _beginning(self, record: Record) -> bytes:
        return fingerprint([json_beginning(record)])[:16].encode() + b" "

    def _line(self, record: Record, result: Any) -> bytes:
        return self._beginning(record) + encoded(as_json(result))

    def _result(self, line: bytes) -> Any:
        try:
            return json.loads(line.partition(b" ")[2])
        except ValueError:
            raise self._refusal("is damaged") from None

    def _check(self, origin: Mapping[str, Any]) -> None:
        saved = None
        with suppress(FileNotFoundError, ValueError):
            saved = json.loads(self.origin_file.read_bytes())
        if not isinstance(saved, dict):
            raise self._refusal("exists, and nothing shows that `charword tag` began it")
        if changed := changed_settings(saved, origin):
            raise self._refusal(f"was begun with another {changed}")

    def _refusal(self, cause: str) -> FileExistsError:
        return FileExistsError(f"{self.file.name} {cause}. Move it away, or choose another output file.")


class JsonLinesJournal(Journal):
    """JSON Lines output is its own journal, since each line begins with the fields of its input."""

    def _beginning(self, record: Record) -> bytes:
        return json_beginning(record)

    def _line(self, record: Record, result: str) -> bytes:
        return encoded(result)

    def _result(self, line: bytes) -> None:
        """It is where it belongs already."""
