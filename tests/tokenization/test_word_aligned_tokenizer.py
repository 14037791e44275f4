import json
import pickle
import sys
from itertools import groupby

import encoders
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import DataCollatorForTokenClassification, DataCollatorWithPadding

from charword import CharLMTokenizer, WordAlignedTokenizer, register_segmenter
from charword.tokenization.encoder_backend import adapt_backend
from charword.tokenization.segmenters import segmenter_registry
from charword.tokenization.word_boundaries import cut_at, locate_words

register_segmenter("threes", lambda text: [text[start : start + 3] for start in range(0, len(text), 3)])


@pytest.fixture(scope="module")
def tokenizer(encoder):
    return WordAlignedTokenizer.from_encoder(encoder, segmenters=["jieba", "threes"])


def words(tokens, word_ids, source=0):
    groups = groupby(zip(tokens, word_ids, strict=True), key=lambda pair: pair[1][source])
    return " ".join("".join(token for token, _ in group) for _, group in groups)


def test_spaces_unknown_tokens_and_astral_characters_shift_nothing(tokenizer):
    encoding = tokenizer("𠮷\u200b😀\u3000 Anna在北京大学读书")
    expected = "[CLS] [UNK] [UNK] anna 在 北京大学 读书 [SEP]"
    assert words(encoding.tokens(), encoding["segmenter_word_ids"]) == expected


def test_word_pieces_stay_in_their_word(encoder):
    encoding = WordAlignedTokenizer.from_encoder(encoder, unit="word")("Johansson在Beijing")
    assert words(encoding.tokens(), encoding["segmenter_word_ids"]) == "[CLS] johan##sson 在 bei##jing [SEP]"
    assert encoding["token_roles"] == [0, 1, 3, 1, 1, 3, 0]


@given(st.text("北京大学 2023Beijing[SEP]“…é𠮷\u200b", max_size=30))
def test_a_character_on_each_line_is_encoded_as_typed_text(tokenizer, text):
    assert dict(tokenizer(list(text), is_split_into_words=True)) == dict(tokenizer(text))


def test_capitals_and_curly_quotes_are_not_unknown(tokenizer):
    assert tokenizer.unk_token_id not in tokenizer("“iPhone15”…Beijing")["input_ids"]


@given(st.text(max_size=40) | st.text("北京 a\ud800", max_size=20), st.text("北京大学 a", min_size=1, max_size=9))
def test_each_token_joins_the_word_at_its_offset(tokenizer, first, second):
    encoding = tokenizer(first, second, return_offsets_mapping=True, verbose=False)
    pairs = zip(encoding.sequence_ids(), encoding["offset_mapping"], strict=True)
    keys = [token if sequence is None else (sequence, start // 3) for token, (sequence, (start, _)) in enumerate(pairs)]
    expected = [word for word, (_, group) in enumerate(groupby(keys), 1) for _ in group]
    assert [ids[1] for ids in encoding["segmenter_word_ids"]] == expected


def test_overflow_windows_keep_the_whole_texts_words(tokenizer):
    options = {"max_length": 9, "stride": 1, "truncation": "only_second", "return_overflowing_tokens": True}
    batch = tokenizer(["我", "和"], ["今天在北京大学读书", "杭州"], padding=True, **options)
    assert [words(batch.tokens(row), ids) for row, ids in enumerate(batch["segmenter_word_ids"])] == [
        "[CLS] 我 [SEP] 今天 在 北京 [SEP]",
        "[CLS] 我 [SEP] 京大学 读书 [SEP]",
        "[CLS] 和 [SEP] 杭州 [SEP] [PAD][PAD][PAD]",
    ]
    assert batch["segmenter_word_ids"][2][-1] == [0, 0]


def test_pre_split_words_are_segmented_afresh(tokenizer):
    encoding = tokenizer(["北京", "大学", "", "New", "York"], is_split_into_words=True)
    assert encoding.word_ids()[:7] == [None, 0, 0, 1, 1, 3, 3]
    assert words(encoding.tokens(), encoding["segmenter_word_ids"]) == "[CLS] 北京大学 new york [SEP]"


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("collator", [DataCollatorWithPadding, DataCollatorForTokenClassification])
def test_the_stock_collators_pad_every_field(tokenizer, collator, side, monkeypatch):
    monkeypatch.setattr(tokenizer, "padding_side", side)
    texts = ["王芳", "在北京大学读书"]
    batch = collator(tokenizer, pad_to_multiple_of=8)([tokenizer(text) for text in texts])
    assert batch["segmenter_word_ids"].shape == (2, 16, 2)
    assert {name: rows.tolist() for name, rows in batch.items()} == dict(
        tokenizer(texts, padding=True, pad_to_multiple_of=8)
    )


@pytest.mark.parametrize(
    ("text", "segmented", "starts"),
    [
        ("涨 3 1.5 个百分点", ["涨", "31.5", "个", "百分点"], [0, 2, 8, 9]),
        ("ＩＢＭ公司 来了", ["IBM", "公司", "来", "了"], [0, 3, 6, 7]),
        ("他，走了", ["他", "走", "了"], [0, 1, 2, 3]),
        ("等…我们来", ["等", "...", "我们", "来"], [0, 1, 2, 4]),
    ],
)
def test_a_segmenter_that_changes_the_text_keeps_true_offsets(text, segmented, starts):
    assert locate_words(text, segmented) == starts


def test_a_user_dictionary_overrides_every_segmenter_and_is_saved(encoder, tmp_path):
    tokenizer = WordAlignedTokenizer.from_encoder(encoder, user_dictionary=["学读"])
    tokenizer.add_user_words(["在北", "在北京"])
    tokenizer.save_pretrained(tmp_path)
    expected = [("在北京", 0, 3), ("大", 3, 4), ("学读", 4, 6), ("书", 6, 7)]
    for copy in (WordAlignedTokenizer.from_pretrained(tmp_path), pickle.loads(pickle.dumps(tokenizer))):
        assert copy.segment("在北京大学读书") == {"jieba": expected, "icu": expected, "news": expected}
        assert dict(copy("在北京大学读书 IBM")) == dict(tokenizer("在北京大学读书 IBM"))


def test_a_segmenter_is_never_substituted_or_imported_by_name(encoder, monkeypatch):
    with pytest.raises(ValueError, match=r"Unknown segmenter 'os\.system'"):
        WordAlignedTokenizer.from_encoder(encoder, segmenters=["os.system"])("text")
    monkeypatch.setitem(sys.modules, "rjieba", None)
    monkeypatch.setattr(segmenter_registry, "_loaded", {})
    with pytest.raises(ImportError, match="pip install rjieba"):
        WordAlignedTokenizer.from_encoder(encoder)("text")


@pytest.mark.parametrize(
    ("unit", "tokens"), [("character", ["在", "北", "京"]), ("word", ["▁", "在", "▁", "北", "▁", "京"])]
)
def test_sentencepiece_tokens_never_span_han_characters(unit, tokens):
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in ("<unk>", "▁在北京", "▁", "在", "北", "京")], 0))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    adapted = adapt_backend(backend, unit)
    assert adapted.encode("在北京").tokens == adapted.encode(list("在北京"), is_pretokenized=True).tokens == tokens


