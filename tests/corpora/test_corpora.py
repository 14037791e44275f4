import gzip
import json

import datasets
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from charword import InputError, inspect_corpus, read_corpus
from charword.configuration.tag_schemes import spans_from_tags
from charword.corpora import sources
from charword.corpora.splits import hold_out

TOKENS = [["Zoë", "Lund", "left", "Oslo", ",", "#", '"'], ["#bergen", "is", "NA"]]
TAGS = [["B-PER", "I-PER", "O", "B-LOC", "O", "O", "O"], ["B-LOC", "O", "O"]]
HAN_TOKENS = [list("李明在西安读书。"), list("苏皖有2条大河。")]
HAN_TAGS = [["B-PER", "I-PER", "O", "B-LOC", "I-LOC", "O", "O", "O"], ["B-LOC", "B-LOC", *"OOOOOO"]]
NAMES = ["O", "B-PER", "I-PER", "B-LOC"]


def table(row, between="\n", tokens=TOKENS, tags=TAGS):
    """`row` makes a line from the sentence's number, the token's number, the token and its tag."""
    return between.join(
        "".join(row(sentence, index, *pair) + "\n" for index, pair in enumerate(zip(*columns, strict=True), 1))
        for sentence, columns in enumerate(zip(tokens, tags, strict=True), 1)
    )


def quoted(cell):
    return '"' + cell.replace('"', '""') + '"' if cell in '",;' else cell


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read(tmp_path, content, name="corpus.txt", **options):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    corpus = read_corpus(tmp_path / name, **options)
    return corpus["tokens"][:], corpus["tags"][:]


