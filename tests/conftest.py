import os
import threading
from pathlib import Path

import pytest
import torch
import toy
from encoders import word_piece
from hypothesis import HealthCheck, settings
from loopback_hub import LoopbackHub

import charword
from charword.scripts.main import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
torch.set_num_threads(1)  # Tiny models gain nothing from threads, and lose much on a busy machine.

QUICK = {"bf16": False, "disable_tqdm": True}


def _named_by(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session", autouse=True)
def own_modules_cache(tmp_path_factory):
    """Saved code is imported as one package, whose folder cannot change once it has been."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path_factory.mktemp("modules")))
        yield


@pytest.fixture(scope="session")
def real_data():
    return _named_by("CHARWORD_DATA")


@pytest.fixture(scope="session")
def flair_models():
    return _named_by("CHARWORD_FLAIR_MODELS")


@pytest.fixture(scope="session")
def flair_python():
    return _named_by("CHARWORD_FLAIR_PYTHON")


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for language, corpus, delimiter in (("zh", toy.chinese, ""), ("en", toy.english, " ")):
        toy.write_columns(folder / f"{language}.train", corpus(400))
        toy.write_columns(folder / f"{language}.dev", corpus(40, seed=1))
        toy.write_text(folder / f"{language}.txt", corpus(600, seed=2), delimiter)
    for name, corpus in (("reviews", toy.reviews), ("questions", toy.questions)):
        toy.write_records(folder / f"{name}.train", corpus(300))
        toy.write_records(folder / f"{name}.dev", corpus(40, seed=1))
    return folder


@pytest.fixture(scope="session")
def encoder(files):
    return word_piece(files / "bert")


@pytest.fixture(scope="session")
def word_aligned_options(files, encoder):
    data = {"train": files / "zh.train", "dev": files / "zh.dev"}
    return {"base": encoder, **data, "learning_rate": 5e-3, "head_learning_rate": 5e-3, **QUICK}


@pytest.fixture(scope="session")
def word_aligned(files, word_aligned_options):
    charword.train_word_aligned(
        **word_aligned_options, output=files / "word-aligned", config={"use_crf": False}, num_train_epochs=6
    )
    return files / "word-aligned"


@pytest.fixture(scope="session")
def word_aligned_crf(files, word_aligned_options):
    charword.train_word_aligned(
        **word_aligned_options,
        output=files / "crf",
        num_train_epochs=6,
        keep_checkpoints=True,
        load_best_model_at_end=True,
    )
    return files / "crf"


@pytest.fixture(scope="session")
def classifier(files, word_aligned_options):
    data = {"train": files / "reviews.train", "dev": files / "reviews.dev"}
    charword.train_word_aligned(**{**word_aligned_options, **data}, output=files / "classifier", num_train_epochs=4)
    return files / "classifier"


@pytest.fixture(scope="session")
def answerer(files, word_aligned_options):
    data = {"train": files / "questions.train", "dev": files / "questions.dev"}
    data["use_cpu"] = True  # Tests count on this tiny model's answers, which a GPU's rounding changes.
    data["load_best_model_at_end"] = False  # Its dev score is perfect before it has learnt to give no answer.
    charword.train_word_aligned(**{**word_aligned_options, **data}, output=files / "answerer", num_train_epochs=6)
    return files / "answerer"


@pytest.fixture(scope="session")
def lm_options(files):
    sizes = {"config": {"hidden_size": 32, "embedding_size": 16}, "sequence_length": 32}
    return {"train": files / "en.txt", **sizes, "learning_rate": 2e-2, **QUICK}


@pytest.fixture(scope="session")
def lm(files, lm_options):
    charword.train_lm(**lm_options, output=files / "lm", max_steps=150)
    return files / "lm"


@pytest.fixture(scope="session")
def tagger_options(files, lm):
    data = {"train": files / "en.train", "dev": files / "en.dev"}
    config = {"tagger_hidden_size": 16, "tagger_input_size": 32}
    return {"lm": lm, **data, "config": config, "learning_rate": 2e-2, "num_train_epochs": 5, **QUICK}


@pytest.fixture(scope="session")
def char_tagger(files, tagger_options):
    """With every kind of feature."""
    vectors = files / "vectors.txt"
    vectors.write_text("oslo 1 0 0\nanna 0 1 0\nthe 0 0 1\n")
    config = {**tagger_options["config"], "character_features": "bilstm"}
    charword.train_tagger(**{**tagger_options, "config": config}, word_vectors=vectors, output=files / "tagger")
    return files / "tagger"


@pytest.fixture(scope="session", params=["word_aligned", "word_aligned_crf", "char_tagger"])
def any_tagger(request):
    """A saved tagger, with new sentences in its language and what joins their tokens."""
    sentences, delimiter = (toy.english, " ") if request.param == "char_tagger" else (toy.chinese, "")
    return request.getfixturevalue(request.param), sentences(30, seed=3), delimiter


@pytest.fixture
def command(capfd):
    """Runs the command line in this process, and returns its status, standard output and standard error."""

    def run(*arguments):
        capfd.readouterr()
        return main(list(map(str, arguments))), *capfd.readouterr()

    return run


@pytest.fixture
def hub():
    with LoopbackHub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