@pytest.mark.parametrize("make", [encoders.word_piece, encoders.byte_level, encoders.sentence_piece])
def test_a_word_is_what_it_is_for_a_character_lm(make, tmp_path):
    tokenizer = WordAlignedTokenizer.from_encoder(make(tmp_path), unit="word", segmenters=[])
    text = "Mr. Lund's U.S.-based firm didn't.Then Oslo™ (AT&T)在3,000.5"
    split = "".join(CharLMTokenizer.from_symbols(text, normalize=False).tokenize(text)).split()
    raw = tokenizer(text, return_offsets_mapping=True)
    starts = [
        start for (start, _), role in zip(raw.pop("offset_mapping"), raw["token_roles"], strict=True) if role == 1
    ]
    assert [word.strip() for word in cut_at(text, starts)] == split
    assert dict(raw) == dict(tokenizer(split, is_split_into_words=True))


def test_units_follow_the_saved_pattern(encoder, tmp_path):
    """That of format 1 isolated each mark of punctuation."""
    WordAlignedTokenizer.from_encoder(encoder, unit="word").save_pretrained(tmp_path)
    saved = json.loads((file := tmp_path / "tokenizer.json").read_bytes())
    split = {"type": "Split", "pattern": {"Regex": r"\p{P}|\w+"}, "behavior": "Removed", "invert": True}
    saved["pre_tokenizer"]["pretokenizers"][0] = split
    file.write_text(json.dumps(saved))
    assert WordAlignedTokenizer.from_pretrained(tmp_path)("U.S.")["token_roles"] == [0, 1, 1, 1, 1, 0]


def test_a_normalizer_hides_no_words_edge():
    backend = Tokenizer(models.BPE({symbol: id for id, symbol in enumerate("▁abtm.")}, []))
    backend.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    assert "".join(adapt_backend(backend, "word").encode("ab.Ba™").tokens) == "▁ab▁.▁ba▁tm"


def test_an_added_token_keeps_its_offsets(encoder):
    tokenizer = WordAlignedTokenizer.from_encoder(encoder, unit="word")
    tokenizer.add_tokens(["Tromsø"])
    encoding = tokenizer("Tromsø in Tromsø.", return_offsets_mapping=True)
    pairs = zip(encoding["input_ids"], encoding["offset_mapping"], strict=True)
    assert [offsets for id, offsets in pairs if id == len(tokenizer) - 1] == [(0, 6), (10, 16)]
