import bz2
import gzip
import io
import lzma
import os
import re

import fsspec
import pytest

from charword import InputError, read_corpus
from charword.corpora.encodings import SAMPLE_BYTES
from charword.corpora.text_files import TextFile

TEXTS = {
    "big5": "陳小姐昨天從臺北搭火車到高雄開會。",
    "gb18030": "陈小姐昨天从北京坐火车到上海开会。",
    "cp1252": "It was 25°C in Zürich, said José’s sister.",
    "cp1251": "Иван вчера приехал из Москвы в Казань.",
    "shift_jis": "田中さんは昨日、東京から大阪へ行きました。",
}


def zstd(content):
    with fsspec.open("memory://text", "wb", compression="zstd") as file:
        file.write(content)
    return fsspec.filesystem("memory").cat("text")


COMPRESSIONS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}


def lines(content, encoding=None):
    return list(TextFile(io.BytesIO(content), encoding).lines())


@pytest.mark.parametrize("ascii_lines", [0, SAMPLE_BYTES // 4])
@pytest.mark.parametrize("encoding", TEXTS)
def test_another_encoding_is_refused_with_its_line_and_a_flag_that_reads_it(encoding, ascii_lines):
    content = ("plain\n" * ascii_lines + TEXTS[encoding]).encode(encoding)
    with pytest.raises(InputError, match=f"line {ascii_lines + 1}: ") as refusal:
        lines(content)
    assert lines(content, re.search(r"--encoding ([\w-]+)", str(refusal.value))[1])[-1] == TEXTS[encoding]


@pytest.mark.parametrize("flag", [None, "cp1252"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "gb18030"])
def test_a_byte_order_mark_names_the_encoding(encoding, flag):
    assert lines("\ufeffZoë\r\n北京".encode(encoding), flag) == ["Zoë", "北京"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_without_its_mark_is_refused(encoding):
    with pytest.raises(InputError, match=f"--encoding {encoding}"):
        lines("Anna left".encode(encoding))
    assert lines("Anna left".encode(encoding), encoding) == ["Anna left"]


def test_utf8_is_not_garbled_by_advice_or_by_a_flag_meant_for_another_file():
    with pytest.raises(InputError, match=r"line 2: .*mend this line"):
        lines("Zoë and José\n".encode() + b"caf\xe9")
    with pytest.raises(InputError, match="is UTF-8, which --encoding cp1252 would garble"):
        lines("Zoë".encode(), "cp1252")


@pytest.mark.parametrize("content", ["Zoë\n".encode("utf-16"), gzip.compress("Zoë\n".encode(), mtime=0)])
def test_a_pipe_is_read_as_a_file_is(content):
    reading, writing = os.pipe()
    os.write(writing, content)
    os.close(writing)
    assert list(TextFile(os.fdopen(reading, "rb")).lines()) == ["Zoë"]


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_compressed_files(suffix, tmp_path):
    content = COMPRESSIONS[suffix]("word,tag\nZoë,B-PER\nleft,O\n".encode())
    (path := tmp_path / f"corpus.csv.{suffix}").write_bytes(content)
    assert read_corpus(path)["tokens"][:] == [["Zoë", "left"]]
    path.write_bytes(content[:-9])
    with pytest.raises(InputError, match="cut short"):
        read_corpus(path)


@pytest.mark.parametrize(
    "arguments",
    ["tag --input", "inspect", "lexicon --segmenter icu --output {} --text", "train lm --output {} --train"],
)
def test_no_command_guesses(arguments, command, tmp_path):
    (path := tmp_path / "news.txt").write_text(TEXTS["big5"], "big5")
    status, _, message = command(*arguments.format(tmp_path / "out").split(), path)
    assert status == 2 and "news.txt, line 1" in message and "--encoding big5" in message