PLAIN = table(lambda s, i, token, tag: f"{token} {tag}")
HAN = table(lambda s, i, token, tag: f"{token} {tag}", tokens=HAN_TOKENS, tags=HAN_TAGS)
PAIRS = list(zip(TOKENS, TAGS, strict=True))
LAYOUTS = {
    "plain.txt": PLAIN,
    "padded.txt": "\n \n" + table(lambda s, i, token, tag: f"{token:10}{tag}  ", " \t\n\u3000\n").rstrip(),
    "conll03.txt": "-DOCSTART- -X- -X- O\n\n" + table(lambda s, i, token, tag: f"{token} NN I-NP {tag}"),
    "indexed.txt": "# a comment\n" + table(lambda s, i, token, tag: f"{i}\t{token}\t{tag}\tO", "\n#\tsource\t[2009]\n"),
    "commented.txt": "# id = 1\n" + table(lambda s, i, token, tag: f"{token} _ _ {tag}", "\n# id = 2\n"),
    "unseparated.txt": table(lambda s, i, token, tag: f"{i} {token} {tag}", ""),
    "zeros.txt": PLAIN.replace(" O", " 0"),
    "wikiann.txt": table(lambda s, i, token, tag: f"en:{token}\t{tag}"),
    "plus.conllup": "# global.columns = ID FORM UPOS NE\n" + table(lambda s, i, token, tag: f"{i}\t{token}\tX\t{tag}"),
    "described.txt": "# text = Anna ne dort pas\n" + PLAIN,
    "paddle.tsv": "text_a\tlabel\n" + "".join("\t".join(map("\x02".join, pair)) + "\n" for pair in PAIRS),
    "numpy.csv": datasets.Dataset.from_dict({"tokens": TOKENS, "tags": TAGS}).to_pandas().to_csv(),
    "token-spans.json": json.dumps(
        [{"text": " ".join(tokens), "tokens": tokens, "entities": spans_from_tags(tags)} for tokens, tags in PAIRS]
    ),
    "tag-first.txt": table(lambda s, i, token, tag: f"{tag}\t{token}"),
    "respelt.txt": table(lambda s, i, token, tag: f"{token} {tag[:2].lower().replace('-', '_')}{tag[2:]}"),
    "two-lines.txt": "".join(f"{' '.join(tokens)}\n{' '.join(tags)}\n" for tokens, tags in PAIRS),
    "slashes.txt": "".join(" ".join(map("/".join, zip(*pair, strict=True))) + "\n" for pair in PAIRS),
    "lines.jsonl": json_lines(*({"id": 1, "Tokens": tokens, "ner_tags": tags} for tokens, tags in PAIRS)),
    "list.json": json.dumps([{"words": tokens, "labels": tags} for tokens, tags in PAIRS], indent=2),
    "titled.csv": "My corpus;;\n;;\nSENTENCE;Word;Tag\n"
    + table(lambda s, i, token, tag: f"{s};{quoted(token)};{tag}", ";;\n"),
    "kaggle.csv": "Sentence #,Word,POS,Tag\n"
    + table(lambda s, i, token, tag: f"{f'Sentence: {s}' * (i == 1)},{quoted(token)},NN,{tag}", ""),
    "headless.csv": table(lambda s, i, token, tag: f"{quoted(token)},{tag}", ",\n"),
    "sheet.tsv": "token\tlabel\tnote\n" + table(lambda s, i, token, tag: f"{quoted(token)}\t{tag}\t", "\t\t\n"),
    "quoted.tsv": '"word"\t"tag"\t"note"\n'
    + table(lambda s, i, token, tag: f'{quoted(token)}\t"{tag}"\t""', '""\t""\t"end"\n'),
    "sentences.tsv": "text\tlabels\n" + "".join(f"{' '.join(tokens)}\t{' '.join(tags)}\n" for tokens, tags in PAIRS),
    "pandas.csv": datasets.Dataset.from_dict({"tokens": list(map(str, TOKENS)), "tags": list(map(str, TAGS))})
    .to_pandas()
    .to_csv(),
}
SAVINGS = {
    "utf-8": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_reads_the_same_however_it_is_saved(name, saving, tmp_path):
    assert read(tmp_path, SAVINGS[saving](LAYOUTS[name]), name) == (TOKENS, TAGS)


def han_spans(form):
    return [
        ("".join(tokens), [form("".join(tokens), *span) for span in spans_from_tags(tags)])
        for tokens, tags in zip(HAN_TOKENS, HAN_TAGS, strict=True)
    ]


HAN_LAYOUTS = {
    "gb18030": ("\ufeff" + HAN).encode("gb18030"),
    "weibo": table(lambda s, i, token, tag: f"{token}{i * 5 % 12}\t{tag}", tokens=HAN_TOKENS, tags=HAN_TAGS),
    "chunks": "李明/PER 在/o 西安/LOC 读书。/o \n苏/LOC 皖/LOC 有2条大河。/o\n",
    "cluener": json_lines(
        {"text": "李明在西安读书。", "label": {"PER": {"李明": [[0, 1]]}, "LOC": {"西安": [[3, 4]]}}},
        {"text": "苏皖有2条大河。", "label": {"LOC": {"苏": [[0, 0]], "皖": [[1, 1]]}}},
    ),
    "doccano": json_lines(*({"text": text, "label": spans} for text, spans in han_spans(lambda text, *span: span))),
    "inclusive ends": json_lines(
        *(
            {"text": text, "entities": spans}
            for text, spans in han_spans(
                lambda text, a, b, label: {"start_idx": a, "end_idx": b - 1, "type": label, "entity": text[a:b]}
            )
        )
    ),
    "label studio": json.dumps(
        [
            {"data": {"text": text}, "annotations": [{"result": [*spans, {"type": "relation"}]}]}
            for text, spans in han_spans(
                lambda text, a, b, label: {"type": "labels", "value": {"start": a, "end": b, "labels": [label]}}
            )
        ]
    ),
}


@pytest.mark.parametrize("name", HAN_LAYOUTS)
def test_chinese_layouts(name, tmp_path):
    assert read(tmp_path, HAN_LAYOUTS[name]) == (HAN_TOKENS, HAN_TAGS)


def in_scheme(tags, scheme):
    spans, written = spans_from_tags(tags), ["O"] * len(tags)
    for index, (start, end, label) in enumerate(spans):
        touches = index > 0 and spans[index - 1][1:] == (start, label)
        single, first, middle, last = ("BBII" if touches else "IIII") if scheme == "IOB1" else scheme
        prefixes = single if end - start == 1 else first + middle * (end - start - 2) + last
        written[start:end] = [f"{prefix}-{label}" for prefix in prefixes]
    return written


@pytest.mark.parametrize("scheme", ["IOB1", "BBII", "SBIE", "UBIL", "SBME"])
@given(st.lists(st.sampled_from(["O", "B-A", "I-A", "B-B", "I-B"]), min_size=1, max_size=12))
@settings(max_examples=30)
def test_spans_survive_every_scheme(scheme, tags):
    corpus = read_corpus(datasets.Dataset.from_dict({"tokens": [["w"] * len(tags)], "tags": [in_scheme(tags, scheme)]}))
    assert spans_from_tags(corpus[0]["tags"]) == spans_from_tags(tags)


def test_conllu_and_choosing_a_column(tmp_path):
    rows = ["1-2 don't _ _ _", "1 do do AUX VBP", "2 n't not PART RB", "2.1 go go VERB VB", "3 # # SYM NN"]
    content = "# newdoc id = a\n# text = don't #\n" + "".join(row.replace(" ", "\t") + "\t_" * 5 + "\n" for row in rows)
    assert read(tmp_path, content) == ([["do", "n't", "#"]], [["AUX", "PART", "SYM"]])
    assert (
        read(tmp_path, content, tag_column="XPOS")[1]
        == read(tmp_path, content, tag_column=5)[1]
        == [["VBP", "RB", "NN"]]
    )
    assert read(tmp_path, LAYOUTS["conll03.txt"], tag_column="chunk")[1][1] == ["B-NP", "I-NP", "I-NP"]


def test_spaces_can_be_tokens_and_types_can_be_bare(tmp_path):
    assert read(tmp_path, "去\tO\n\u3000\tO\n \tO\n京\tLOC\n城\tLOC\n") == (
        [list("去\u3000 京城")],
        [[*"OOO", "B-LOC", "I-LOC"]],
    )


def test_datasets_with_class_labels(tmp_path):
    numbers = [[NAMES.index(tag) for tag in tags] for tags in TAGS]
    dataset = datasets.Dataset.from_dict({"tokens": TOKENS, "ner_tags": numbers})
    dataset.to_json(tmp_path / "numbers.jsonl")
    assert read_corpus(tmp_path / "numbers.jsonl", tag_names=NAMES)["tags"][:] == TAGS
    dataset = dataset.cast_column("ner_tags", datasets.List(datasets.ClassLabel(names=NAMES)))
    datasets.DatasetDict(train=dataset, dev=dataset.select([1])).save_to_disk(tmp_path / "saved")
    dataset.to_parquet(tmp_path / "train.parquet")
    for source in (dataset, tmp_path / "saved", tmp_path / "train.parquet"):
        assert read_corpus(source)["tags"][:] == TAGS
    assert (
        read_corpus(f"{tmp_path}/saved:dev")["tags"][:]
        == read_corpus(tmp_path / "saved", split="validation")["tags"][:]
        == TAGS[1:]
    )
    with pytest.raises(ValueError, match="no test split"):
        read_corpus(f"{tmp_path}/saved:test")


def test_character_spans_are_repaired_resolved_and_reported(tmp_path):
    def span(start, end, label, text=None):
        return {"start": start, "end": end, "label": label, "text": text}

    content = json_lines(
        {
            "text": "The Bank of Oslo-based Anna",
            "spans": [span(4, 16, "ORG"), span(12, 16, "LOC"), span(22, 27, "PER")],
        },
        {"text": "Nothing here"},
        {"text": "😀😀 Bo, Bo", "spans": [span(9, 11, "PER", "Bo")]},
    )
    assert read(tmp_path, content) == (
        [["The", "Bank", "of", "Oslo", "-based", "Anna"], ["Nothing", "here"], ["😀", "😀", "Bo", ",", "Bo"]],
        [["O", "B-ORG", "I-ORG", "I-ORG", "O", "B-PER"], ["O", "O"], [*"OOOO", "B-PER"]],
    )
    summary = inspect_corpus(tmp_path / "corpus.txt")
    assert (summary["entities"], summary["sentences_without_entities"]) == ({"ORG": 1, "LOC": 1, "PER": 2}, 1)
    assert [(problem["line"], problem["kind"]) for problem in summary["problems"]] == [(3, "repaired")]
    assert summary["nested_entities"] == 1


@pytest.mark.parametrize(
    "records",
    [
        [{"text": "😀😀 Anna left Oslo", "entities": [], "label": [[3, 7, "PER"], [13, 17, "LOC"]], "tags": ["news"]}],
        [{"text": "😀😀 Anna left Oslo", "label": [[3, 6, "PER"], [13, 16, "LOC"]]}],
        [{"text": "😀😀 Anna left Oslo", "label": [[5, 9, "PER"], [15, 19, "LOC"]]}],
        [
            {"text": "😀😀 Anna left Oslo", "spans": {"start": [3, 13], "end": [7, 17], "label": ["PER", "LOC"]}},
            {"text": "Bo", "spans": [], "answer": "ignore"},
            {"data": {"text": "Bo"}, "annotations": [{"was_cancelled": True, "result": []}]},
        ],
    ],
)
def test_offsets_without_their_text_and_unreviewed_records(records, tmp_path):
    assert read(tmp_path, json_lines(*records)) == (
        [["😀", "😀", "Anna", "left", "Oslo"]],
        [["O", "O", "B-PER", "O", "B-LOC"]],
    )


def test_conventions_of_particular_corpora(tmp_path):
    rows = ["New NNP (TOP(S(NP* (GPE*", "York NNP *) *)", "met VBD (VP* *", "Bo NNP (NP*)))) (PERSON)"]
    ontonotes = "#begin document (a); part 0\n" + "".join(f"bc/a 0 {i} {row} (V*) -\n" for i, row in enumerate(rows))
    assert read(tmp_path, ontonotes) == ([["New", "York", "met", "Bo"]], [["B-GPE", "I-GPE", "O", "B-PERSON"]])
    assert read(tmp_path, "[中央/n 电台/n]nt 说/v\n", tag_column="pos") == ([["中央", "电台", "说"]], [["n", "n", "v"]])
    assert read(tmp_path, "Der ART\nHund NN\n\nWord NE\nist VAFIN\n")[0] == [["Der", "Hund"], ["Word", "ist"]]


def test_ill_formed_tags_are_reported_with_their_lines(tmp_path):
    assert read(tmp_path, "a S-X\nb M-X\nc E-X\nd B-X\ne O\n")[1] == [["B-X", "B-X", "I-X", "B-X", "O"]]
    summary = inspect_corpus(tmp_path / "corpus.txt")
    assert (summary["scheme"], [problem["line"] for problem in summary["problems"]]) == ("BMES", [2, 4])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Anna B-PER\nleft O\nOslo\n. O\n", "line 3: expected 2 columns"),
        ("in O\nNew York B-LOC\n. O\n", "line 2: expected 2 columns"),
        ("Anna B-PER\nleft 0\n. O\n", "line 2: the tag '0'"),
        ("a b c\nO O O\nd e\nO\n", "line 4: has 1 tags for 2 tokens"),
        ("a 0\nb 1\n", "line 1: the tags are numbers"),
        ("Anna\nleft\n", "line 1: has one column"),
        ("für O\ndie O\nGröße O\nJosé B-PER\n".encode("latin-1"), "line 1: the byte 0xFC.*--encoding"),
        ("für O\ndie O\nErzählung O\nMüller B-PER\n".encode("latin-1"), "line 1: the byte 0xFC.*--encoding"),
        (("the O\n" * 500 + "Pérez B-PER\n").encode("latin-1"), "line 501: the byte 0xE9.*--encoding"),
        (HAN.encode() + b"\xe9 O\n", "line 18: the byte 0xE9.*--encoding"),
        (PLAIN.encode("utf-16-le"), "--encoding"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-12], "cut short"),
        ('{"tokens": ["a"], "tags": ["O"]}\n\n{"tokens": [}\n', "line 3: is not valid JSON"),
        ('{"text": "a b", "spans": [[0, 9, "X"]]}', "line 1: the span 0..9"),
        (
            '{"text": "a b b", "spans": [{"start": 0, "end": 1, "label": "X", "text": "b"}]}',
            "line 1: .*cannot be placed",
        ),
        ('{"text": "a b", "annotation": [[0, 1, "X"]]}', "--tag-column"),
        ('word,tag\na,O\n",O\nb,O\n', "line 3: is not valid CSV"),
        ("\n\n", "no sentences"),
        ('{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["b"], "tags": [null]}', "line 2: expected a list of tags"),
        ('{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["b"], "tagz": ["O"]}', "line 2: expected a list of tags"),
        ('{"text": "Annabel left Norway", "spans": [[2, 4, "X"], [14, 16, "X"]]}', "line 1: most spans cut through"),
        ("text,label\nwhat a fine film,good\nnot my sort of thing,bad\n", "line \\d"),
        ("#oslo BLOC\nis O\nOslo B-LOC\n", "line 1: the tag 'BLOC'"),
        ("a -\nb -\nc -\nd -\n", "line 1: every tag is '-'"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_file_line_and_cause(content, message, tmp_path):
    with pytest.raises(InputError, match=rf"corpus\.txt.*{message}"):
        read(tmp_path, content, task="tagging")


@given(st.lists(st.text(st.characters(categories=["L", "S"]), min_size=1, max_size=6), min_size=1, max_size=6))
@example(["Zoë", "Voë", "Lôsî-Luçlâvé"])
def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path_factory, tokens):
    content = "word tag\n" + "".join(f"{token} B-X\n" for token in tokens)
    assert read(tmp_path_factory.getbasetemp(), content, layout="columns")[0] == [tokens]


