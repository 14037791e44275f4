"""Flair's side of each benchmark, with its defaults. It runs in Flair's own environment."""

import csv
import time
from pathlib import Path
from typing import Any

from flair.data import Dictionary, Sentence
from flair.datasets import ColumnCorpus
from flair.embeddings import FlairEmbeddings, StackedEmbeddings
from flair.models import LanguageModel, SequenceTagger
from measure import serve, timed


def make_tagger(like: str, size: int, output: str) -> None:
    """A tagger with the characters and labels of `like`, on LMs of `size` with random weights."""
    model = SequenceTagger.load(like)
    characters = model.embeddings.embeddings[0].lm.dictionary
    stack = StackedEmbeddings([FlairEmbeddings(LanguageModel(characters, way, size, 1)) for way in (True, False)])
    tagger = SequenceTagger(stack, model.label_dictionary, model.tag_type)
    # As few entities as a trained tagger finds, so that handling them does not slow either side.
    tagger.linear.bias.data[model.label_dictionary.get_idx_for_item("O")] = 10
    tagger.save(output)


def tag(model: str, texts: list[Any]) -> dict[str, Any]:
    tagger = SequenceTagger.load(model)
    work = lambda: tagger.predict(list(map(Sentence, texts)))  # noqa: E731
    return {"seconds": timed(work, lambda: tagger.predict(Sentence("Anna left")))[0]}


def embed(model: str, texts: list[list[str]]) -> dict[str, Any]:
    embeddings = SequenceTagger.load(model).embeddings
    return {"seconds": timed(lambda: [embeddings.embed(Sentence(words)) for words in texts])[0]}


def read(file: str) -> dict[str, Any]:
    start = time.perf_counter()
    ColumnCorpus(
        Path(file).parent, {0: "text", 1: "ner"}, Path(file).name, autofind_splits=False, sample_missing_splits=False
    )
    return {"seconds": time.perf_counter() - start}


def train_lm(corpus: str, minutes: float, output: str) -> dict[str, Any]:
    from flair.trainers.language_model_trainer import LanguageModelTrainer, TextCorpus

    class OutOfTime(LanguageModelTrainer):
        def evaluate(self, *args: Any) -> Any:
            """Called after each split of the corpus."""
            if not result and time.perf_counter() - start > 60 * minutes:
                result["seconds"] = time.perf_counter() - start
                self.model.save(Path(output, "last.pt"))
                raise KeyboardInterrupt  # Flair's way to end training early.
            return super().evaluate(*args)

    characters = Dictionary()
    for character in sorted(set(Path(corpus, "valid.txt").read_text())):
        characters.add_item(character)
    result: dict[str, float] = {}
    start = time.perf_counter()
    trainer = OutOfTime(LanguageModel(characters, True, 512, 1), TextCorpus(Path(corpus), characters, True))
    trainer.train(output, sequence_length=250, mini_batch_size=100)
    return result


def train_tagger(lms: list[str], train: str, dev: str, epochs: int, output: str) -> dict[str, Any]:
    from flair.trainers import ModelTrainer
    from flair.trainers.plugins import TrainerPlugin

    class Clock(TrainerPlugin):
        @TrainerPlugin.hook
        def after_evaluation(self, **kwargs: Any) -> None:
            times.append(time.perf_counter() - start)

    times: list[float] = []
    start = time.perf_counter()
    files = {"train_file": Path(train).name, "dev_file": Path(dev).name, "autofind_splits": False}
    corpus = ColumnCorpus(Path(train).parent, {0: "text", 1: "ner"}, **files, sample_missing_splits=False)
    stack = StackedEmbeddings([FlairEmbeddings(lm) for lm in lms])
    tagger = SequenceTagger(stack, corpus.make_label_dictionary("ner"), "ner")
    ModelTrainer(tagger, corpus).train(output, max_epochs=epochs, plugins=[Clock()])
    with Path(output, "loss.tsv").open() as log:
        scores = [100 * float(row["DEV_F1"]) for row in csv.DictReader(log, delimiter="\t")]
    return {"seconds": times[scores.index(max(scores))], "score": max(scores)}


serve(globals())
