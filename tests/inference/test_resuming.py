"""`tag --output` goes on with its own work, and leaves every other file as it is."""

import shutil

import pytest
import torch
import toy

import charword


@pytest.fixture
def source(tmp_path):
    """Its first rows hold no entities, so that their results cannot tell one model from another."""
    return toy.write_records(
        tmp_path / "in.jsonl", [{"text": "the", "title": "in"}] * 20 + [{"text": "in Oslo", "title": "in"}]
    )


@pytest.fixture
def tag(command, char_tagger, source):
    return lambda output, *changes: command(
        "tag", "--model", char_tagger, "--input", source, "--output", output, *changes
    )


@pytest.fixture
def unfinished(tag, tmp_path):
    output = tmp_path / "out.jsonl"
    assert tag(output)[0] == 0
    output.write_bytes(output.read_bytes()[:-20])
    return output


def assert_refused(tag, output, *changes, cause):
    before = output.read_bytes()
    status, _, message = tag(output, *changes)
    assert (status, output.read_bytes()) == (2, before) and cause in message


@pytest.mark.parametrize("content", ['{"text": "the"}', '{"text": "the"}\n', '{"text": "the", "title": "in"', "{"])
def test_a_file_that_it_did_not_begin_is_refused(tag, source, content, tmp_path):
    (tmp_path / "mine.jsonl").write_text(content)
    assert_refused(tag, tmp_path / "mine.jsonl", cause="nothing shows that `charword tag` began it")
    source.write_text(content)
    assert_refused(tag, source, cause="nothing shows that `charword tag` began it")


def test_its_own_output_is_refused_as_its_input(tag, unfinished):
    assert_refused(tag, unfinished, "--input", unfinished, cause="line 1 is not the result for this input")


def test_a_file_that_took_the_place_of_its_own_is_refused(tag, unfinished):
    unfinished.write_text('{"text": "the", "title": "in"}')
    assert_refused(tag, unfinished, cause="line 1 is not the result for this input")


def test_the_file_of_a_model_that_is_almost_the_same_is_refused(tag, unfinished, char_tagger, tmp_path):
    twin = charword.load(char_tagger)
    with torch.no_grad():
        next(twin.model.parameters()).add_(1e-6)
    twin.save_pretrained(tmp_path / "twin")
    assert_refused(tag, unfinished, "--model", tmp_path / "twin", cause="begun with another model")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (["--precision", "int8"], 'another precision (it was "fp32")'),
        (["--text-field", "title"], "another text field"),
        (["--format", "conll"], "already exists"),
    ],
)
def test_other_options_are_refused(tag, unfinished, changes, cause):
    assert_refused(tag, unfinished, *changes, cause=cause)


@pytest.mark.parametrize("origin", ["", "[]", "\udcff"])
def test_a_damaged_record_of_origin_shows_nothing(tag, unfinished, origin):
    unfinished.with_name(".out.jsonl.origin").write_text(origin, errors="surrogateescape")
    assert_refused(tag, unfinished, cause="nothing shows")


def test_its_own_file_is_resumed_wherever_the_model_now_lies(tag, unfinished, char_tagger, tmp_path):
    moved = shutil.copytree(char_tagger, tmp_path / "moved")
    status, _, message = tag(unfinished, "--model", moved)
    assert status == 0 and "Resuming after the 20 records" in message
    assert tag(tmp_path / "whole.jsonl")[0] == 0 and unfinished.read_bytes() == (tmp_path / "whole.jsonl").read_bytes()
