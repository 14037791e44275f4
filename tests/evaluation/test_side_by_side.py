import json

import numpy as np
import pytest
from scipy import stats

import charword
from charword.evaluation.bootstrap import interval, resampled_gains


def test_the_interval_is_scipys():
    random = np.random.default_rng(1)
    right = (random.random((2, 400)) < [[0.8], [0.7]]).astype(float)
    ours, baseline = (np.stack([row, np.ones(400)], axis=1)[None] for row in right)
    expected = stats.bootstrap([right[0] - right[1]], np.mean, method="percentile", rng=random).confidence_interval
    assert interval(resampled_gains(ours, baseline)) == pytest.approx(expected, abs=0.006)


def test_models_stand_side_by_side(char_tagger, files, command):
    flags = ["evaluate", "--model", char_tagger, "en", "--data", files / "en.dev"]
    first, second = json.loads(command(*flags, "--format", "json")[1])["models"]
    alone = charword.evaluate("en", files / "en.dev")
    assert second["model"] == "en" and {name: second[name] for name in alone} == alone
    low, high = second["interval"]
    assert low < second["difference"] == second["f1"] - first["f1"] < high < 0 < second["examples_per_second"]
    assert f"{100 * low:+6.2f} to {100 * high:+6.2f}" in command(*flags)[1]


@pytest.mark.parametrize(("model", "data"), [("classifier", "reviews.dev"), ("answerer", "questions.dev")])
def test_a_model_does_not_differ_from_itself(model, data, files, request):
    _, second = charword.evaluate([request.getfixturevalue(model)] * 2, files / data)["models"]
    assert (second["difference"], second["interval"]) == (0, [0, 0])
