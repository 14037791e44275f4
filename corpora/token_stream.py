"""A language model's corpus as one long run of token ids, kept on disk."""

import hashlib
import random
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from tqdm.auto import tqdm

from ..pipelines.batching import chunked
from ..tokenization.spelling import Speller

_CHARACTERS_PER_WRITE = 500_000
_UNKNOWN_ID = 0


class TokenStream:
    """Each line, spelt as the tokenizer spells it and preceded by a newline.

    The file numbers symbols in the order that they appear, so one pass both counts them and encodes the text. Reads
    are plain reads: the pages of a memory map would count towards the memory in use.

    Args:
        case_noise: The share of lines put in lower case, and again of those put in upper case.
    """

    def __init__(
        self,
        lines: Iterable[str],
        speller: Speller,
        *,
        newline: str,
        case_noise: float = 0.0,
        folder: Path | None = None,
    ) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        self._symbols = [""]
        self._counts = np.zeros(2**16, dtype=np.int64)
        codes = np.zeros(sys.maxunicode + 1, dtype=np.uint16)
        digest, chance = hashlib.sha256(), random.Random(0)

        def spell(line: str) -> str:
            draw = chance.random()
            return speller.spell(line.lower() if draw < case_noise else line.upper() if draw < 2 * case_noise else line)

        with tqdm(desc="Reading text", unit=" characters", unit_scale=True, leave=False, disable=None) as progress:
            for chunk in chunked(filter(None, map(spell, lines)), _CHARACTERS_PER_WRITE, len):
                points = np.frombuffer((newline + newline.join(chunk)).encode("utf-32-le"), dtype="<u4")
                for point in np.unique(points[codes[points] == 0])[: len(self._counts) - len(self._symbols)].tolist():
                    codes[point] = len(self._symbols)
                    self._symbols.append(chr(point))
                encoded = codes[points]
                self._counts += np.bincount(encoded, minlength=len(self._counts))
                self._file.write(encoded.tobytes())
                digest.update(points.tobytes())
                progress.update(len(points))
        self.fingerprint = digest.hexdigest()
        self._length = int(self._counts.sum())
        self._ids = np.arange(len(self._symbols))

    def __len__(self) -> int:
        return self._length

    @property
    def symbol_counts(self) -> dict[str, int]:
        """The commonest first."""
        counts = zip(self._symbols[1:], self._counts[1:].tolist(), strict=False)
        return dict(sorted(counts, key=lambda item: (-item[1], item[0])))

    def use_vocabulary(self, symbols: Sequence[str]) -> None:
        """From now on, `read` gives positions in `symbols`."""
        ids = {symbol: index for index, symbol in enumerate(symbols)}
        self._ids = np.array([ids.get(symbol, _UNKNOWN_ID) for symbol in self._symbols], dtype=np.int64)

    def read(self, start: int, count: int) -> np.ndarray:
        self._file.seek(2 * start)
        return self._ids[np.frombuffer(self._file.read(2 * count), dtype=np.uint16)]


class TokenRange:
    """A part of a stream as one direction reads it. Its end joins its beginning, so a read may start anywhere."""

    def __init__(self, stream: TokenStream, start: int, end: int) -> None:
        self.stream, self.start, self.end = stream, start, end

    def __len__(self) -> int:
        return self.end - self.start

    def first(self, count: int) -> "TokenRange":
        return TokenRange(self.stream, self.start, min(self.end, self.start + count))

    def windows(self, offsets: Iterable[int], count: int, direction: str) -> np.ndarray:
        """[offsets, count], the tokens from each offset on, in the order of `direction`."""
        if direction == "forward":
            return np.stack([self._read(offset, count) for offset in offsets])
        return np.stack([self._read(1 - offset - count, count)[::-1] for offset in offsets])

    def _read(self, offset: int, count: int) -> np.ndarray:
        parts = []
        while count:
            offset %= len(self)
            parts.append(self.stream.read(self.start + offset, min(count, len(self) - offset)))
            offset, count = 0, count - len(parts[-1])
        return np.concatenate(parts)
