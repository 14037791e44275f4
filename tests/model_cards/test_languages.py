import pytest

import charword
from charword.model_cards.languages import language_code


def test_a_language_gets_the_code_that_the_hub_takes():
    codes = {"fr": "fr", "EN": "en", "deu": "de", "ger": "de", "pt-BR": "pt", "zh_Hant_TW": "zh", "yue": "yue"}
    codes |= {"nah": "nah", "multilingual": "multilingual", None: None}
    assert {given: language_code(given) for given in codes} == codes


@pytest.mark.parametrize("given", ["", "xx", "cn", "jp", "en,fr", "en fr", "python"])
def test_any_other_is_refused(given):
    with pytest.raises(ValueError, match="ISO 639"):
        language_code(given)


@pytest.mark.parametrize(
    "start",
    [
        "train tagger --train",
        "train word-aligned --base . --train",
        "train lm --train",
        "distil --teacher missing --text",
    ],
)
def test_it_is_refused_before_any_data_is_read(command, start, tmp_path, monkeypatch):
    monkeypatch.chdir(charword.bundled_folder("zh"))
    status, _, error = command(*start.split(), tmp_path / "missing", "--output", tmp_path, "--language", "french")
    assert status == 2 and "'french'. Give its ISO 639 code, such as fr.\n" in error
