"""What public corpora and annotation tools really write, in invented samples."""

import json
import re

import pytest

from charword import InputError, inspect_corpus, read_corpus


def tabs(text):
    return text.replace(" ", "\t")


def treebank(*rows, header=""):
    lines = (f"{id} {word} _ {tag} _ _ 0 dep _ {rest}\n" for id, (word, tag, rest) in enumerate(rows, 1))
    return header + tabs("".join(lines))


def in_misc(*cells, header=""):
    return treebank(*zip(["Bank", "Oslo", "fell"], ["NOUN", "PROPN", "VERB"], cells, strict=True), header=header)


def webanno(layers, *cells):
    rows = zip(["1-1 0-4 Bank", "1-2 5-9 Oslo", "1-3 10-14 fell"], cells, strict=True)
    header = "".join(f"#T_SP={layer}\n" for layer in layers)
    return f"#FORMAT=WebAnno TSV 3.3\n{header}\n\n#Text=Bank Oslo fell\n" + tabs(
        "".join(f"{a} {b} \n" for a, b in rows)
    )


def region(start, end, label, text="Bank Oslo fell"):
    return {"start": start, "end": end, "text": text[start:end], "labels": [label]}


def task(data, *regions, targets="tt"):
    result = [{"type": "labels", "to_name": name, "value": each} for name, each in zip(targets, regions, strict=False)]
    return json.dumps([{"data": data, "annotations": [{"result": result}]}])


def saved(tmp_path, content, name="corpus.txt"):
    (tmp_path / name).write_bytes(content.encode())
    return tmp_path / name


def entities(path, between=" ", **options):
    return [
        (between.join(row["tokens"][span["start"] : span["end"]]), span["label"])
        for row in read_corpus(path, **options)
        for span in row["spans"]
    ]


OUTER, INNER = region(0, 9, "ORG"), region(5, 9, "LOC")
NESTED = {
    "innermost first": tabs("Bank O B-ORG O \nOslo B-LOC I-ORG O \nfell O O O \n"),
    "GermEval": tabs("# http://a.example [2009]\n1 Bank B-ORG O\n2 Oslo I-ORG B-LOC\n3 fell O O\n"),
    "FiNER": tabs("<HEADLINE>  \nBank B-ORG O\nOslo I-ORG B-LOC\nfell O O\n"),
    "vertical": '<doc id="a">\n<s>\nBank B-ORG O\n<g/>\nOslo I-ORG B-LOC\nfell O O\n</s>\n</doc>\n',
    "beside chunks": "Bank B-NP B-ORG O\nOslo I-NP I-ORG B-LOC\nfell B-VP O O\n",
    "offsets first": tabs("0 4 Bank B-ORG O\n5 9 Oslo I-ORG B-LOC\n10 14 fell O O\n"),
    "a name and offsets": "Bank a 0 4 B-ORG\nOslo a 5 9 I-ORG B-LOC\nfell a 10 14 O\n",
    "comments below the header": tabs("TOKEN NE-COARSE NE-NESTED\n#\nBank B-ORG O\nOslo I-ORG B-LOC\nfell O O\n"),
    "NameTag": in_misc("NE=ORG_1", "NE=ORG_1-LOC_2", "_"),
    "GUM": in_misc("Entity=(1-ORG-new", "Entity=(2-LOC-new)1)", "_", header="# global.Entity = GRP-etype-infstat\n"),
    "RONEC": in_misc(
        "_ 1:ORG",
        "_ 1;2:LOC",
        "_ *",
        header="# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC RONEC:CLASS\n",
    ),
    "own layer": webanno(["webanno.custom.Referent|entity|state"], "ORG[1] a[1]", "ORG[1]|LOC a[1]|b", "_ _"),
    "a layer for each type": webanno(["webanno.custom.ORG|", "webanno.custom.LOC|"], "*[1] _", "*[1] *", "_ _"),
    "own field": task({"url": "a", "review": "Bank Oslo fell"}, OUTER, INNER),
    "two sets of labels": json.dumps([{"annotation_id": 1, "body": "Bank Oslo fell", "a": [OUTER], "b": [INNER]}]),
    "SciERC": json.dumps(
        {"sentences": [["Hi"], ["Bank", "Oslo", "fell"]], "ner": [[], [[1, 2, "ORG"], [2, 2, "LOC"]]]}
    ),
    "NER Annotator": json.dumps(
        {"classes": [], "annotations": [["Bank Oslo fell", {"entities": [[0, 9, "ORG"], [5, 9, "LOC"]]}], None]}
    ),
}


