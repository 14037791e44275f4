"""The Hub's own client is the oracle for the format, and a direct call of the pipeline for each answer."""

import json
import logging
import random
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from urllib.request import urlopen

import numpy as np
import pytest
import toy
import transformers
from encoders import word_piece
from huggingface_hub import InferenceClient
from huggingface_hub.errors import HfHubHTTPError
from servers import ask, connect, running

import charword
from charword.serving import request_queue

MIXED = "Anna Lund flew to Oslo. 张伟在北京大学读书。"


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("CHARWORD_TOKEN", raising=False)


def served(model=None, **options):
    return running(partial(charword.serve, model, port=0, **options))


def client(url, token="unused", **options):
    return InferenceClient(url, token=token, **options)


def close_to(result):
    """Sums in a batch run in another order, so scores differ in their last digits."""
    if isinstance(result, dict):
        return {name: close_to(value) for name, value in result.items()}
    if isinstance(result, list):
        return list(map(close_to, result))
    return pytest.approx(result, abs=1e-4) if isinstance(result, float) else result


def plain(elements):
    return [{name: value for name, value in each.items() if value is not None} for each in elements]


@pytest.fixture(scope="module")
def bundled():
    return charword.load()


@pytest.fixture(scope="module")
def url(bundled):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("CHARWORD_TOKEN", raising=False)
        with served(bundled) as address:
            yield address


class Watched:
    """The bundled taggers, which note each batch, hold one that begins with "Wait", and fail on "Crash"."""

    task = "token-classification"

    def __init__(self, tagger):
        self.tagger, self.batches, self.is_held, self.released = tagger, [], threading.Event(), threading.Event()

    def __call__(self, texts, **options):
        self.batches.append(texts)
        if texts[0].startswith("Wait"):
            self.is_held.set()
            assert self.released.wait(300)
        if crashing := [text for text in texts if text.startswith("Crash")]:
            raise RuntimeError(f"cannot read {crashing}")
        return self.tagger(texts, **options)


@pytest.fixture
def watched(bundled):
    tagger = Watched(bundled)
    with ThreadPoolExecutor(16) as threads, served(tagger) as address:
        yield tagger, address, lambda body: threads.submit(ask, address, body)
        tagger.released.set()


def test_the_hubs_client_tags_with_the_bundled_models(url, bundled):
    assert client(url, provider="hf-inference").health_check()
    found = client(url).token_classification(MIXED)
    assert [entity.word for entity in found] == ["Anna Lund", "Oslo", "张伟", "北京大学"]
    for options in ({"ignore_labels": ["PER"], "stride": 20}, {"aggregation_strategy": "none"}):
        assert plain(client(url).token_classification(MIXED, **options)) == close_to(bundled(MIXED, **options))


def test_an_answer_has_the_shape_of_its_inputs(url, bundled):
    words, split = ["Anna", "left", "Oslo"], {"is_split_into_words": True}
    for inputs, options in ([MIXED, ""], {}), ("", {}), ([], {}), (words, split), ([words, []], split):
        assert ask(url, {"inputs": inputs, "parameters": options}) == (200, close_to(bundled(inputs, **options)))
    assert ask(url, {"inputs": MIXED, "parameters": {"threshold": 1}, "options": {"use_cache": False}})[0] == 200


def test_a_stock_tagger_is_served_with_terms(tmp_path):
    transformers.AutoModelForTokenClassification.from_pretrained(
        word_piece(tmp_path / "encoder"), id2label=dict(enumerate(["O", "B-PER", "I-PER"]))
    ).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tmp_path / "encoder").save_pretrained(tmp_path)
    options = {"terms": {"left": "VERB"}, "threshold": 0.99}
    with served(tmp_path, **options) as url:
        assert toy.found(client(url).token_classification("anna left")) == [("VERB", 5, 9)]


def test_the_hubs_client_classifies(classifier):
    pipeline, pair = charword.load(classifier), {"text": "我今天", "text_pair": "读书"}
    with served(classifier) as url:
        assert plain(client(url).text_classification("我今天读书")) == close_to(pipeline("我今天读书", top_k=None))
        options = {"top_k": 1, "function_to_apply": "none"}
        assert plain(client(url).text_classification("我", **options)) == close_to(pipeline("我", **options))
        expected = [pipeline(each, top_k=None) for each in (pair, "我")]
        assert ask(url, {"inputs": [pair, "我"]}) == (200, close_to(expected))
        assert ask(url, {"inputs": [{"text_pair": "我"}]}) == (422, {"error": "inputs.0.text: Field required."})


