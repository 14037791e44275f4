"""Runs the code blocks of pages in order, each page in a fresh copy of a folder that holds the files they name."""

import contextlib
import glob
import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from unittest.mock import patch

import gradio
import torch
from markdown_it import MarkdownIt
from onnx_runtime import CAN_RUN_ONNX
from servers import ask, running

import charword
import charword.inference.spacy_component  # An editable install may lack its entry point, which has its own test.
from charword.scripts.main import main

# These install, log in or run for hours. `test_docs.py` checks the recipes' names.
NOT_RUN = re.compile(r"pip install|python3 -m venv|hf auth|docker |python (recipes|benchmarks)/|recipes/full_size")
DOCUMENTED_URL = "http://localhost:8000"


class Servers(contextlib.ExitStack):
    """A page's last server stands in for `DOCUMENTED_URL`."""

    url = None

    def start(self, words):
        self.url = self.enter_context(running(lambda: main(words)))

    def named_in(self, code):
        assert self.url or DOCUMENTED_URL not in code, "The page starts no server."
        return code.replace(DOCUMENTED_URL, self.url or "")


def run_command(line, servers):
    line, _, source = re.sub(r"^(\.venv/bin/|accelerate launch -m )", "", line).partition(" < ")
    program, *words = shlex.split(servers.named_in(line), comments=True)
    if program == "curl":
        url, flag, body = words
        assert flag == "--json" and ask(url, body.encode())[0] == 200, line
        return
    assert program == "charword", line
    words = [name for word in words for name in (glob.glob(word) if "*" in word else [word])]  # noqa: PTH207
    if words[0] == "serve":
        servers.start([*words, "--host", "127.0.0.1", "--port", "0"])
        return
    if "--output" in words:
        shutil.rmtree(words[words.index("--output") + 1], ignore_errors=True)
    with Path(source or os.devnull).open() as stdin, patch("sys.stdin", stdin):
        assert main(words) == 0, line


def briefly(train):
    return lambda **options: train(**{**options, "max_steps": 1, "bf16": False, "disable_tqdm": True})


def run_page(page, servers):
    names = {}
    for block in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if "onnx" in block.content and not CAN_RUN_ONNX:
            continue
        if block.info == "python":
            for output in re.findall(r'output="(.*?)"', block.content):
                shutil.rmtree(output, ignore_errors=True)
            exec(compile(servers.named_in(block.content), page.name, "exec"), names)
        elif block.info == "bash":
            for line in re.split(r"\n|&& ", block.content.replace("\\\n", "")):
                if line.strip() and not NOT_RUN.search(line) and ".venv/bin/pytest" not in line:
                    run_command(line.strip(), servers)


torch.set_num_threads(1)
folder, *pages = map(Path, sys.argv[1:])
with contextlib.ExitStack() as patches:
    patches.enter_context(patch.object(gradio.Blocks, "launch"))
    patches.enter_context(
        patch("charword.scripts.serve.exit_on_sigterm", contextlib.nullcontext)
    )  # It runs in a thread.
    for function in (charword.train_lm, charword.train_tagger, charword.train_word_aligned, charword.distil):
        patches.enter_context(patch(f"{function.__module__}.{function.__name__}", briefly(function)))
    for page in pages:
        os.chdir(shutil.copytree(folder, folder.with_name(page.stem)))
        with Servers() as servers:
            run_page(page, servers)
