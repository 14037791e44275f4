"""The counts are those published with each corpus, or measured by other tools."""

import pytest

from charword import inspect_corpus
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
    ],
)
def test_public_corpora_read_with_no_flags(real_data, file, sentences, tokens, entities):
    summary = inspect_corpus(real_data / file)
    counts = summary["entities"] if isinstance(entities, dict) else sum(summary["entities"].values())
    assert (summary["sentences"], summary["tokens"], counts) == (sentences, tokens, entities)
    assert ("token_form" in summary) == file.startswith("weibo")


@pytest.mark.parametrize("file", ["codepoint-character-sequence.txt.gz", "sequence-characters.txt.gz"])
def test_conways_tables(real_data, file):
    table = read_strokes(real_data / "strokes_conway" / file)
    assert (len(table), table["人"], set("".join(table.values()))) == (28165, "㇒㇔", set("㇐㇑㇒㇔㇠"))


def test_glove(real_data):
    assert read_word_vectors(real_data / "glove_50d_subset/glove.6B.50d-relativized.txt.gz")[1].shape == (8453, 50)
