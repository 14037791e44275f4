import gzip
import json
import struct
from pathlib import Path

import numpy as np
import pytest

import charword
from charword.training.word_vectors import read_word_vectors

FIXTURES = Path(__file__).parents[1] / "fixtures/word-vectors"
EXPECTED = json.loads((FIXTURES / "expected.json").read_bytes())
PACKINGS = {"": bytes, ".gz": gzip.compress}


@pytest.mark.parametrize("limit", [None, 2, 100])
@pytest.mark.parametrize("suffix", PACKINGS)
@pytest.mark.parametrize("name", EXPECTED)
def test_the_vectors_are_gensims(name, suffix, limit, tmp_path):
    (file := tmp_path / f"{name}{suffix}").write_bytes(PACKINGS[suffix]((FIXTURES / name).read_bytes()))
    words, vectors = read_word_vectors(file, limit)
    assert words == list(EXPECTED[name])[:limit] and vectors.dtype == np.float32 and vectors.flags.writeable
    np.testing.assert_allclose(vectors, list(EXPECTED[name].values())[:limit], atol=1e-7)


def test_word2vecs_own_files_have_newlines_and_cut_characters(tmp_path):
    # The second vector's bytes are spaces and newlines.
    rows = {b"a": struct.pack("<2f", 1, 2), "北京".encode()[:-1]: b" \n \n\n \n "}
    (file := tmp_path / "own.bin").write_bytes(b"2 2\n" + b"".join(b"%b %b\n" % row for row in rows.items()))
    words, vectors = read_word_vectors(file)
    assert words == ["a", r"北\xe4\xba"] and vectors.tobytes() == b"".join(rows.values())


@pytest.mark.parametrize("suffix", PACKINGS)
@pytest.mark.parametrize("name", ["word2vec.bin", "fasttext.bin"])
def test_a_binary_file_that_is_cut_anywhere_is_refused(name, suffix, tmp_path):
    file, content = tmp_path / f"{name}{suffix}", PACKINGS[suffix]((FIXTURES / name).read_bytes())
    for length in range(len(content)):
        file.write_bytes(content[:length])
        with pytest.raises(charword.InputError, match=r"not a whole|cut short"):
            read_word_vectors(file)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.txt", b"a 1 2\nb 1\n", "line 2"),
        ("glove.bin", b"a 1 2\n", "does not begin with the number of words"),
        ("text.bin", b"1 2\na 0.123456 0.123456\n", "goes on after its 1 words"),
        ("huge.bin", b"99999999999 99999999999\na 1234", "ends early"),
        ("nan.bin", b"1 1\na " + struct.pack("<f", np.nan), "not finite"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(charword.InputError, match=message):
        read_word_vectors(tmp_path / name)


@pytest.mark.parametrize(
    ("offset", "value", "message"), [(4, b"\x0d", "version, 13"), (8, b"\x05", "does not fit"), (84, bytes(8), "quant")]
)
def test_a_fasttext_file_of_another_kind_is_refused(offset, value, message, tmp_path):
    content = bytearray((FIXTURES / "fasttext.bin").read_bytes())
    content[offset : offset + len(value)] = value
    (tmp_path / "other.bin").write_bytes(content)
    with pytest.raises(charword.InputError, match=message):
        read_word_vectors(tmp_path / "other.bin")
