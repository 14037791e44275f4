"""Trains a small tagger on what a slow one finds in plain text."""

import logging
import math
import time
from collections.abc import Sequence
from itertools import chain
from typing import Any

from datasets import Dataset
from transformers import TrainingArguments

from ...configuration.documents import Document
from ...corpora.hub_datasets import Data
from ...corpora.reader import load_corpus
from ...corpora.reading import ReadOptions
from ...corpora.tagged import corpus_documents, documents_dataset
from ...corpora.text_spans import is_by_character
from ...corpora.type_maps import TypeMap
from ...corpora.typed_text import typed_texts
from ...inference.loading import Location
from ...model_cards.languages import language_code
from ...pipelines.tagging_pipeline import TaggingPipeline
from ..encoder_choice import corpus_language
from ..run_folder import RunFolder
from ..seeds import own_random_state
from ..supervised import SupervisedRun
from .augmentation import SHARES, augmented
from .lessons import distinct_texts, labelled, sentences
from .results import results_table
from .students import STUDENTS, Choices
from .teacher import Teacher, TeacherSource

logger = logging.getLogger(__name__)

_USUAL_AUGMENTATIONS = ("lists", "upper", "headlines")
_DEV_SHARE, _MOST_DEV_TEXTS = 0.1, 500
_GOLD_COPIES = 3
# Of `max_minutes`: the most for the teacher, and what is kept back for saving and the table.
_LABELLING_SHARE, _RESERVED_SHARE = 0.5, 0.05


@own_random_state()
def distil(
    *,
    teacher: TeacherSource,
    text: Data,
    output: Location,
    train: Data | None = None,
    dev: Data | None = None,
    student: str = "base",
    base: Location | None = None,
    layers: int | None = None,
    config: dict[str, Any] | None = None,
    augment: Sequence[str] = _USUAL_AUGMENTATIONS,
    max_minutes: float | None = None,
    precision: str = "int8",
    cache: Location | None = None,
    read_options: ReadOptions | None = None,
    **run_options: Any,
) -> TaggingPipeline:
    """Have `teacher` label `text`, train a student on that, save it in `output`, and return its pipeline.

    The same call resumes an unfinished run. It ends by logging a table of the teacher and the student.

    Args:
        teacher: A model, its pipeline, or a function from a list of texts to the spans of each. A span is
            `(start, end, label)` in characters, or a dictionary with `start`, `end` and `label` or `entity_group`.
        text: Plain text, of which each line is labelled by itself.
        train: A labelled corpus that the student also learns from.
        dev: A labelled corpus on which both are scored. By default the student is scored against the teacher.
        student: `"base"` for string embeddings, `"fast"` for look-ups alone, or `"encoder"`.
        base: The tagger or the encoder that the student starts from, in the place of a bundled one or the teacher's.
        layers: How many an `"encoder"` student keeps. The default is 4.
        config: Options of the student's config.
        augment: Of `"names"`, `"lists"`, `"lower"`, `"upper"`, `"headlines"`, `"typos"` and `"traditional"`.
        max_minutes: For the whole run. The teacher gets up to half, and labels as much of `text` as fits.
        precision: That in which a named teacher labels, and both are timed.
        cache: The file of the teacher's answers. For a function it is by default in `output`.
        run_options: As in `train_tagger`.
    """
    started, options = time.monotonic(), read_options or ReadOptions()
    _check(student, layers, augment)
    language_code(run_options.get("language"))  # Now, and not after the teacher has labelled
    the_teacher = Teacher(teacher, precision, RunFolder(output).path, cache)
    gold, gold_dev = (
        None if data is None else load_corpus(data, options, split, "tagging").dataset
        for data, split in ((train, "train"), (dev, "validation"))
    )
    known = {"".join("".join(words).split()) for corpus in (gold, gold_dev) if corpus for words in corpus["tokens"][:]}
    if len(texts := distinct_texts(text, options, known)) < 2:
        raise ValueError("The text needs two lines or more that are not in the train or dev set.")

    answers = labelled(the_teacher, texts, 60 * _LABELLING_SHARE * (max_minutes or math.inf))
    types = TypeMap(options.map).for_model()
    answers = [each._replace(spans=types.entities(each.spans)) for each in answers]
    if not any(each.spans for each in answers):
        raise ValueError("The teacher found no entities in the text, so there is nothing to learn.")
    held_out = 0 if gold_dev else min(math.ceil(_DEV_SHARE * len(answers)), _MOST_DEV_TEXTS)
    expected = list(typed_texts(gold_dev)) if gold_dev else answers[:held_out]
    room = STUDENTS[student].characters_per_minute * (1 - _LABELLING_SHARE) * (max_minutes or math.inf)
    lessons = _lessons(answers[held_out:], gold, augment, run_options.get("seed", TrainingArguments.seed), room)

    dev_set = gold_dev or documents_dataset(held := list(sentences(expected)), range(len(held)))
    run = SupervisedRun(train=lessons, dev=dev_set, output=output, task="tagging", read_options=None, **run_options)
    run.language = run.language or corpus_language(run.train)
    run.notes.append(
        f"It was distilled from {the_teacher.name}, so its training labels are a model's"
        + (", beside those of a labelled corpus." if gold else ".")
        + ("" if gold_dev else " So are its dev set's, and the scores below are its agreement with that teacher.")
    )
    start = STUDENTS[student].build(run, Choices(the_teacher.tagger, base, layers, config or {}))
    trained = run.fit(start, deadline=max_minutes and started + 60 * max_minutes * (1 - _RESERVED_SHARE))
    logger.info("%s", results_table(the_teacher, trained, expected, types, is_gold=bool(gold_dev)))
    return trained


def _check(student: str, layers: int | None, augment: Sequence[str]) -> None:
    if student not in STUDENTS:
        raise ValueError(f"`student` must be one of {', '.join(STUDENTS)}, not {student!r}.")
    if layers is not None and (student != "encoder" or layers < 1):
        raise ValueError("`layers` is a number from 1 up, and is for the encoder student.")
    if unknown := set(augment) - SHARES.keys():
        raise ValueError(f"There is no augmentation {min(unknown)!r}. There are: {', '.join(SHARES)}.")


def _lessons(answers: list[Document], gold: Dataset | None, augment: Sequence[str], seed: int, room: float) -> Dataset:
    """The gold sentences, the teacher's, and then changed copies, for as long as there is `room` in characters."""
    cut = list(sentences(answers))
    taught = corpus_documents(documents_dataset(cut, range(len(cut))))
    originals = [*(corpus_documents(gold) * _GOLD_COPIES if gold else ()), *taught]
    is_chinese = is_by_character(each.text for each in taught)
    lessons = []
    for lesson in chain(originals, augmented(originals, augment, seed, is_chinese=is_chinese)):
        lessons.append(lesson)
        if (room := room - sum(map(len, lesson.text))) < 0:
            break
    return documents_dataset(lessons, range(len(lessons)))
