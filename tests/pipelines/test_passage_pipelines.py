import itertools

import numpy as np
import pytest
import torch
import toy
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

import charword
from charword.pipelines import passages
from charword.pipelines.passages import encode_passages

TEXTS = st.text("北京大学在上海 ab1，", max_size=200)


@pytest.fixture(scope="module")
def tokenizer(encoder):
    return charword.WordAlignedTokenizer.from_encoder(encoder)


@settings(max_examples=60)
@given(st.lists(TEXTS, min_size=1, max_size=2), st.sampled_from([0, 0.25]))
def test_passages_fit_the_encoder_and_hold_every_token(tokenizer, texts, overlap):
    found = list(encode_passages(tokenizer, [tuple(texts)], overlap=overlap))
    assert [passage.is_last for passage in found] == [False] * (len(found) - 1) + [True]
    covered = {start for passage in found for start, _ in passage.spans.tolist()} - {-1}
    assert covered == {place for place, character in enumerate(texts[-1]) if character != " "}
    whole = tokenizer([tuple(texts) if texts[1:] else texts[0]], verbose=False)
    assert (len(found) == 1) == (len(whole["input_ids"][0]) <= 64)
    for passage in found:
        ids, word_ids = passage.inputs["input_ids"], passage.inputs["segmenter_word_ids"]
        assert len(ids) <= 64 and (ids == tokenizer.sep_token_id).sum() == len(texts)
        assert set(np.diff(word_ids, axis=0, prepend=0).flat) <= {0, 1}
    if len(found) == 1:
        assert {name: values.tolist() for name, values in found[0].inputs.items()} == {
            n: v[0] for n, v in whole.items()
        }


def test_classes_come_as_from_the_stock_pipeline(classifier):
    ours = charword.load(classifier)
    stock = transformers.TextClassificationPipeline(model=ours.model, tokenizer=ours.tokenizer)

    def rounded(result):
        return (
            [*map(rounded, result)]
            if isinstance(result, list)
            else {**result, "score": pytest.approx(result["score"], abs=1e-4)}
        )

    pair = {"text": "王芳在", "text_pair": "上海读书"}
    for inputs in ("王芳在上海", pair, ["我", "李明喜欢读书", ""], [pair, "我"]):
        for options in ({}, {"top_k": 1}, {"top_k": None}, {"function_to_apply": "none", "truncation": True}):
            assert ours(inputs, **options) == rounded(stock(inputs, **options))
    assert [result["label"] for result in ours(iter(["王芳在上海", "我在上海"]))] == ["someone", "nobody"]


def test_the_end_of_a_long_text_counts(classifier):
    classify = charword.load(classifier, task="text-classification")
    scores = [
        {each["label"]: each["score"] for each in classify("我今天工作。" * 15 + end, top_k=None)}["someone"]
        for end in ("我今天工作" * 4, "王芳和李明" * 4)
    ]
    assert scores[1] > scores[0]


def test_answers_are_found_anywhere_in_a_long_context(answerer):
    answer = charword.load(answerer)
    contexts = ["我今天工作。" * before + "黑龙江" + "我喜欢读书，" * (40 - before) for before in range(1, 41)]
    results = answer(question="我在?", context=contexts)
    assert [found["end"] for found in results] == [6 * before + 3 for before in range(1, 41)]
    # The tiny model is unsure at which character a name begins.
    assert all(
        "黑龙江" in {each["answer"] for each in best} for best in answer(question="我在?", context=contexts, top_k=3)
    )
    assert answer({"question": "我在?", "context": contexts[7]}) == pytest.approx(results[7], abs=1e-4)
    assert answer(question="我在?", context=" ")["answer"] == ""
    assert answer(question="我在?", context="我今天工作。" * 8, handle_impossible_answer=True)["answer"] == ""


