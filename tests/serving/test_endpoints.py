"""Inference Endpoints run the Dockerfile's command on a pushed repository. Here its steps run without Docker."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
import venv
from pathlib import Path

import pytest
import torch
import toy
from huggingface_hub import InferenceClient
from other_process import python
from servers import ask, connect

import charword

ROOT = Path(__file__).parents[2]
STEPS = dict(line.split(" ", 1) for line in (ROOT / "Dockerfile").read_text().splitlines())


def installed_command(folder):
    """A new environment takes minutes and the network, so it is built only on request."""
    if not os.environ.get("CHARWORD_TEST_INSTALLS"):
        return [sys.executable, "-m", "charword"]
    context = shutil.copytree(ROOT, folder / "charword", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    step = STEPS["RUN"].replace("${EXTRAS}", STEPS["ARG"].removeprefix("EXTRAS=")).replace("/charword", str(context))
    _mount, pip, *arguments = shlex.split(step)
    venv.create(folder / "venv", with_pip=True)
    same_torch = f"torch=={torch.__version__.partition('+')[0]}"  # Another would be gigabytes more to download.
    subprocess.run([folder / "venv/bin" / pip, *arguments, "-q", "--no-compile", same_torch], check=True)
    return [folder / "venv/bin/python", "-I", folder / "venv/bin/charword"]


def wait_until_closed(url):
    with pytest.raises(ConnectionError):
        for _ in range(3000):
            (probe := connect(url)).connect()
            probe.close()
            time.sleep(0.1)


def test_the_containers_command_serves_a_pushed_model_until_sigterm(hub, word_aligned, tmp_path):
    python(hub, tmp_path / "home", "-m", "charword", "push", word_aligned, "me/tagger")
    here = {"/repository": hub.download("me/tagger", tmp_path / "repository"), "0.0.0.0": "127.0.0.1", "8000": "0"}
    _, *arguments = (here.get(word, word) for word in json.loads(STEPS["CMD"]))
    environment = hub.environment(tmp_path / "container") | {"CHARWORD_TOKEN": "secret", "HF_HUB_OFFLINE": "1"}
    command, text = [*installed_command(tmp_path), *arguments], "王芳在北京大学读书"
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            url = re.search(r"http://[\d.:]+", line := server.stdout.readline())
            assert url, line + server.stdout.read()
            client = InferenceClient(url[0], token="hf_gateway", headers={"X-API-Key": "secret"})
            expected = toy.found(charword.load(word_aligned)(text))
            assert ask(url[0], path="/health")[0] == 200
            assert toy.found(client.token_classification(text)) == expected != []

            # The server asks for this request's body, and gets it only once it has stopped listening.
            in_flight, body = connect(url[0]), json.dumps({"inputs": text}).encode()
            headers = {"X-API-Key": "secret", "Content-Length": len(body), "Expect": "100-continue"}
            in_flight.request("POST", "/?text=Anna", headers=headers)
            assert b" 100 " in in_flight.sock.recv(100)
            server.terminate()
            wait_until_closed(url[0])
            in_flight.send(body)
            assert toy.found(json.load(in_flight.getresponse())) == expected
            assert server.wait(300) == 0 and server.stdout.read() == ""
        finally:
            server.kill()
