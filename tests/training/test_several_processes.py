"""Two CPU processes under `accelerate launch`, against one with twice the batch."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import toy
from ports import free_port

import charword

STEPS = 12


def commands(files, encoder, lm, batch_size):
    shared = ["--per-device-train-batch-size", batch_size, "--max-steps", STEPS, "--bf16", "false"]
    shared += ["--learning-rate", "5e-3", "--save-steps", STEPS // 2, "--use-cpu", "--keep-checkpoints"]
    data = {
        language: ["--train", files / f"{language}.train", "--dev", files / f"{language}.dev"]
        for language in ("en", "zh")
    }
    own = {
        "lm": ["--train", files / "en.txt", "--hidden-size", 32],
        "tagger": ["--lm", lm, *data["en"], "--hidden-size", 16, "--logging-steps", STEPS],
        "word-aligned": ["--base", encoder, *data["zh"], "--logging-steps", STEPS],
    }
    return {name: list(map(str, ["train", name, *flags, *shared, "--output", name])) for name, flags in own.items()}


@pytest.fixture(scope="module")
def shared_run(files, encoder, lm, char_tagger, tmp_path_factory):
    folder = tmp_path_factory.mktemp("two")
    (folder / "text").write_text(
        "\n".join(f"{' '.join(words)} {row}" for row, (words, _) in enumerate(toy.english(61)))
    )
    charword.tag_file(char_tagger, folder / "text", folder / "expected.jsonl")
    (folder / "tagged.jsonl").write_bytes((folder / "expected.jsonl").read_bytes()[:1000])  # As a crash leaves it
    (folder / ".expected.jsonl.origin").rename(folder / ".tagged.jsonl.origin")
    jobs = commands(files, encoder, lm, 8)
    jobs["tag"] = ["tag", "--model", str(char_tagger), "--input", "text", "--output", "tagged.jsonl"]
    port = free_port()
    launch = ["accelerate.commands.launch", "--multi_gpu", "--num_processes", "2", "--main_process_port", str(port)]
    program = Path(__file__).parents[1] / "support/two_processes.py"
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, "-m", *launch, program, json.dumps(jobs)], cwd=folder, env=environment, check=True)
    return folder, [json.loads((folder / f"seen-{rank}.json").read_text()) for rank in (0, 1)]


def loss(folder):
    state = json.loads((folder / f"checkpoint-{STEPS}/trainer_state.json").read_text())
    return next(entry["loss"] for entry in state["log_history"] if "loss" in entry)


@pytest.mark.parametrize("name", ["lm", "tagger", "word-aligned"])
def test_two_processes_reach_the_loss_of_one(name, shared_run, files, encoder, lm, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command(*commands(files, encoder, lm, 16)[name])[0] == 0
    folders = [shared_run[0] / name, tmp_path / name]
    if name == "lm":
        two, one = (charword.evaluate(folder, files / "en.txt")["bits_per_character"] for folder in folders)
    else:
        two, one = map(loss, folders)
        assert charword.load(folders[0]).task == "token-classification"
    assert two == pytest.approx(one, rel=0.05)  # Dropout draws differ.


@pytest.mark.parametrize(("name", "corpus"), [("tagger", "en"), ("word-aligned", "zh")])
def test_the_processes_train_on_disjoint_examples(name, corpus, shared_run, files):
    folder, seen = shared_run
    tokenizer, sentences = charword.load(folder / name).tokenizer, charword.read_corpus(files / f"{corpus}.train")
    available = Counter(map(tuple, tokenizer(sentences["tokens"][:], is_split_into_words=True)["input_ids"]))
    first, second = (Counter(map(tuple, each[f"{name} collate"][: 8 * STEPS])) for each in seen)
    assert first.total() == second.total() == 8 * STEPS and first + second <= available


def test_the_processes_read_disjoint_text(shared_run):
    first, second = (set(map(tuple, each["lm forward"])) for each in shared_run[1])
    assert len(first) == len(second) == 2 * 8 * STEPS and not first & second


def test_a_corpus_is_shared_out_and_keeps_its_order(shared_run):
    folder, seen = shared_run
    tagged, expected = (
        [json.loads(row) for row in (folder / f"{name}.jsonl").open()] for name in ("tagged", "expected")
    )
    assert [(row["text"], toy.found(row["entities"])) for row in tagged] == [
        (row["text"], toy.found(row["entities"])) for row in expected
    ]
    first, second = (set(each["tag layout"]) for each in seen)
    assert min(len(first), len(second)) > 20 and not first & second