def test_the_hubs_client_asks_questions(answerer):
    pipeline, record = charword.load(answerer), next(toy.questions(1, seed=5))
    question = {name: record[name] for name in ("question", "context")}
    with served(answerer) as url:
        assert client(url).question_answering(**question).answer == record["answers"]["text"][0]
        options = {"top_k": 2, "max_seq_len": 48, "doc_stride": 8, "align_to_words": True}
        assert plain(client(url).question_answering(**question, **options)) == close_to(pipeline(question, **options))
        assert ask(url, {"inputs": [question] * 2}) == (200, close_to(pipeline([question] * 2)))
        assert ask(url, {"inputs": {"question": "谁"}}) == (422, {"error": "inputs.context: Field required."})
        status, refusal = ask(url, {"inputs": {"question": "我" * 99, "context": "我" * 99}})
        assert status == 422 and "half of a window" in refusal["error"]


def test_the_hubs_client_gets_word_vectors():
    words = charword.load("en", task="feature-extraction")("Anna left")
    vectors = np.stack([word["vector"] for word in words])
    with served("en", task="feature-extraction") as url:
        assert np.allclose(client(url).feature_extraction("Anna left"), vectors, atol=1e-5)
        scaled = client(url).feature_extraction(["Anna left"], normalize=True, truncate=True)
        assert np.allclose(scaled, [vectors / np.linalg.norm(vectors, axis=1, keepdims=True)], atol=1e-5)
        _, located = ask(url, {"inputs": "Anna left", "parameters": {"return_offsets": True}})
        assert located == close_to([word | {"vector": word["vector"].tolist()} for word in words])
        assert ask(url, {"inputs": "a " * 5001})[0] == 413


def test_each_request_keeps_its_own_segmentations(word_aligned):
    pipeline, text = charword.load(word_aligned), "王芳在北京大学读书"
    given = [{"jieba": ["王", "芳在北", "京大", "学读书"]}, None, {"jieba": list(text)}, {"jieba": ["我"]}] * 3
    with served(word_aligned) as url, ThreadPoolExecutor(len(given)) as threads:
        answers = threads.map(lambda words: ask(url, {"inputs": text, "parameters": {"segmentations": words}}), given)
        for words, (status, answer) in zip(given, answers, strict=True):
            if words == {"jieba": ["我"]}:
                assert status == 422 and "do not spell" in answer["error"]
            else:
                assert answer == close_to(pipeline(text, segmentations=words))


BAD_REQUESTS = [
    (b"", 400, "Invalid JSON"),
    (b"Anna left", 400, "Invalid JSON"),
    (b'{"inputs": "\xff"}', 400, "Invalid JSON"),
    (b'{"inputs": "\\ud800"}', 400, "Invalid JSON"),
    (b"[" * 100_000, 400, "recursion"),
    (["Anna"], 422, "The request: Input should be an object"),
    ({"text": "Anna"}, 422, "inputs: Field required"),
    ({"inputs": None}, 422, "inputs: Input should be a valid string"),
    ({"inputs": ["Anna", 3]}, 422, "inputs.1: Input should be a valid string"),
    ({"inputs": [["Anna"]]}, 422, "`is_split_into_words`"),
    ({"inputs": "Anna", "parameters": {"is_split_into_words": True}}, 422, "`is_split_into_words`"),
    ({"inputs": "Anna", "parameters": {"top_k": 2}}, 422, "parameters.top_k: Extra"),
    ({"inputs": "Anna", "parameters": {"threshold": 2}}, 422, "parameters.threshold"),
    ({"inputs": "Anna", "parameters": {"stride": 500}}, 422, "half of a window"),
    ({"inputs": ["A", "B"], "parameters": {"segmentations": [{"x": ["A"]}]}}, 422, "as long as `inputs`"),
    ({"inputs": "Anna", "parameters": {"segmentations": {"x": ["Anna"]}}}, 422, "no segmenters"),
    ({"inputs": ["a"] * 10_001}, 413, "10,000 inputs"),
    ({"inputs": "a" * 1_000_001}, 413, "1,000,000 characters"),
    (b" " * 8_000_001, 413, "8,000,000 bytes"),
]


def test_bad_requests_among_good_ones_get_their_cause_and_fail_no_other(url, bundled):
    texts = [" ".join(words) for words, _ in toy.english(40, seed=4)]
    options = [{}, {"ignore_labels": ["PER"]}] * 20
    cases = [({"inputs": a, "parameters": b}, 200, bundled(a, **b)) for a, b in zip(texts, options, strict=True)]
    random.Random(0).shuffle(cases := cases + BAD_REQUESTS)
    with ThreadPoolExecutor(16) as threads:
        answers = list(threads.map(lambda case: ask(url, case[0]), cases))
    for (_, expected_status, expected), (status, answer) in zip(cases, answers, strict=True):
        assert status == expected_status, answer
        assert answer == close_to(expected) if status == 200 else expected in answer["error"]


