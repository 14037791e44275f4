import gzip
import io
import json
import lzma
import shutil
import tarfile
import tempfile
import zipfile

import openpyxl
import pandas
import pytest
from datasets import DatasetDict
from hypothesis import given, settings
from hypothesis import strategies as st

from charword import InputError, ReadOptions, read_corpus
from charword.corpora import archives, reader
from charword.corpora.lm_text import text_lines
from charword.corpora.splits import read_splits
from charword.scripts.main import main


def conll(name):
    return f"{name} B-PER\nleft O\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def names(data, **options):
    return [tokens[0] for tokens in read_corpus(data, **options)["tokens"]]


def workbook(path, sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.fixture(params=[None, "zip", "gztar"])
def packed(request, tmp_path):
    """Files in a folder, or in an archive of it."""

    def pack(files):
        folder = write(tmp_path / "corpus", files)
        return shutil.make_archive(folder, request.param, tmp_path, "corpus") if request.param else str(folder)

    return pack


def test_several_files_of_any_layout_are_one_corpus(tmp_path, capsys):
    record = json.dumps({"text": "Bo left", "label": [[0, 2, "PER"]]})
    write(tmp_path, {"a.conll": "Anna I-PER\nAnna B-PER\n", "b.jsonl.xz": lzma.compress(record.encode())})
    files = [tmp_path / "a.conll", str(tmp_path / "b.jsonl.xz")]
    corpus = read_corpus([*files, read_corpus(write(tmp_path, {"c": conll("Cy")}) / "c")])
    assert [tokens[0] for tokens in corpus["tokens"]] == ["Anna", "Bo", "Cy"] and corpus["document"] == [0, 1, 2]
    main(["inspect", *map(str, files)])
    assert f"{files[0]}, line 1: ill-formed" in capsys.readouterr().out


def test_files_that_cannot_be_one_corpus_are_refused(tmp_path):
    reviews = "text\tlabel\nit is a good one\tyes\nit is a bad one\tno\n"
    write(tmp_path, {"a": conll("Anna"), "b": "Anna NOUN\nleft VERB\n", "c.tsv": reviews})
    with pytest.raises(InputError, match=r"b: has plain tags.*a has entities"):
        read_corpus([tmp_path / "a", tmp_path / "b"])
    with pytest.raises(InputError, match=r"c\.tsv: has single texts.*--task"):
        read_corpus([tmp_path / "a", tmp_path / "c.tsv"])
    assert read_corpus([tmp_path / "c.tsv"] * 2)["document"] == [0, 1, 0, 1]


def test_what_is_not_data_is_left_out(packed):
    litter = dict.fromkeys(["README.md", "LICENSE", ".DS_Store", "__MACOSX/._a.conll", "split.py", "Thumbs.db"], "x y")
    data = packed({"b/c.conll.gz": gzip.compress(conll("Bo").encode()), "a.conll": conll("Anna"), "e": "", **litter})
    assert names(data) == ["Anna", "Bo"]
    assert names(f"{data}:b") == names(f"{data}:*.gz") == names(f"{data}:c.conll.gz") == ["Bo"]
    with pytest.raises(InputError, match=r"has no 'z'\. It has .*a\.conll"):
        read_corpus(f"{data}:z")


@pytest.mark.parametrize(
    "files",
    [
        "train.txt valid.txt test.txt",
        "eng.train eng.testa eng.testb",
        "Train/1.conll Dev/1.conll Test/1.conll",
        "x-ud-train.iob2 x-ud-dev.iob2 x-ud-test.iob2",
        "训练集.txt 验证集.txt 测试集.txt",
    ],
)
def test_splits_are_never_mixed(packed, files):
    data = packed({**dict(zip(files.split(), map(conll, ["Anna", "Bo", "Cy"]), strict=True)), "labels.txt": "O\n"})
    assert [names(data, split=split) for split in ("train", "validation", "test")] == [["Anna"], ["Bo"], ["Cy"]]
    assert names(f"{data}:dev") == ["Bo"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ("a.conll test.conll", "named for a split, beside"),
        ("dev.conll test.conll", "has no train split"),
        ("en/train.txt de/train.txt en/test.txt", "several train sets"),
        ("mytrain.txt mytest.txt", "may be train and test sets"),
        ("a.conll a.bio", "may be the same data"),
    ],
)
def test_an_unclear_folder_is_refused_with_a_way_out(tmp_path, files, cause):
    write(tmp_path, dict.fromkeys(files.split(), conll("Anna")))
    with pytest.raises(InputError, match=cause):
        read_corpus(tmp_path)
    assert len(read_corpus(f"{tmp_path}:*")) == len(files.split())


