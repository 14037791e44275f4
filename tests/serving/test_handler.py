"""Inference Endpoints install requirements.txt, import handler.py, and pass the body of each request to it."""

import json
import os
import subprocess
import sys
import venv

import pytest
import torch
import toy

import charword

ENDPOINT = """import importlib.util, json, sys
sys.modules["charword"] = None
for folder, requests in json.load(sys.stdin):
    spec = importlib.util.spec_from_file_location("handler", f"{folder}/handler.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    handler = module.EndpointHandler(folder)
    print(json.dumps([handler(request) for request in requests]))"""


def python_with(requirements, folder):
    """A new environment takes a minute and the network, so it is built only on request."""
    if not os.environ.get("CHARWORD_TEST_INSTALLS"):
        return sys.executable
    venv.create(folder, with_pip=True)
    same_torch = f"torch=={torch.__version__.partition('+')[0]}"  # Another would be gigabytes more to download.
    subprocess.run([folder / "bin/pip", "install", "-q", "--no-compile", "-r", requirements, same_torch], check=True)
    return folder / "bin/python"


def test_the_handler_serves_every_task(hub, word_aligned_crf, char_tagger, classifier, answerer, lm, tmp_path):
    question = {name: next(toy.questions(1, seed=5))[name] for name in ("question", "context")}
    requests = {
        word_aligned_crf: [{"inputs": "王芳在杭州"}, {"inputs": ["我", "王芳"], "parameters": None}],
        char_tagger: [{"inputs": "Anna left", "parameters": {"aggregation_strategy": "none"}}],
        classifier: [{"inputs": "我今天读书", "parameters": {"top_k": 2}}],
        answerer: [{"inputs": question}],
        lm: [{"inputs": "Anna"}],
    }
    environment = hub.environment(tmp_path / "home")
    push = "import charword, os, sys\nfor each in sys.argv[1:]: charword.push(each, 'me/' + os.path.basename(each))"
    subprocess.run([sys.executable, "-c", push, *requests], env=environment, check=True)
    jobs = [(str(hub.download(f"me/{model.name}", tmp_path / model.name)), each) for model, each in requests.items()]
    assert (tmp_path / "crf/requirements.txt").read_text().split()[1:] == ["transformers>=5.20", "rjieba", "icu4py"]

    python = python_with(tmp_path / "crf/requirements.txt", tmp_path / "environment")
    output = subprocess.check_output([python, "-c", ENDPOINT], input=json.dumps(jobs), text=True, env=environment)
    *answers, [[embedded]] = map(json.loads, output.splitlines())
    for (model, asked), answered in zip(requests.items(), answers, strict=False):
        expected = [charword.load(model)(each["inputs"], **each.get("parameters") or {}) for each in asked]
        assert toy.rounded(answered) == toy.rounded(expected)
    assert embedded["vector"] == pytest.approx(charword.load(lm)("Anna")[0]["vector"].tolist(), abs=1e-5)