@pytest.mark.parametrize("name", NESTED)
def test_every_layer_is_read(name, tmp_path):
    path = saved(tmp_path, NESTED[name])
    assert entities(path) == [("Bank Oslo", "ORG"), ("Oslo", "LOC")]
    row = read_corpus(path)[-1]
    assert (row["tokens"], row["tags"]) == (["Bank", "Oslo", "fell"], ["B-ORG", "I-ORG", "O"])


FLAT = {
    "predictions": "Bank B-ORG B-ORG\nOslo I-ORG I-ORG\nfell O B-PER\n",
    "named predictions": "word gold prediction\nBank B-ORG O\nOslo I-ORG B-LOC\nfell O O\n",
    "SUC": tabs("1 Bank NN B ORG a:1\n2 Oslo PM I ORG a:2\n3 fell VB O _ a:3\n"),
    "spaCy's tokens": "Bank,B,ORG\nOslo,I,ORG\nfell,O,\n",
    "WikiNER": "Bank|NN|I-ORG Oslo|NNP|I-ORG fell|VBD|O\n",
    "NorNE": in_misc("name=B-ORG", "SpaceAfter=No|name=I-ORG", "name=O"),
}


@pytest.mark.parametrize("name", FLAT)
def test_flat_entities_are_told_from_what_stands_beside_them(name, tmp_path):
    assert entities(saved(tmp_path, FLAT[name])) == [("Bank Oslo", "ORG")]


def test_a_short_file_keeps_an_inner_layer_that_has_a_slip(tmp_path):
    rows = "Bank B-ORG O\nOslo I-ORG B-LOC\n\n" * 3 + "Rome O B-LOC\n"
    for content in (rows, rows.replace(" O\n", "\n") + "in O\n" * 9):
        assert inspect_corpus(saved(tmp_path, content))["entities"] == {"LOC": 4, "ORG": 3}


def test_the_inner_layer_may_come_first_and_the_words_last(tmp_path):
    path = saved(tmp_path, "O B-ORG Bank\nB-LOC I-ORG Oslo\nO O in\n" + "O B-LOC Rome\nO O or\nO B-PER Al\n" * 2)
    assert entities(path) == [("Bank Oslo", "ORG"), ("Oslo", "LOC"), *[("Rome", "LOC"), ("Al", "PER")] * 2]


@pytest.mark.parametrize(
    "content",
    [
        "Al B-per\nBo I-PER\n\n" + "Al B-PER\nBo I-PER\n\n" * 2,
        "\n".join(json.dumps({"text": "Al Bo", "label": [[0, 5, label]]}) for label in ["Per.", "PER", "PER"]),
    ],
)
def test_a_rare_spelling_of_a_type_is_read_as_the_usual_one(content, tmp_path):
    path = saved(tmp_path, content)
    assert entities(path) == [("Al Bo", "PER")] * 3
    assert [(problem["line"], problem["kind"]) for problem in inspect_corpus(path)["problems"]] == [(1, "respelt")]


def test_a_column_for_each_type(tmp_path):
    path = saved(tmp_path, "Al B-PER O O\nOslo O B-LOC O\nMay O O B-DATE\n")
    assert entities(path) == [("Al", "PER"), ("Oslo", "LOC"), ("May", "DATE")]


def test_the_flags_that_a_refusal_offers_settle_it(tmp_path):
    path = saved(tmp_path, "Al B-PER B-actor O\nin O O O\nNew B-LOC B-city O\nYork I-LOC I-city B-name\n")
    with pytest.raises(InputError, match="line 1: columns 2 and 3") as refusal:
        read_corpus(path)
    choices = re.findall(r"--tag-column (\d(?:,\d)*)", str(refusal.value))
    assert [len(entities(path, tag_column=choice)) for choice in choices] == [2, 2, 5]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (FLAT["NorNE"], {"tag_column": "upos"}),
        (NESTED["RONEC"], {"tag_column": "upos"}),
        (NESTED["RONEC"].replace("RONEC:CLASS", "PARSEME:MWE"), {}),
        (in_misc("NamedEntity=Yes", "NamedEntity=Yes", "_"), {}),
        (in_misc("Name=Bank", "_", "Gloss=I-fall"), {}),
    ],
)
def test_a_treebank_gives_its_parts_of_speech(content, options, tmp_path):
    assert read_corpus(saved(tmp_path, content), **options)[0]["tags"] == ["NOUN", "PROPN", "VERB"]


