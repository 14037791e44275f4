"""transformers' own taggers run as charword's do, with the stock model as the oracle."""

import pytest
import torch
import toy
import transformers
from encoders import SIZES, byte_level

import charword
from charword.configuration.tag_schemes import spans_from_tags

BIO = ["B-LOC", "O", "I-PER", "B-PER", "I-LOC"]
SCHEMES = {"BIO": BIO, "BILOU": ["O", "B-PER", "I-PER", "L-PER", "U-PER"], "bare": ["O", "PER", "LOC"]}


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    return transformers.AutoTokenizer.from_pretrained(byte_level(tmp_path_factory.mktemp("bpe")), add_prefix_space=True)


def stock_tagger(folder, tokenizer, model_type="roberta", labels=BIO):
    torch.manual_seed(0)
    sizes = {
        **SIZES,
        "vocab_size": len(tokenizer),
        "max_position_embeddings": 66,
        "pad_token_id": tokenizer.pad_token_id,
    }
    config = transformers.AutoConfig.for_model(model_type, **sizes, id2label=dict(enumerate(labels)))
    model = transformers.AutoModelForTokenClassification.from_config(config).eval()
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    return model


@pytest.mark.parametrize(
    ("model_type", "scheme"), [("roberta", "BIO"), ("modernbert", "BILOU"), ("distilbert", "bare"), ("electra", "BIO")]
)
def test_each_word_gets_the_stock_models_tag_of_its_first_piece(model_type, scheme, tokenizer, tmp_path):
    stock = stock_tagger(tmp_path / "stock", tokenizer, model_type, SCHEMES[scheme])
    tagger, words = (
        charword.load(tmp_path / "stock"),
        ["Johansson", "met", "Peter", "Smithson", "in", "Zürich", "today"],
    )
    inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
    best = stock(**inputs).logits[0].argmax(1)
    tags = [SCHEMES[scheme][best[inputs.word_to_tokens(word).start]] for word in range(len(words))]
    expected = spans_from_tags(f"I-{tag}" if scheme == "bare" and tag != "O" else tag for tag in tags)
    assert expected and [(each["word"], each["entity_group"]) for each in tagger(" ".join(words))] == [
        (" ".join(words[start:end]), label) for start, end, label in expected
    ]
    assert all(tag[0] in "BIO" for tag in next(tagger.tag_words([words])))
    assert tagger(text := " ".join(words * 50))[-1]["end"] > len(text) - 100

    tagger.save_pretrained(tmp_path / "ours")
    assert charword.load(tmp_path / "ours")(text) == tagger(text)


def test_fine_tuning_keeps_the_head(tokenizer, files, tmp_path):
    stock = stock_tagger(tmp_path / "stock", tokenizer)
    corpus = toy.write_records(tmp_path / "more", toy.nested(20))  # It brings a new type.
    tuned = charword.train_tagger(
        base=tmp_path / "stock", train=corpus, output=tmp_path / "tuned", max_steps=1, warmup_steps=1, use_cpu=True
    ).model
    rows = tuned.head.classifier.weight.unflatten(0, (2, -1))  # The CRF has a second state for an entity's last word.
    assert "B-ORG" in tuned.config.labels
    for label, row in zip(BIO, stock.classifier.weight, strict=True):
        torch.testing.assert_close(rows[:, tuned.config.label2id[label]], row.expand(2, -1))


def test_the_commands_take_one(tokenizer, files, command, tmp_path):
    stock_tagger(tmp_path / "stock", tokenizer)
    assert command("tag", "--model", tmp_path / "stock", "--precision", "int8", "Anna left")[0] == 0
    assert "F1 on raw text" in command("evaluate", "--model", tmp_path / "stock", "--data", files / "en.dev")[1]


def test_no_entity_begins_with_the_stop_of_a_list(tokenizer, tmp_path):
    stock_tagger(tmp_path, tokenizer, labels=["B-PER"])
    assert [entity["word"] for entity in charword.load(tmp_path)("5. Anna")] == ["5", "Anna"]