def test_an_encoding_can_be_named(tmp_path):
    assert read(tmp_path, PLAIN.encode("latin-1"), encoding="latin-1") == (TOKENS, TAGS)


def test_a_corpus_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_CORPUS_CHARACTERS", 20)
    with pytest.raises(InputError, match="limit of 20 characters"):
        read(tmp_path, PLAIN)


SAMPLES = [*LAYOUTS.items(), *HAN_LAYOUTS.items()]
JUNK = st.binary(max_size=3) | st.sampled_from(
    [b"\n", b"\t", b" ", b'"', b",", b"[", b"}", b"null", b"-1", b"1e999", b"\\ud800", b"/", b"#"]
)


@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), JUNK), min_size=1, max_size=4))
@settings(max_examples=600)
def test_a_mangled_file_is_read_or_raises_the_readers_own_error(tmp_path_factory, sample, edits):
    name, content = sample
    content = bytearray(content if isinstance(content, bytes) else content.encode())
    for where, removed, added in edits:
        start = int(where * len(content))
        content[start : start + removed] = added
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(content)
    try:
        corpus = read_corpus(path)
    except InputError as error:
        assert name in str(error)
    else:
        # A stray tab can make a line into a label and a text.
        assert all("label" in row or len(row["tokens"]) == len(row["tags"]) for row in corpus)


def test_dev_is_held_out_in_whole_documents(tmp_path):
    read(tmp_path, ("-DOCSTART- O\n\n" + PLAIN + "\n") * 20)
    train, dev = hold_out(read_corpus(tmp_path / "corpus.txt"))
    assert (len(train), len(dev)) == (36, 4)
    assert not set(train["document"]) & set(dev["document"])


def test_a_datasets_tags_are_found_by_the_name_that_conll_gives_them():
    dataset = datasets.Dataset.from_dict({"tokens": [["a"]], "ner_tags": [["O"]], "chunk_tags": [["B-NP"]]})
    assert read_corpus(dataset, tag_column="chunk")[0]["tags"] == ["B-NP"]
