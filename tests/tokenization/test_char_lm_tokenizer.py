import pickle
import string
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from charword import CharLMTokenizer

ENGLISH = CharLMTokenizer.from_symbols(string.printable + "éü", words=["Oslo", "oslo", "the", "##", "000"])
CHINESE = CharLMTokenizer.from_symbols("北京人A", unit="character")
STROKES = CharLMTokenizer.from_symbols("㇐㇒㇔A", unit="character", strokes={"人": "㇒㇔", "二": "㇐㇐"})


def spelt(tokenizer, text, **options):
    return "".join(tokenizer(text, **options).tokens())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Mr. O'Brien didn't visit the U.S.", "Mr. O'Brien did n't visit the U.S."),
        ("(Anna's dogs) cost $3,000.50, he said.", "( Anna 's dogs ) cost $ 3,000.50 , he said ."),
        ("A U.S.-based, well-known firm--AT&T...", "A U.S.-based , well-known firm -- AT&T ..."),
        ('"We’ve won 3-1 at 10:30," J. Lund said.Then', '" We \'ve won 3-1 at 10:30 , " J. Lund said . Then'),
        ("See https://example.com/a?b=1, z.B.\u200bhere", "See https://example.com/a?b=1 , z.B. here"),
        ("So do I.", "So do I ."),
    ],
)
def test_raw_text_is_split_as_corpora_are(text, words):
    assert spelt(ENGLISH, text) == spelt(ENGLISH, words) == f"\n{words} "
    assert dict(ENGLISH(text)) == dict(ENGLISH(words.split(), is_split_into_words=True))


def test_offsets_and_word_ids_refer_to_the_callers_text():
    encoding = ENGLISH("  Hi,\u3000𠮷 e\u0301", return_offsets_mapping=True)
    assert encoding.word_ids() == [None, 0, 0, 0, 1, 1, 2, 2, 3, None]
    assert encoding["token_roles"] == [0, 1, 3, 4, 1, 4, 1, 4, 1, 0]
    assert encoding["offset_mapping"] == [
        (0, 0),
        (2, 3),
        (3, 4),
        (4, 4),
        (4, 5),
        (5, 5),
        (6, 7),
        (7, 7),
        (8, 10),
        (0, 0),
    ]
    assert (encoding.char_to_token(6), encoding.char_to_word(9), encoding.word_to_chars(0)) == (6, 3, (2, 4))
    assert ENGLISH(["a", "", "b c", " "], is_split_into_words=True).word_ids() == [None, 0, 0, 2, 2, 2, None]


@given(st.text("aéüÉ. 'Z", max_size=20))
def test_composed_and_decomposed_accents_are_alike(text):
    assert dict(ENGLISH(unicodedata.normalize("NFD", text))) == dict(ENGLISH(text))


@pytest.mark.parametrize("tokenizer", [ENGLISH, CHINESE, STROKES])
@given(text=st.text(max_size=30) | st.text("人二 a.<unk>\n\x1c\x85¨", max_size=30))
def test_a_language_model_is_trained_on_the_tokens_that_it_is_served(tokenizer, text):
    encoding = tokenizer(text, add_special_tokens=False)
    assert encoding["input_ids"] == tokenizer.convert_tokens_to_ids(list(tokenizer.speller.spell(text)))
    assert len(encoding["token_roles"]) == len(encoding["input_ids"])


def test_chinese_units_are_characters():
    assert spelt(CHINESE, "北京 人A") == "\n北京人A "
    encoding = STROKES("人二 A", return_offsets_mapping=True)
    assert "".join(encoding.tokens()) == "\n㇒㇔ ㇐㇐ A "
    assert encoding["offset_mapping"][1:-1] == [(0, 1), (0, 1), (1, 1), (1, 2), (1, 2), (2, 2), (3, 4)]
    assert STROKES(["人二", "A"], is_split_into_words=True)["token_roles"] == [0, 1, 3, 4, 2, 3, 4, 1, 0]


def test_static_vectors_are_looked_up_in_several_forms():
    encoding = ENGLISH("Oslo OSLO The 12 345 unseen")
    pairs = zip(encoding["word_vector_ids"], encoding["token_roles"], strict=True)
    assert [row for row, role in pairs if role == 1] == [1, 1, 3, 4, 5, 0]


def test_overflow_windows():
    options = {"max_length": 7, "truncation": True, "return_overflowing_tokens": True, "return_offsets_mapping": True}
    batch = ENGLISH("the  Oslo x", padding=True, padding_side="left", **options)
    assert batch["token_roles"] == [[0, 1, 3, 3, 4, 1, 0], [0, 1, 3, 3, 4, 1, 0]]
    assert batch["offset_mapping"][1][1:-1] == [(6, 7), (7, 8), (8, 9), (9, 9), (10, 11)]


@pytest.mark.parametrize("tokenizer", [ENGLISH, STROKES])
def test_tables_are_saved_and_pickled(tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path)
    for copy in (CharLMTokenizer.from_pretrained(tmp_path), pickle.loads(pickle.dumps(tokenizer))):
        assert dict(copy("the 人二 <pad>")) == dict(tokenizer("the 人二 <pad>"))
    (tmp_path / "tokenizer_tables.json").unlink()
    with pytest.raises(OSError):
        CharLMTokenizer.from_pretrained(tmp_path)


@pytest.mark.parametrize(("normalize", "expected"), [(True, 2), (False, 1)])
def test_a_word_in_capitals_takes_a_names_vector_except_as_in_flair(normalize, expected):
    tokenizer = CharLMTokenizer.from_symbols([], words=["bath", "Bath"], normalize=normalize)
    assert tokenizer("BATH")["word_vector_ids"][1] == expected


@given(st.text(st.sampled_from("王芳在北京大学 a1１…¨\0😀"), max_size=20))
def test_word_classes_follow_jieba_in_raw_and_split_text(text):
    tokenizer = CharLMTokenizer.from_symbols([], unit="character", word_classes=True)
    raw, split = tokenizer(f"北京大学在{text}"), tokenizer(list(f"北京大学在{text}"), is_split_into_words=True)
    assert raw["word_vector_ids"] == split["word_vector_ids"]
    rows = [tokenizer.speller.words[index - 1] for index in raw["word_vector_ids"][1:5]]
    assert rows == ["nt first", "nt inner", "nt inner", "nt last"]
