"""No crash, second run or changed corpus loses work, in any of the three training commands."""

import json
import shutil

import pytest
import safetensors.torch
import torch
from filelock import FileLock

import charword


@pytest.fixture(params=["word_aligned", "lm", "tagger"])
def train(request):
    options = {**request.getfixturevalue(f"{request.param}_options"), "max_steps": 20, "save_steps": 10}
    return lambda output, **changes: getattr(charword, f"train_{request.param}")(
        **{**options, **changes}, output=output
    )


def weights(folder):
    return safetensors.torch.load_file(folder / "model.safetensors")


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
    tolerance = 1e-5 if torch.cuda.is_available() else 0  # A GPU adds in no fixed order.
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


@pytest.mark.parametrize("train", ["word_aligned", "tagger"], indirect=True)
def test_a_changed_learning_rate_is_refused(train, tmp_path):
    """Their checkpoints would overrule it. A language model's loop applies it."""
    train(tmp_path, max_steps=2, save_steps=2, learning_rate=0.01)
    (tmp_path / "config.json").unlink()
    with pytest.raises(ValueError, match=r"Cannot resume.*learning_rate \(it was 0\.01\)"):
        train(tmp_path, max_steps=4, save_steps=2, learning_rate=0.002)
    assert [path.name for path in tmp_path.glob("checkpoint-*")] == ["checkpoint-2"]


def test_a_tagger_is_not_resumed_on_another_lm(tagger_options, lm, files, tmp_path):
    charword.train_tagger(**tagger_options, output=tmp_path / "run", max_steps=2)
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