def test_a_message_names_the_member_and_nothing_is_left_behind(packed, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    data = packed({"a.conll": conll("Anna"), "b.conll": b"Bo B-PER\n20\xb0C O\n"})
    with pytest.raises(InputError, match=r"b\.conll, line 2: .*--encoding") as caught:
        read_corpus(data)
    assert str(caught.value).startswith(data)
    assert names(data, encoding="cp1252") == ["Anna", "Bo"] and not list(scratch.iterdir())


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_zips_names_need_not_mark_their_encoding(tmp_path, encoding):
    train, test = (name.encode(encoding) for name in ("训练集", "测试集"))
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("data\\" + "X" * len(train), conll("Anna"))
        archive.writestr("data\\" + "Y" * len(test), conll("Bo"))
    path.write_bytes(path.read_bytes().replace(b"X" * len(train), train).replace(b"Y" * len(test), test))
    assert names(path) == ["Anna"]


@pytest.mark.parametrize("name", ["../out.conll", "a/../../out.conll", "..\\out.conll", "{folder}/out.conll"])
def test_no_member_is_written_outside(tmp_path, monkeypatch, name):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as zipped, tarfile.open(tmp_path / "a.tar", "w") as tar:
        zipped.writestr(name.format(folder=tmp_path), conll("Anna"))
        tar.addfile(tarfile.TarInfo(name.format(folder=tmp_path)), io.BytesIO())
    for archive in ("a.zip", "a.tar"):
        with pytest.raises(InputError, match="points outside"):
            read_corpus(tmp_path / archive)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tar", "a.zip"]


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_no_link_leads_out_of_an_archive(tmp_path, kind):
    link = tarfile.TarInfo("a.conll")
    link.type, link.linkname = kind, str(write(tmp_path, {"other": conll("Anna")}) / "other")
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        tar.addfile(link)
    with pytest.raises(InputError, match="cannot be unpacked"):
        read_corpus(tmp_path / "a.tar")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
@pytest.mark.parametrize(
    ("module", "limit"), [(archives, "MAX_UNPACKED_BYTES"), (archives, "MAX_MEMBERS"), (reader, "MAX_CORPUS_BYTES")]
)
def test_limits(tmp_path, monkeypatch, kind, module, limit):
    path = shutil.make_archive(tmp_path / "a", kind, write(tmp_path / "in", {"a": conll("Anna"), "b": conll("Bo")}))
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match="over the limit"):
        read_corpus(path)


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_an_archive_that_is_cut_short_is_refused(tmp_path, kind):
    folder = write(tmp_path / "in", {"a": conll("Anna"), "b": conll("Bo")})
    with open(path := shutil.make_archive(tmp_path / "a", kind, folder), "r+b") as file:  # noqa: PTH123
        for size in range(len(file.read()) - 1, 0, -17):
            file.truncate(size)
            with pytest.raises(InputError):
                read_corpus(path)


def test_sheets(tmp_path):
    rows = [["word", "tag"], ["Anna", "B-PER"], ['"a,b"', "O"], [], [1990, "B-DATE"], ["NA", "O"]]
    path = workbook(tmp_path / "a.xlsx", {"Train": rows, "Test": [*rows[:3], ["c", "?"]]})
    assert read_corpus(path)["tokens"] == [["Anna", '"a,b"'], ["1990", "NA"]]
    with pytest.raises(InputError, match=r"a\.xlsx:Test, row 4: "):
        read_corpus(f"{path}:Test")


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.from_regex(r'a[aé北 ,;\t"\n]{0,9}a', fullmatch=True), min_size=2, max_size=5))
def test_a_sheets_texts_are_kept_as_they_are(tmp_path_factory, texts):
    rows = [["text", "label"], *([text, number % 2] for number, text in enumerate(texts))]
    path = workbook(tmp_path_factory.getbasetemp() / "texts.xlsx", {"Reviews": rows})
    assert read_corpus(path, task="classification")["text"] == texts


