"""No crash, second run or changed corpus loses work, in any of the three training commands."""

import gc
import itertools
import json
import logging
import os
import random
import shutil
import warnings
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.torch
import torch
from filelock import FileLock

import charword
from charword.scripts.process_settings import FEW_KERNELS
from charword.training import progress


@pytest.fixture(params=["word_aligned", "lm", "tagger"])
def train(request):
    options = {**request.getfixturevalue(f"{request.param}_options"), "max_steps": 20, "save_steps": 10}
    options["keep_checkpoints"] = True
    return lambda output, **changes: getattr(charword, f"train_{request.param}")(
        **{**options, **changes}, output=output
    )


def weights(folder):
    return safetensors.torch.load_file(folder / "model.safetensors")


@pytest.fixture
def fixed_order():
    """A GPU adds in no fixed order, and Adam blows up the noise in gradients that should be 0."""
    torch.use_deterministic_algorithms(True, warn_only=True)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.mark.usefixtures("fixed_order")
@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left"), RuntimeError("write failed")])
def test_a_failed_save_keeps_the_last_checkpoint_and_resuming_is_exact(train, failure, tmp_path, monkeypatch):
    real_save = torch.save

    def save(content, path, *args, **kwargs):
        if "checkpoint-20" in str(path):
            raise failure
        real_save(content, path, *args, **kwargs)

    train(tmp_path / "whole")
    with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, OSError)):
        patch.setattr(torch, "save", save)
        train(tmp_path / "broken")
    assert [path.name for path in (tmp_path / "broken").glob("[!.]*")] == ["checkpoint-10"]
    assert charword.load(tmp_path / "broken/checkpoint-10")("") == []

    (tmp_path / "broken/.unfinished/checkpoint-20").mkdir(parents=True)  # What `kill -9` leaves.
    first_saved = (tmp_path / "broken/checkpoint-10").stat().st_mtime_ns
    train(tmp_path / "broken")
    assert (tmp_path / "broken/checkpoint-10").stat().st_mtime_ns == first_saved
    tolerance = 1e-5 if torch.cuda.is_available() else 0
    for name in (".", "checkpoint-20"):
        torch.testing.assert_close(
            weights(tmp_path / "broken" / name), weights(tmp_path / "whole" / name), atol=tolerance, rtol=0
        )


def test_finished_changed_and_busy_folders_are_refused(train, files, tmp_path):
    train(tmp_path / "done")
    with pytest.raises(FileExistsError, match="already holds a model"):
        train(tmp_path / "done")

    (tmp_path / "model.safetensors").write_text("mine")
    with pytest.raises(FileExistsError, match=r"holds model\.safetensors"):
        train(tmp_path)

    shutil.copytree(tmp_path / "done/checkpoint-10", tmp_path / "unfinished/checkpoint-10")
    with pytest.raises(ValueError, match=r"Cannot resume.*training data"):
        train(tmp_path / "unfinished", train=files / "en.dev")
    with FileLock(tmp_path / "unfinished/.lock"), pytest.raises(FileExistsError, match="Another training run"):
        train(tmp_path / "unfinished")


def test_a_finished_run_deletes_its_own_checkpoints(train, tmp_path):
    train(tmp_path / "run", keep_checkpoints=False)
    assert not list((tmp_path / "run").glob("checkpoint-*"))
    assert charword.load(tmp_path / "run")("") == []


def test_a_changed_learning_rate_is_refused(train, tmp_path):
    """The checkpoint would overrule it."""
    train(tmp_path, max_steps=2, save_steps=2, learning_rate=0.01)
    (tmp_path / "config.json").unlink()
    with pytest.raises(ValueError, match=r"Cannot resume.*learning_rate \(it was 0\.01\)"):
        train(tmp_path, max_steps=4, save_steps=2, learning_rate=0.002)
    assert [path.name for path in tmp_path.glob("checkpoint-*")] == ["checkpoint-2"]


