import json
import math
import pickle
import warnings

import datasets
import pytest
import toy
from hypothesis import given, settings
from hypothesis import strategies as st

import charword
from charword import Lexicon, WordAlignedTokenizer
from charword.tokenization import segmenters
from charword.tokenization.segmenters import segmenter_registry
from charword.tokenization.word_boundaries import locate_words

COUNTS = {"北": 9, "京": 2, "大": 11, "学": 5, "生": 7, "北京": 31, "大学": 17, "学生": 41, "大学生": 3, "京大": 1}
TEXT = "王芳在北京大学读书"


@pytest.fixture(autouse=True)
def registry(monkeypatch):
    monkeypatch.setattr(segmenter_registry, "registered", {})
    monkeypatch.setattr(segmenters, "registered", {})


def words(tokenizer, text, name):
    return [word for word, _, _ in tokenizer.segment(text)[name]]


def all_cuts(text):
    if not text:
        yield []
    for word in COUNTS:
        if text.startswith(word):
            yield from ([word, *rest] for rest in all_cuts(text[len(word) :]))


@given(st.text("北京大学生", max_size=9))
def test_a_lexicon_finds_the_likeliest_words(text):
    def score(cut):
        return sum(math.log(COUNTS[word] / sum(COUNTS.values())) for word in cut)

    assert score(Lexicon.from_counts(COUNTS)(text)) == pytest.approx(max(map(score, all_cuts(text))), abs=0.1)


@given(st.text(st.sampled_from("北京ａb１2.㈱ﬁé\u0301 \n😀<unk>") | st.characters(codec="utf-8"), max_size=20))
def test_a_lexicons_words_spell_any_text(text):
    assert "".join(Lexicon.from_counts(COUNTS)(text)) == text


def test_numbers_latin_words_and_unknown_characters():
    lexicon = Lexicon.from_counts({**COUNTS, "1998年": 2})
    assert lexicon("２０２７年Anna去了北京3.5") == ["２０２７年", "Anna", "去", "了", "北京", "3.5"]


def test_lexicons_are_saved_with_the_tokenizer(encoder, files, tmp_path, command):
    (tmp_path / "words.txt").write_text("王芳 3 nr\r\n北京大学,2\r\n\r\n读书\r\n", "gb18030")
    assert (
        command(
            "lexicon", "--words", tmp_path / "words.txt", "--encoding", "gb18030", "--output", tmp_path / "mine.json"
        )[0]
        == 0
    )
    assert (
        command("lexicon", "--segmenter", "icu", "--text", files / "zh.txt", "--output", tmp_path / "icu.json")[0] == 0
    )
    assert (
        "already exists"
        in command(
            "lexicon", "--words", tmp_path / "words.txt", "--encoding", "gb18030", "--output", tmp_path / "icu.json"
        )[2]
    )
    tokenizer = WordAlignedTokenizer.from_encoder(
        encoder, segmenters=[tmp_path / "mine.json", tmp_path / "icu.json", "icu"]
    )
    assert words(tokenizer, TEXT, "mine.json") == ["王芳", "在", "北京大学", "读书"]
    assert words(tokenizer, TEXT, "icu.json") == words(tokenizer, TEXT, "icu")

    tokenizer.save_pretrained(tmp_path / "saved")
    (tmp_path / "mine.json").unlink()
    assert WordAlignedTokenizer.from_pretrained(tmp_path / "saved")(TEXT) == tokenizer(TEXT)
    assert not any(str(tmp_path) in file.read_text("utf-8") for file in (tmp_path / "saved").iterdir())
    with pytest.raises(ValueError, match=r"words\.txt is not a lexicon"):
        WordAlignedTokenizer.from_encoder(encoder, segmenters=[tmp_path / "words.txt"])


def test_a_segmenter_that_has_changed_is_reported_once(encoder, tmp_path):
    charword.register_segmenter("mine", list)
    WordAlignedTokenizer.from_encoder(encoder, segmenters=["mine", "jieba"]).save_pretrained(tmp_path)
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        WordAlignedTokenizer.from_pretrained(tmp_path)(TEXT)
        assert not seen
        charword.register_segmenter("mine", str.split)
        tokenizer = WordAlignedTokenizer.from_pretrained(tmp_path)
        tokenizer([TEXT, TEXT])
        assert len(seen) == 1 and "'mine' no longer cuts" in str(seen[0].message)
    tokenizer.save_pretrained(tmp_path / "again")
    with pytest.warns(UserWarning, match="no longer cuts"):
        WordAlignedTokenizer.from_pretrained(tmp_path / "again")(TEXT)


