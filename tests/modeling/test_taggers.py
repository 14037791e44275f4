import pytest
import recipe
import torch
import toy
from seqeval.metrics import f1_score

import charword
from charword.inference.loading import load_pretrained


@pytest.mark.parametrize("length", [0, 40])
@torch.no_grad()
def test_a_sentence_gives_the_same_alone_and_in_a_batch(any_tagger, length):
    folder, sentences, delimiter = any_tagger
    model, tokenizer = load_pretrained(folder)
    texts = [delimiter.join(tokens) for tokens, _ in sentences[:4]] + [delimiter.join("a" * length)]
    together = model(**tokenizer(texts, padding=True, return_tensors="pt"), output_probabilities=True)
    for row, text in enumerate(texts[:4]):
        alone = model(**tokenizer(text, return_tensors="pt"), output_probabilities=True)
        width = alone.logits.shape[1]
        torch.testing.assert_close(together.logits[row, :width], alone.logits[0], atol=1e-4, rtol=1e-5)
        torch.testing.assert_close(together.probabilities[row, :width], alone.probabilities[0], atol=1e-5, rtol=0)


def test_logits_do_not_depend_on_labels(any_tagger):
    folder, sentences, _ = any_tagger
    model, tokenizer = load_pretrained(folder)
    inputs = {
        name: torch.tensor([row])
        for name, row in recipe.encode(tokenizer, *sentences[0], model.config.label2id).items()
    }
    labelled = model(**inputs)
    assert torch.equal(labelled.logits, model(**{**inputs, "labels": None}).logits)
    assert model(**{**inputs, "labels": torch.full_like(inputs["labels"], -100)}).loss == 0
    assert model(**inputs, return_dict=False)[0] == labelled.loss > 0


@pytest.mark.parametrize("use_crf", [False, True])
@pytest.mark.parametrize("kind", ["word pieces", "Chinese words", "character LM"])
def test_the_standard_recipe_agrees_with_the_pipeline(kind, use_crf, encoder, lm, tmp_path):
    """Only a word's first token is labelled, and yet raw text, which shows no words, is tagged whole."""
    torch.manual_seed(0)
    delimiter = "" if kind == "Chinese words" else " "
    corpus = toy.english(440) if delimiter else list(toy.sentences(toy.CHINESE, lambda word: [word], 440, seed=0))
    labels = ["O", *(f"{prefix}-{name}" for name in ("PER", "LOC", "ORG") for prefix in "BI")]
    options = {"id2label": dict(enumerate(labels)), "use_crf": use_crf}
    if kind == "character LM":
        tokenizer = charword.CharLMTokenizer.from_pretrained(lm)
        options.update(
            label2id={label: index for index, label in enumerate(labels)}, tagger_hidden_size=32, tagger_input_size=32
        )
        model = charword.CharLMForTokenClassification.from_pretrained(lm, feature_dropout=0, input_dropout=0, **options)
    else:
        tokenizer = charword.WordAlignedTokenizer.from_encoder(encoder, unit="word" if delimiter else "character")
        model = charword.BertWordAlignedForTokenClassification.from_encoder(encoder, **options)
    train, test = corpus[:400], corpus[400:]
    predicted = recipe.predict(
        recipe.fine_tune(model, tokenizer, train, tmp_path, num_train_epochs=14, learning_rate=1e-2), test
    )

    tagger = charword.load(model, tokenizer)
    gold, served = [tags for _, tags in test], list(tagger.tag_words(tokens for tokens, _ in test))
    assert f1_score(gold, served) == f1_score(gold, predicted) > 0.95
    raw = tagger([delimiter.join(tokens) for tokens, _ in test])
    pre_split = tagger([tokens for tokens, _ in test], is_split_into_words=True, delimiter=delimiter)
    assert sum(toy.found(first) == toy.found(second) for first, second in zip(raw, pre_split, strict=True)) >= 36