def test_parts_of_speech_have_no_layers(tmp_path):
    with pytest.raises(InputError, match="line 1: has several layers"):
        read_corpus(saved(tmp_path, "a DET DT\ndog NOUN NN\n"), tag_column="2,3")


def test_peoples_daily(tmp_path):
    path = saved(tmp_path, "19990203-01-001-001/m  王/nr  小芳/nr  李/nr  明/nr  在/p  [西安/ns  大学/n]nt  [/w\n")
    assert entities(path, "") == [("王小芳", "nr"), ("李明", "nr"), ("西安大学", "nt"), ("西安", "ns")]
    assert read_corpus(path, tag_column="pos")[0]["tokens"] == ["王", "小芳", "李", "明", "在", "西安", "大学", "["]


@pytest.mark.parametrize("text", ["Al met Bo.\r\nAl Al\n\r\nBo\r\nBo Al", "李明说李明好。\r\n李明\n李明来了李明"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("uncounted", ["", "\r", "\ufeff", "\r\ufeff"])
def test_brat_offsets_may_count_line_ends_and_the_byte_order_mark(text, mark, uncounted, tmp_path):
    saved(tmp_path, mark + text, "a.txt")
    names = list(re.finditer("Al|Bo|李明", (mark + text).translate(dict.fromkeys(map(ord, uncounted)))))
    path = saved(tmp_path, "".join(f"T1\tPER {name.start()} {name.end()}\t{name[0]}\n" for name in names), "a.ann")
    assert entities(path, "") == [(name[0], "PER") for name in names]
    assert not inspect_corpus(path)["problems"]


@pytest.mark.parametrize("span", ["0 9\tAnna\nLund", "0 4;5 9\tAnna Lund", "0 9\tAnna Lund"])
def test_a_brat_span_can_run_over_a_line_end(span, tmp_path):
    saved(tmp_path, "Anna\nLund met Bo", "a.txt")
    path = saved(tmp_path, f"T1\tPER {span}\nT2\tPER 14 16\tBo\n", "a.ann")
    assert entities(path, "") == [("Anna\nLund", "PER"), ("Bo", "PER")]


@pytest.mark.parametrize(
    "spans",
    [
        [(4, 13, "nna Lu"), (19, 23, "Oslo")],
        [(4, 13, "Anna"), (19, 23, "left Oslo")],
        [(4, 13, "[name]"), (19, 23, "[place]")],
        [(3, 12, "Anna Lund"), (17, 21, "Oslo")],
        [(3, 12, None), (17, 21, None)],
        [(4, 12, "Anna Lund"), (19, 22, "Oslo")],
    ],
)
def test_stale_texts_and_other_ways_of_counting(spans, tmp_path):
    spans = [{"start": start, "end": end, "label": "X", "text": text} for start, end, text in spans]
    path = saved(tmp_path, json.dumps({"text": "Hi\r\nAnna Lund\r\nin: Oslo, Anna said", "spans": spans}))
    assert entities(path) == [("Anna Lund", "X"), ("Oslo", "X")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            task({"a": "Bank Oslo fell", "text": "Bank Oslo rose"}, OUTER, INNER, targets="ab"),
            "line 1: .*several texts",
        ),
        (webanno(["custom.A|value", "custom.B|value"], "ORG _", "_ LOC", "_ _"), "--tag-column"),
        (NESTED["RONEC"].replace("1;2", "3;2"), "line 3: continues entity 3"),
        (in_misc("Entity=(ORG", "_", "_"), "line 1: .*does not close"),
        ('{"sentences": [["a"]], "ner": []}', "line 1: expected a list of tokens"),
        ('{"tokens": ["a", "b", "c", "d"], "ner": [[0, 2, "X"]]}', "line 1: .*--offsets inclusive"),
        ("1|t|Aspirin\n2\t0\t7\tAspirin\tDrug\n", "line 2: .*document 2"),
    ],
)
def test_what_is_unclear_is_refused(content, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_corpus(saved(tmp_path, content))