def test_a_body_of_unstated_length_has_the_same_limit(url):
    assert ask(url, iter([b" " * 1_000_000] * 9))[0] == 413


def test_waiting_requests_share_a_batch_and_one_more_gets_503(watched, bundled, monkeypatch, caplog):
    monkeypatch.setattr(request_queue, "MAX_WAITING_REQUESTS", 6)
    monkeypatch.setattr(logging.getLogger("charword"), "propagate", True)
    tagger, url, send = watched
    held = send({"inputs": "Wait"})
    tagger.is_held.wait()
    texts = ["Crash Anna", "Crash Oslo", "Anna left", "in Oslo", "to Paris", "北京", "Anna in Paris"]
    sent = {send({"inputs": text}): text for text in texts}
    refused = next(as_completed(sent))
    assert refused.result()[0] == 503 and ask(url, path="/health")[0] == 200
    del sent[refused]
    tagger.released.set()
    for answer, text in sent.items():
        status, content = answer.result()
        assert status == 500 if "Crash" in text else content == close_to(bundled(text))
    assert held.result()[0] == 200 and sorted(tagger.batches[2]) == sorted(sent.values())
    assert "RuntimeError" in caplog.text and "Crash Anna" not in caplog.text and "Crash Oslo" not in caplog.text


def test_a_short_request_does_not_wait_for_a_long_one(watched):
    tagger, url, send = watched
    long = send({"inputs": "Wait" + " " * 40_000})
    tagger.is_held.wait()
    assert ask(url, {"inputs": "Anna left"})[0] == 200 and not long.done()


def test_no_work_is_done_for_a_client_that_has_left(watched, monkeypatch):
    monkeypatch.setattr(request_queue, "MAX_WAITING_REQUESTS", 1)
    monkeypatch.setattr(request_queue, "_PATIENCE_SECONDS", 0)
    tagger, url, send = watched
    send({"inputs": "Wait"})
    tagger.is_held.wait()
    connection = connect(url)
    connection.request("POST", "/", json.dumps({"inputs": "Gone"}))
    connection.sock.shutdown(socket.SHUT_WR)
    assert connection.sock.recv(1) == b""  # The server has seen it leave.
    connection.close()
    tagger.released.set()
    while ask(url, {"inputs": "Anna"})[0] == 503:
        time.sleep(0.01)
    assert tagger.batches[1:] == [["Wait"], ["Anna"]]


def test_a_token_is_needed_once_it_is_set(bundled, monkeypatch):
    monkeypatch.setenv("CHARWORD_TOKEN", "secret\n")
    with served(bundled) as url:
        assert client(url, "secret").token_classification(MIXED)
        assert client(url, "hf_gateway", headers={"X-API-Key": "secret"}).token_classification(MIXED)
        with pytest.raises(HfHubHTTPError, match="Send the server's token"):
            client(url, "secre").token_classification(MIXED)
        for headers in ({}, {"Authorization": "Basic secret"}, {"Authorization": "Bearer é"}):
            assert ask(url, {"inputs": "Anna"}, headers)[0] == 401
        assert ask(url, path="/health")[0] == 200
        assert ask(url, path="/openapi.json")[1]["paths"]["/"]["post"]["security"]


def test_without_a_token_only_this_machine_is_served(url, command):
    status, _, error = command("serve", "--host", "0.0.0.0", "--port", "-1")
    assert status == 2 and "CHARWORD_TOKEN" in error
    for host, expected in {"rebound.example": 403, "localhost:1": 200, "[::1]:1": 200}.items():
        assert ask(url, {"inputs": "Anna"}, {"Host": host})[0] == expected


def test_a_port_in_use_gives_one_line(url, command):
    for port in (url.rpartition(":")[2], 70_000):
        status, _, error = command("serve", "--port", port)
        assert status == 2 and "--port" in error and error.count("\n") == 1


def test_the_openapi_page_describes_the_request_and_needs_no_other_host(url):
    _, document = ask(url, path="/openapi.json")
    references = json.dumps(document).split('"#/components/schemas/')[1:]
    assert {each.partition('"')[0] for each in references} == document["components"]["schemas"].keys()
    assert "threshold" in document["components"]["schemas"]["TaggingParameters"]["properties"]
    assert ask(url, document["paths"]["/"]["post"]["requestBody"]["content"]["application/json"]["example"])[1]
    with urlopen(f"{url}/docs") as page:
        assert b"swagger" in (html := page.read()) and b"https://" not in html
