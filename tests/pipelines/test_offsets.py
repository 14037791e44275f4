"""Raw text gives whole words, whatever kind of vocabulary the encoder has."""

import encoders
import pytest
import toy
from awkward_text import AWKWARD_TEXTS, assert_indexes
from hypothesis import given, settings

import charword


@pytest.fixture(scope="module", params=[encoders.word_piece, encoders.byte_level, encoders.sentence_piece])
def tagger(request, files, word_aligned_options, tmp_path_factory):
    """It is barely trained. No test here needs it to be right, since SentencePiece's vocabulary differs by chance."""
    folder = tmp_path_factory.mktemp("offsets")
    options = {"base": request.param(folder / "encoder"), "train": files / "en.dev", "dev": files / "en.dev"}
    charword.train_word_aligned(**word_aligned_options | options, output=folder / "tagger", max_steps=1)
    return charword.load(folder / "tagger")


def test_raw_text_gives_the_entities_that_its_words_give(tagger, tmp_path):
    """Each word is one unit, and each sentence fits one window."""
    sentences = [words[:5] for words, _ in toy.english(60) if "".join(words).isalpha()]
    expected = list(map(toy.found, tagger(sentences, is_split_into_words=True)))
    assert any(expected) and list(map(toy.found, tagger(list(map(" ".join, sentences))))) == expected
    corpus = toy.write_columns(tmp_path / "corpus", zip(sentences, tagger.tag_words(sentences), strict=True))
    scores = charword.evaluate(tagger, corpus)
    assert (scores["f1"], scores["raw_f1"]) == (1, 1)


@pytest.mark.parametrize(
    "words",
    [["Zoë", "met", "José"], ["Zoe\u0308", "met", "Jose\u0301", "E\u0301mile"], ["𠮷", "ﬁn", "İz", "Oslo", "!"]],
)
@pytest.mark.parametrize("space", [" ", "  ", "\u00a0", " \u200b", "\n"])
def test_each_unit_is_a_whole_word(tagger, words, space):
    units = tagger(space + space.join(words), aggregation_strategy="none", ignore_labels=[])
    assert [unit["word"] for unit in units] == words


@given(AWKWARD_TEXTS)
@settings(max_examples=40)
def test_offsets_index_the_original_text(tagger, text):
    assert_indexes(text, tagger(text))
    assert_indexes(text, tagger(text, aggregation_strategy="none", ignore_labels=[]))