def test_the_default_tokenizer_maps_a_dataset_in_several_processes(encoder):
    tokenizer, texts = WordAlignedTokenizer.from_encoder(encoder), [review["text"] for review in toy.reviews(20)]
    expected = tokenizer(texts)
    mapped = datasets.Dataset.from_dict({"text": texts}).map(tokenizer, input_columns="text", batched=True, num_proc=2)
    assert mapped["segmenter_word_ids"][:] == expected["segmenter_word_ids"]
    assert len(expected["segmenter_word_ids"][0][0]) == 3 and pickle.loads(pickle.dumps(tokenizer))(texts) == expected


@settings(max_examples=30)
@given(st.lists(st.text("北京大学生在", min_size=1, max_size=90), min_size=1, max_size=2), st.booleans())
def test_given_words_equal_those_of_the_segmenter_that_made_them(encoder, texts, pre_split):
    lexicon = Lexicon.from_counts(COUNTS)
    running, absent = (
        WordAlignedTokenizer.from_encoder(encoder, segmenters=["x", "icu"], lexicons=lexicons)
        for lexicons in ({"x": lexicon}, {})
    )
    inputs = [list(text) if pre_split else text for text in texts]
    options = {"is_split_into_words": pre_split, "verbose": False}
    segmentations = {"x": [word for text in texts for word in lexicon(text)]}
    assert absent(*inputs, segmentations=segmentations, **options) == running(*inputs, **options)


def test_given_words_are_cut_with_a_long_texts_windows(word_aligned):
    tagger, text = charword.load(word_aligned), TEXT * 30
    threes = {"jieba": [text[start : start + 3] for start in range(0, len(text), 3)]}
    for pre_split in (False, True):
        windows = list(tagger.preprocess([list(text) if pre_split else text], pre_split, [threes]))
        assert len(windows) > 4
        for encoded in windows:
            ids, offset = encoded.inputs["segmenter_word_ids"][1:-1, 0], encoded.window.offset
            assert ids.tolist() == [2 + (offset + token) // 3 - offset // 3 for token in range(len(ids))]
    assert len(tagger(text, segmentations=threes)) > 30
    with pytest.raises(ValueError, match="do not spell"):
        tagger(TEXT, segmentations={"jieba": ["上海", "工作"]})
    with pytest.raises(ValueError, match="but the segmenters are"):
        tagger(TEXT, segmentations={"Jieba": [TEXT]})
    with pytest.raises(ValueError, match="as many"):
        tagger([text, text], segmentations=[threes])


def test_a_model_on_words_from_elsewhere_is_pushed_once_they_are_distilled(
    word_aligned_options, files, tmp_path, command
):
    texts = ["".join(tokens) for tokens, _ in toy.chinese(400) + toy.chinese(40, seed=1)]
    records = [{"mine": list(segmenter_registry.get_segmenter("icu")(text))} for text in reversed(texts)]
    (given_words := tmp_path / "words.json").write_text(json.dumps(records))
    model = tmp_path / "model"
    charword.train_word_aligned(**word_aligned_options, segmentations=given_words, output=model, num_train_epochs=6)
    f1 = charword.evaluate(model, files / "zh.dev", segmentations=given_words)["f1"]
    assert f1 > 0.9
    assert command("tag", "--model", model, texts[0], "--segmentations", given_words)[0] == 0
    assert (
        "has no words for the text '你好'"
        in command("tag", "--model", model, "你好", "--segmentations", given_words)[2]
    )
    assert "Unknown segmenter 'mine'" in command("tag", "--model", model, texts[0])[2]

    status, _, error = command("push", model, "me/model")
    advice = [line.strip() for line in error.splitlines() if line.startswith("    ")]
    assert status == 2 and "would load nowhere else" in error
    advice[0] = advice[0].replace("'plain-text.txt')  # or with segmentations='words.json'", "segmentations=words)")
    exec("\n".join(advice), {"charword": charword, "words": given_words})
    assert charword.evaluate(model, files / "zh.dev")["f1"] == pytest.approx(f1, abs=0.05)
    assert not charword.load(model).tokenizer.sources.unportable


def test_words_are_located_in_a_long_text_that_their_segmenter_changed():
    assert locate_words("北京ＡＢ\u200b大学，" * 500, ["北京", "AB", "大学", ","] * 500)[-4:] == [
        3992,
        3994,
        3997,
        3999,
    ]