def test_the_best_answers_are_those_of_a_brute_force_search(answerer):
    answer, context = charword.load(answerer, device="cpu"), "今天 在西安和上海"
    inputs = answer.tokenizer("我在?", context, return_tensors="pt")
    with torch.no_grad():
        output = answer.model(**inputs)
    tokens = [token for token, owner in enumerate(inputs.sequence_ids()) if owner == 1]
    starts, ends = (
        logits[0, [0, *tokens]].softmax(0)[1:].tolist() for logits in (output.start_logits, output.end_logits)
    )
    spans = [
        (
            starts[first] * ends[last],
            inputs.token_to_chars(tokens[first]).start,
            inputs.token_to_chars(tokens[last]).end,
        )
        for first, last in itertools.combinations_with_replacement(range(len(tokens)), 2)
        if last - first < 3
    ]
    assert answer(question="我在?", context=context, top_k=5, max_answer_len=3) == [
        {"score": pytest.approx(score, rel=1e-3), "start": start, "end": end, "answer": context[start:end]}
        for score, start, end in sorted(spans, reverse=True)[:5]
    ]


def test_losses_do_not_depend_on_padding(classifier, answerer):
    one = torch.tensor([1])
    for folder, labels in (
        (classifier, {"labels": one}),
        (answerer, {"start_positions": one + 3, "end_positions": one + 4}),
    ):
        pipeline = charword.load(folder, device="cpu")
        plain, padded = (
            pipeline.model(**pipeline.tokenizer("我在", "上海工作", **options, return_tensors="pt"), **labels).loss
            for options in ({}, {"padding": "max_length"})
        )
        torch.testing.assert_close(plain, padded)


def test_mistaken_inputs_are_refused(classifier, answerer, monkeypatch):
    classify, answer = charword.load(classifier), charword.load(answerer)
    with pytest.raises(TypeError, match="text_pair"):
        classify([["a", "b"]])
    with pytest.raises(TypeError, match="question"):
        answer(question="我在?")
    with pytest.raises(ValueError, match="2 questions for 1 contexts"):
        answer(question=["a", "b"], context=["c"])
    with pytest.raises(ValueError, match="a question may have"):
        answer(question="我" * 50, context="我" * 50)
    monkeypatch.setattr(passages, "MAX_CHARACTERS", 10)
    with pytest.raises(ValueError, match="over the limit"):
        classify(next(toy.questions(1, seed=2))["context"] * 5)


@pytest.mark.parametrize("options", [{}, {"max_length": 20, "padding": True}])
def test_truncation_gives_the_stock_pipelines_class(classifier, options):
    ours, text = charword.load(classifier, device="cpu"), "我今天工作。" * 15 + "王芳和李明" * 4
    stock = transformers.TextClassificationPipeline(model=ours.model, tokenizer=ours.tokenizer, device="cpu")
    truncating = type(ours)(ours.model, ours.tokenizer, device="cpu", truncation=True)
    for inputs in ([text], [{"text": text[:9], "text_pair": text}]):
        assert truncating(inputs, **options) == [pytest.approx(stock(inputs, truncation=True, **options)[0], abs=1e-4)]
        assert truncating(inputs, truncation=False) == ours(inputs) != truncating(inputs)


def test_given_words_are_cut_with_a_pairs_windows(tokenizer):
    first, second = "我在上海" * 2, "北京大学读书" * 40
    words = [*first, *(second[start : start + 3] for start in range(0, len(second), 3))]
    windows = list(encode_passages(tokenizer, [(first, second)], [dict.fromkeys(tokenizer.segmenters, words)]))
    assert len(windows) > 3
    for window in windows:
        begins = np.diff(window.inputs["segmenter_word_ids"][:, 0], prepend=0)
        assert begins[:10].all() and begins[window.tokens][1:].tolist() == (window.spans[1:, 0] % 3 == 0).tolist()


def test_a_huge_context_of_words_gets_windows_that_are_well_filled(encoder):
    tokenizer = charword.WordAlignedTokenizer.from_encoder(encoder, unit="word", segmenters=[])
    windows = list(encode_passages(tokenizer, [("who?", "Anna met Peter in Oslo " * 200)], overlap=0.25))
    assert all(32 < window.num_tokens <= 64 and window.row[0].content == "who?" for window in windows)
