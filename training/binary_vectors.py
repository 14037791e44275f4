"""Reads the binary files of word2vec and fastText."""

import os
import struct
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import numpy as np

from ..corpora.text_files import InputError, TextFile

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_FASTTEXT_VERSIONS = (11, 12)
_FLOAT = np.dtype("<f4")
_CHUNK_BYTES = 1 << 24
_MAX_WORD_BYTES = 10_000


def read_binary_vectors(file: TextFile, limit: int | None) -> tuple[list[str], np.ndarray]:
    with file.open_bytes() as stream:
        is_fasttext = stream.read(len(_FASTTEXT_MAGIC)) == _FASTTEXT_MAGIC
        stream.seek(0)
        try:
            words, vectors = (_read_fasttext if is_fasttext else _read_word2vec)(stream, limit)
        except (EOFError, ValueError) as error:
            raise InputError(file.name, None, f"is not a whole word2vec or fastText file ({error}).") from error
    # word2vec cuts long words in the middle of a character.
    return [word.decode(errors="backslashreplace") for word in words], vectors


def _read_word2vec(stream: IO[bytes], limit: int | None) -> tuple[list[bytes], np.ndarray]:
    header = stream.readline(_MAX_WORD_BYTES).split()
    if len(header) != 2 or not all(cell.isdigit() and int(cell) for cell in header):
        raise ValueError("it does not begin with the number of words and their size")
    count, size = map(int, header)
    words, values = [], bytearray()
    for _ in islice(range(count), limit):
        words.append(_word(stream, b" ").lstrip(b"\n"))  # Only some writers end a vector with a newline.
        values += _bytes(stream, size * _FLOAT.itemsize)
    if len(words) == count and stream.read(_MAX_WORD_BYTES).strip():
        raise ValueError(f"it goes on after its {count} words")
    return words, np.frombuffer(values, _FLOAT).reshape(-1, size)


def _read_fasttext(stream: IO[bytes], limit: int | None) -> tuple[list[bytes], np.ndarray]:
    """A word's vector is the mean of its own row and those of its n-grams."""
    version, size, buckets, shortest, longest = _numbers(stream, "<4x 2i 28x 3i 12x")
    if version not in _FASTTEXT_VERSIONS:
        raise ValueError(f"its version, {version}, is unknown")
    entries, count, labels, pruned = _numbers(stream, "<3i 8x q")
    if version == 11 and labels:  # Those classifiers name lengths of n-grams, and use none.
        longest = 0
    words = []
    for _ in range(entries):
        words.append(_word(stream, b"\0"))
        _numbers(stream, "<q b")  # Its count, and whether it is a label
    if pruned >= 0 or _numbers(stream, "<?")[0]:
        raise ValueError("it is quantized")
    if _numbers(stream, "<2q") != (count + buckets, size) or min(count, size) < 1 or buckets < 0:
        raise ValueError("its table does not fit its words")
    table = np.frombuffer(_bytes(stream, (count + buckets) * size * _FLOAT.itemsize), _FLOAT).reshape(-1, size)
    # The output layer is of no use here, but a file without all of it is an unfinished copy.
    rows, columns = _numbers(stream, "<x 2q")
    if stream.tell() + rows * columns * _FLOAT.itemsize != stream.seek(0, os.SEEK_END):
        raise ValueError("its output layer has the wrong length")

    words = words[:count][:limit]
    vectors = table[: len(words)].copy()
    for row, word in enumerate(words):
        if buckets and word != b"</s>":  # fastText gives the end of a line no n-grams.
            ngrams = [count + each % buckets for each in _ngram_hashes(word, shortest, longest)]
            vectors[row] = table[[row, *ngrams]].mean(0)
    return words, vectors


def _ngram_hashes(word: bytes, shortest: int, longest: int) -> Iterator[int]:
    """FNV-1a of each run of characters in `<word>`, with the signed bytes that fastText has."""
    characters: list[list[int]] = []
    for byte in memoryview(b"<%b>" % word).cast("b"):
        if byte & 0xC0 != 0x80:
            characters.append([])
        characters[-1].append(byte)
    for start in range(len(characters)):
        value = 2166136261
        least = shortest if 0 < start < len(characters) - 1 else max(shortest, 2)  # A bracket alone is no n-gram.
        for length, character in enumerate(characters[start : start + longest], 1):
            for byte in character:
                value = (value ^ byte) * 16777619 & 0xFFFFFFFF
            if length >= least:
                yield value


def _word(stream: IO[bytes], end: bytes) -> bytes:
    word = b""
    while (byte := stream.read(1)) != end:
        if not byte or len(word) > _MAX_WORD_BYTES:
            raise EOFError("a word has no end")
        word += byte
    return word


def _numbers(stream: IO[bytes], layout: str) -> tuple[Any, ...]:
    return struct.unpack(layout, _bytes(stream, struct.calcsize(layout)))


def _bytes(stream: IO[bytes], length: int) -> bytearray:
    """In chunks, so that a damaged length takes no more memory than the file holds."""
    content = bytearray()
    while len(content) < length:
        if not (chunk := stream.read(min(length - len(content), _CHUNK_BYTES))):
            raise EOFError("it ends early")
        content += chunk
    return content
