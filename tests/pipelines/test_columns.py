"""Columns of pandas, `datasets`, NumPy and Arrow go straight into a pipeline."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from datasets import Dataset

import charword

TEXTS = ["She left Paris.", None, "他在北京。", ""]
NAMES = [["Paris"], [], ["北京"], []]


@pytest.fixture(scope="module")
def tagger():
    return charword.load()


def names(results):
    return [[entity["word"] for entity in entities] for entities in results]


@pytest.mark.parametrize("dtype", [object, "str", "string", "category", pd.ArrowDtype(pa.string())], ids=str)
def test_a_pandas_column_keeps_its_index(tagger, dtype):
    table = pd.DataFrame({"text": pd.Series(TEXTS, dtype=dtype).array}, index=[7, 7, "x", 0])
    table["entities"] = tagger(table["text"])
    assert names(table["entities"]) == NAMES


def test_part_of_a_pandas_column_goes_back_to_its_rows():
    table = pd.DataFrame({"text": ["in Paris", "no", "in London"]})
    table["entities"] = charword.load("en")(table["text"].iloc[[2, 0]])
    assert names(table["entities"].dropna()) == [["Paris"], ["London"]] and pd.isna(table["entities"][1])


def test_a_datasets_column_gives_a_column(tagger):
    data = Dataset.from_dict({"text": TEXTS}).select([3, 2, 1, 0])
    assert names(data.add_column("entities", tagger(data["text"]))["entities"]) == NAMES[::-1]
    assert names(data.map(lambda rows: {"found": tagger(rows["text"])}, batched=True)["found"]) == NAMES[::-1]
    assert names(tagger(data.to_iterable_dataset()["text"])) == NAMES[::-1]


@pytest.mark.parametrize("column", [np.array(TEXTS), pa.array(TEXTS), pa.chunked_array([TEXTS])], ids=type)
def test_an_array_gives_a_list(tagger, column):
    assert isinstance(results := tagger(column), list) and names(results) == NAMES


def test_a_column_of_words_as_parquet_gives_it(tagger):
    words = pa.table({"words": [["in", "Paris"], None]}).to_pandas()["words"]
    assert names(tagger(words, is_split_into_words=True)) == [["Paris"], []]
    assert list(tagger.tag_words(words)) == [["O", "B-LOC"], []]


@pytest.mark.parametrize("table", [pd.DataFrame({"Paris": ["x"]}), pa.table({"Paris": ["x"]})], ids=type)
def test_a_whole_table_is_refused(tagger, table):
    with pytest.raises(TypeError, match="one column"):
        tagger(table)


def test_the_default_tagger_names_its_models_and_pickles_without_them(tagger):
    assert [tagger.models_for(text) for text in ("Anna", "北京", "Anna 北京", "Привет")] == [
        ["en"],
        ["zh"],
        ["en", "zh"],
        [],
    ]
    tagger(TEXTS)
    assert len(saved := pickle.dumps(tagger)) < 1000 and names(pickle.loads(saved)(TEXTS)) == NAMES