def test_a_saved_dataset_and_parquet_files(tmp_path, packed):
    write(tmp_path, {"a": conll("Anna"), "b": conll("Bo")})
    splits = DatasetDict(train=read_corpus(tmp_path / "a"), test=read_corpus(tmp_path / "b"))
    splits.save_to_disk(tmp_path / "corpus")
    assert names(packed({}), split="test") == ["Bo"]
    for split, dataset in splits.items():
        dataset.to_parquet(tmp_path / "shards" / f"{split}-00000-of-00001.parquet")
    assert names(tmp_path / "shards") == ["Anna"]


def test_plain_text_from_each_source(tmp_path, packed):
    data = packed({"a.txt": "one\n", "a.ann": "T1\tX 0 3\tone\n", "b.csv": "id,text\n1,two\n", "README": "no\n"})
    pandas.DataFrame({"text": ["three"]}).to_parquet(tmp_path / "c.parquet")
    book = workbook(tmp_path / "d.xlsx", {"S": [["id", "text"], [1, "four"]]})
    lines = text_lines([data, tmp_path / "c.parquet", book], ReadOptions(), "train")
    assert list(lines) == ["one", "two", "three", "four"]


def test_a_dev_set_is_held_out_by_files_unless_they_are_uneven(tmp_path):
    write(tmp_path, {f"{number}.conll": (conll(f"N{number}x") + "\n") * 5 for number in range(10)})
    train, dev, _ = read_splits(tmp_path, None, None, None)
    assert len(dev) == 5 and set(dev["document"]).isdisjoint(train["document"])
    write(tmp_path, {"0.conll": (conll("Anna") + "\n") * 955})
    assert len(read_splits(tmp_path, None, None, None)[1]) == 100


def test_brats_pairs(packed):
    pairs = {"a.txt": "Anna left.\n", "a.ann": "T1\tPER 0 4\tAnna\n", "b/c.txt": "Nobody came.\n", "b/c.ann": ""}
    data = packed({**pairs, "annotation.conf": "[entities]\nPER\n", "empty.txt": "", "empty.ann": ""})
    assert read_corpus(data)["tags"] == [["B-PER", "O", "O"], ["O", "O", "O"]]
    with pytest.raises(InputError, match=r"no \.ann file for .*d\.txt"):
        read_corpus(data := packed({"d.txt": "Bo O\n"}))
    assert names(f"{data}:*.ann") == ["Anna", "Nobody"]


def test_a_pair_that_a_shell_expanded_is_read_once(tmp_path):
    write(tmp_path, {"a.txt": "Anna left.\n", "a.ann": "T1\tPER 0 4\tAnna\n", "visual.conf": "[labels]\n"})
    assert names(sorted(tmp_path.iterdir())) == ["Anna"]


def test_a_folders_files_are_read_alike(tmp_path):
    nested = "Bank B-ORG O\nof I-ORG O\nNorway I-ORG B-LOC\n"
    write(tmp_path, {"a.conll": "Anna B-PER O\nleft O O\n", "b.conll": nested})
    assert list(map(len, read_corpus(tmp_path)["spans"])) == [1, 2]
    write(tmp_path, {"c.conll": "Anna B-PER B-PER\nleft O O\nOslo B-LOC B-LOC\n"})
    with pytest.raises(InputError, match=r"c\.conll: has the tag column 2, but .*b\.conll has 2,3\. Give --tag-column"):
        read_corpus(tmp_path)
    assert len(read_corpus(tmp_path, tag_column=2)) == 3


def test_a_card_in_an_archive_leads_nowhere_else(tmp_path):
    for path, name in (("outside.parquet", "Bo"), ("in/data/train-0.parquet", "Anna")):
        read_corpus(write(tmp_path, {"a": conll(name)}) / "a").to_parquet(tmp_path / path)
    card = f"---\nconfigs:\n- config_name: default\n  data_files: {tmp_path / 'outside.parquet'}\n---\n"
    assert names(shutil.make_archive(tmp_path / "in", "zip", write(tmp_path / "in", {"README.md": card}))) == ["Anna"]


def test_sheets_are_joined_if_they_are_read_alike(tmp_path):
    sheets = {"May": [[], ["word", "tag"], ["Anna", "B-PER"]], "June": [["word", "tag"], ["Bo", "B-PER"]]}
    assert names(workbook(tmp_path / "a.xlsx", sheets)) == ["Anna", "Bo"]
    with pytest.raises(InputError, match=r"a\.xlsx:Legend: has the layout"):
        read_corpus(workbook(tmp_path / "a.xlsx", {**sheets, "Legend": [["people B-PER"], ["others O"]]}))