def test_a_time_budget_sets_the_schedule_and_goes_on_from_a_checkpoint(train, tmp_path, monkeypatch):
    clock = itertools.count(step=60.0)  # Each step takes a minute.
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    budget = {"max_steps": 1000, "max_minutes": 7, "save_steps": 4}
    train(tmp_path / "whole", **budget)
    shutil.copytree(tmp_path / "whole/checkpoint-4", tmp_path / "resumed/checkpoint-4")
    train(tmp_path / "resumed", **budget)
    last = [tmp_path / name / "checkpoint-7" for name in ("whole", "resumed")]
    torch.testing.assert_close(*map(weights, last), atol=1e-5, rtol=0)
    group = torch.load(last[1] / "optimizer.pt")["param_groups"][0]
    assert 0 < group["lr"] < group["initial_lr"] / 6


def test_an_lm_is_saved_every_few_minutes(lm_options, tmp_path, monkeypatch):
    clock = itertools.count(step=60.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    charword.train_lm(**lm_options, output=tmp_path, max_minutes=20, keep_checkpoints=True)
    assert {path.name for path in tmp_path.glob("checkpoint-*")} == {"checkpoint-12", "checkpoint-18"}


def test_an_earlier_checkpoint_can_be_named(train, tmp_path):
    train(tmp_path, max_steps=4, save_steps=2)
    expected = weights(tmp_path)
    (tmp_path / "config.json").unlink()
    train(tmp_path, max_steps=4, save_steps=2, resume_from_checkpoint=str(tmp_path / "checkpoint-2"))
    torch.testing.assert_close(weights(tmp_path), expected, atol=1e-5, rtol=0)


def test_loading_tagging_and_training_leave_the_process_as_it_was(train, tmp_path, monkeypatch):
    def process_state():
        levels = [logging.getLogger(name).getEffectiveLevel() for name in ("", "charword", "transformers", "datasets")]
        generators = random.getstate(), np.random.get_state()[1].tobytes(), torch.get_rng_state().tolist()
        return dict(os.environ), levels, generators, list(warnings.filters), torch.get_num_threads(), gc.get_threshold()

    train(tmp_path / "first", max_steps=1)  # Libraries that are imported late set variables of their own.
    for name in FEW_KERNELS:
        monkeypatch.delenv(name, raising=False)
    random.random(), np.random.rand(1000), torch.rand(1)  # Away from where a seeded run would leave them
    before = process_state()
    train(tmp_path / "second", max_steps=1)
    charword.load("en")("Anna flew to Oslo.")
    assert process_state() == before


def test_a_tagger_is_not_resumed_on_another_lm(tagger_options, lm, files, tmp_path):
    charword.train_tagger(**tagger_options, output=tmp_path / "run", max_steps=2, keep_checkpoints=True)
    (tmp_path / "run/config.json").unlink()
    charword.train_lm(base=lm, train=files / "en.txt", output=tmp_path / "lm", max_steps=1)
    with pytest.raises(ValueError, match="starting weights"):
        charword.train_tagger(**{**tagger_options, "lm": tmp_path / "lm"}, output=tmp_path / "run")


def test_a_loss_that_is_not_finite_stops_the_run(train, tmp_path):
    with pytest.raises(FloatingPointError, match="lower learning rate"):
        train(tmp_path, learning_rate=float("inf"))
    assert not (tmp_path / "config.json").exists()


def test_the_best_checkpoint_is_kept_and_layers_have_their_own_rates(word_aligned_crf):
    last = max(word_aligned_crf.glob("checkpoint-*"), key=lambda path: int(path.name.partition("-")[2]))
    history = json.loads((last / "trainer_state.json").read_text())["log_history"]
    best = max((entry for entry in history if "eval_f1" in entry), key=lambda entry: entry["eval_f1"])
    torch.testing.assert_close(weights(word_aligned_crf), weights(word_aligned_crf / f"checkpoint-{best['step']}"))
    groups = torch.load(last / "optimizer.pt")["param_groups"]
    assert [len(group["params"]) for group in groups if group["initial_lr"] == 1e-2] == [3]
