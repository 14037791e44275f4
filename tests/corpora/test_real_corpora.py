"""The counts are those published with each corpus, or measured by other tools."""

import pytest

from charword import WordAlignedTokenizer, inspect_corpus
from charword.corpora.segmentation_files import SegmentationFiles
from charword.training.strokes import read_strokes
from charword.training.word_vectors import read_word_vectors


@pytest.mark.parametrize(
    ("file", "sentences", "tokens", "entities"),
    [
        ("conll2003_en/eng.train.gz", 14041, 203621, {"LOC": 7140, "MISC": 3438, "ORG": 6321, "PER": 6600}),
        ("conll2003_en/eng.testa.gz", 3250, 51362, {"LOC": 1837, "MISC": 922, "ORG": 1341, "PER": 1842}),
        ("conll2003_en/eng.testb.gz", 3453, 46435, {"LOC": 1668, "MISC": 702, "ORG": 1661, "PER": 1617}),
        ("conll2003_de/train.txt.gz", 12153, 206931, {"LOC": 4363, "MISC": 2288, "ORG": 2427, "PER": 2773}),
        ("conll2003_de/dev.txt.gz", 2867, 51444, {"LOC": 1181, "MISC": 1010, "ORG": 1241, "PER": 1401}),
        ("conll2003_de/test.txt.gz", 3005, 51943, {"LOC": 1035, "MISC": 670, "ORG": 773, "PER": 1195}),
        ("msra_ner/msra_train_bio.gz", 45000, 2171573, {"LOC": 36860, "ORG": 20584, "PER": 17615}),
        ("msra_ner/msra_test_bio.gz", 3442, 172601, {"LOC": 2886, "ORG": 1331, "PER": 1973}),
        ("msra_ner/testright1.txt.gz", 4365, 172601, {"ns": 2877, "nt": 1331, "nr": 1973}),
        ("weibo_ner/weiboNER_2nd_conll.train.gz", 1350, 73778, 1895),
        ("weibo_ner/weiboNER_2nd_conll.dev", 270, 14509, 389),
        ("weibo_ner/weiboNER_2nd_conll.test", 270, 14842, 418),
        ("resume_ner/train.char.bmes.gz", 3821, 124099, 13440),
        ("resume_ner/dev.char.bmes", 463, 13890, 1497),
        ("resume_ner/test.char.bmes", 477, 15100, 1630),
        ("cluener2020/train.json.gz", 10748, 401764, 23972),
        ("cluener2020/dev.json.gz", 1343, 50260, 3072),
        ("ud_english_ewt/en_ewt-ud-train.conllu.gz", 12544, 204577, {}),
        ("ud_english_ewt/en_ewt-ud-dev.conllu.gz", 2001, 25147, {}),
        ("ud_english_ewt/en_ewt-ud-test.conllu.gz", 2077, 25094, {}),
        ("ewt_nested/train.conll.gz", 12543, 204609, 9437 + 1271 - 1),  # One entity stands in both layers.
        ("ewt_nested/dev.conll.gz", 2002, 25150, 1393 + 161),
        ("ewt_nested/test.conll.gz", 2077, 25097, 1541 + 173),
        ("tweebank_ner/train.bio.gz", 1639, 24753, 979),
        ("tweebank_ner/dev.bio.gz", 710, 11759, 425),
        ("tweebank_ner/test.bio.gz", 1201, 19095, 750),
        ("wikineural_en/val.conllu.gz", 11590, 267839, 19621),
        ("wikineural_en/test.conllu.gz", 11597, 267155, 19675),
        ("uner_chinese_gsd/simplified-train.iob2.gz", 3997, 98616, 6118),
        ("uner_chinese_gsd/traditional-dev.iob2.gz", 500, 12663, 810),
    ],
)
def test_public_corpora_read_with_no_flags(real_data, file, sentences, tokens, entities):
    summary = inspect_corpus(real_data / file)
    counts = summary["entities"] if isinstance(entities, dict) else sum(summary["entities"].values())
    assert (summary["sentences"], summary["tokens"], counts) == (sentences, tokens, entities)
    assert ("token_form" in summary) == file.startswith("weibo")


@pytest.mark.parametrize(
    ("split", "articles", "tokens", "entities"),
    [("train", 861, 542784, 37869 + 2546), ("dev", 107, 68504, 4726 + 305), ("test", 107, 64697, 4424 + 249)],
)
def test_an_archive_of_articles_with_ragged_layers(real_data, split, articles, tokens, entities):
    summary = inspect_corpus(real_data / "worldwide_newswire/articles.tar.gz", split=split)
    repeated = sum("marked twice" in problem["detail"] for problem in summary["problems"])
    assert (int(summary["files"]), summary["tokens"]) == (articles, tokens)
    assert sum(summary["entities"].values()) + repeated == entities


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("chnsenticorp/train.tsv.gz", {"examples": 9600, "labels": {"0": 4801, "1": 4799}}),
        ("chnsenticorp/dev.tsv.gz", {"examples": 1200, "labels": {"0": 607, "1": 593}}),
        ("chnsenticorp/test.tsv.gz", {"examples": 1200, "labels": {"0": 592, "1": 608}}),
        ("lcqmc/dev.txt.gz", {"examples": 8802, "labels": {"0": 4400, "1": 4402}, "pair_column": "2"}),
        ("lcqmc/test.txt.gz", {"examples": 12500, "labels": {"0": 6250, "1": 6250}, "pair_column": "2"}),
        ("drcd/DRCD_dev.json.gz", {"examples": 3524, "answers_moved": 0, "answers_dropped": 0}),
        ("drcd/DRCD_test.json.gz", {"examples": 3493, "answers_moved": 0, "answers_dropped": 0}),
    ],
)
def test_classes_and_questions_read_with_no_flags(real_data, file, expected):
    summary = inspect_corpus(real_data / file)
    assert {name: summary[name] for name in expected} == expected


def test_msras_segmentations_find_their_sentences(real_data, encoder, monkeypatch):
    monkeypatch.setattr(
        "huggingface_hub.constants.HF_HUB_OFFLINE", True
    )  # One source is named as LTP, which downloads.
    files = SegmentationFiles(real_data / "msra_segmented/test_first_822.json.gz")
    texts = ["".join(record["ltp"]) for record in files.records]
    assert len(texts) == 822 and [files.find([list(text)]) for text in texts] == files.records
    tokenizer = WordAlignedTokenizer.from_encoder(encoder, segmenters=files.names)
    word_ids = tokenizer(texts, segmentations=files.records, verbose=False)["segmenter_word_ids"]
    counts = [[len(words) + 2 for words in record.values()] for record in files.records]
    assert (
        sum(ids[-1] != count for ids, count in zip(word_ids, counts, strict=True)) <= 3
    )  # Three differ in their text.


@pytest.mark.parametrize("file", ["codepoint-character-sequence.txt.gz", "sequence-characters.txt.gz"])
def test_conways_tables(real_data, file):
    table = read_strokes(real_data / "strokes_conway" / file)
    assert (len(table), table["人"], set("".join(table.values()))) == (28165, "㇒㇔", set("㇐㇑㇒㇔㇠"))


def test_glove(real_data):
    assert read_word_vectors(real_data / "glove_50d_subset/glove.6B.50d-relativized.txt.gz")[1].shape == (8453, 50)
