"""Trains a BiLSTM-CRF tagger on a character language model."""

import logging
from collections import Counter
from itertools import chain
from typing import Any

import numpy as np
import torch
from datasets import Dataset, concatenate_datasets
from transformers import set_seed

from ..corpora.reader import Data
from ..corpora.reading import ReadOptions
from ..corpora.splits import read_splits
from ..inference.loading import CharLMConfig, CharLMForTokenClassification, Location, load, load_pretrained
from ..pipelines.tagging_pipeline import TaggingPipeline
from ..pipelines.windows import EncodedWindow
from ..tokenization.segmenters.word_classes import WORD_CLASS_ROWS
from .arguments import training_arguments
from .inheritance import inherited_weights
from .reporting import finish_run
from .run_folder import RunFolder
from .seeds import own_random_state
from .task_trainer import TaskTrainer
from .tasks import Tagging
from .vector_cache import with_lm_vectors
from .word_vectors import read_word_vectors

logger = logging.getLogger(__name__)

_DEFAULTS = {
    "num_train_epochs": 20,
    "per_device_train_batch_size": 32,
    "learning_rate": 2e-3,
    "warmup_steps": 0.05,
    "weight_decay": 0.05,
    "max_grad_norm": 1.0,
}
_CONTINUED_DEFAULTS = {"num_train_epochs": 10, "learning_rate": 5e-4}
_MIN_STEPS_PER_EPOCH, _SMALLEST_DEV_THAT_CHOOSES = 10, 50
_LM_OPTIONS = (
    "vocab_size",
    "directions",
    "embedding_size",
    "hidden_size",
    "num_hidden_layers",
    "projection_size",
    "with_whitespace",
    "pad_token_id",
    "bos_token_id",
    "eos_token_id",
    "space_token_id",
)
_LEARNT_VECTOR_SIZE = 64
_WINDOWS_FOR_STATISTICS = 1000
_NOTABLE_UNKNOWN_SHARE = 0.005


@own_random_state()
def train_tagger(
    *,
    lm: Location | None = None,
    base: Location | None = None,
    train: Data,
    dev: Data | None = None,
    output: Location,
    read_options: ReadOptions | None = None,
    word_vectors: Location | None = None,
    max_word_vectors: int | None = None,
    word_classes: bool = False,
    string_embeddings: bool = True,
    config: dict[str, Any] | None = None,
    case_noise: float = 0.0,
    lm_learning_rate: float = 2e-4,
    crf_learning_rate: float = 1e-2,
    max_minutes: float | None = None,
    language: str | None = None,
    card_examples: int = 0,
    **trainer_arguments: Any,
) -> TaggingPipeline:
    """Train a tagger, save the best one on `dev` in `output`, and return its pipeline.

    If `output` holds the checkpoints of an unfinished run, that run is resumed.

    Args:
        lm: The character LM under a new tagger. A tagger also serves, for the LM inside it.
        base: Instead of `lm`, a tagger to go on training. It keeps what it knows of the types that remain.
        word_vectors: A GloVe, word2vec or fastText file, whose first `max_word_vectors` are stacked with the LM's.
        word_classes: Instead, for Chinese, learn a vector for each class of jieba's words and each place in them.
        string_embeddings: Whether to use the LM's vectors. Without them, `lm` gives only the tokenizer.
        config: Options of `CharLMConfig`, such as `{"character_features": "bilstm"}` or `{"freeze_lm": False}`.
        case_noise: The share of sentences that are also learnt in capitals, as headlines are written.
        lm_learning_rate: For an LM that is not frozen.
        crf_learning_rate: For the CRF's transitions.
        max_minutes: Ends training then, if the epochs or steps have not ended it.
        language: Its code, such as `"en"`, for the card. Chinese is recognised.
        card_examples: How many dev examples the card shows. By default it shows an invented one.
        trainer_arguments: Any of `transformers.TrainingArguments`.
    """
    if (lm is None) == (base is None):
        raise ValueError("Give either --lm, for a new tagger, or --base, to go on training one.")
    if base and (word_vectors or word_classes or not string_embeddings):
        raise ValueError("A tagger that is trained further keeps its features, so they cannot be chosen.")
    folder = RunFolder(output)
    source, tokenizer = load_pretrained(lm or base or "")
    if not isinstance(source, CharLMForTokenClassification) and (base or not isinstance(source.config, CharLMConfig)):
        wanted = "a tagger on a character LM" if base else "a character LM"
        raise ValueError(f"{lm or base} is a {type(source).__name__}, not {wanted}.")
    if word_classes and (word_vectors or tokenizer.unit != "character"):
        raise ValueError("--word-classes is for a Chinese LM, and takes the place of --word-vectors.")
    task = Tagging()
    named: dict[str, Any] = {"base": lm or base, "train": train, "dev": dev}
    train, dev, _ = read_splits(train, dev, read_options, task.name)
    _report_unknown_characters(train, tokenizer)
    corpus_options = task.config_options(train)
    train = _with_capitals(train, case_noise)
    defaults = {**_DEFAULTS, **(_CONTINUED_DEFAULTS if base else {})}
    if base and _new_labels(source, corpus_options):
        defaults |= _schedule_for_new_labels(train, dev)
    arguments = training_arguments(folder, defaults, trainer_arguments, recurrent=True)

    set_seed(arguments.seed)
    if base:
        model = _continued_tagger(source, corpus_options, config or {})
    else:
        words, vectors = _static_vectors(word_vectors, max_word_vectors, word_classes, train, tokenizer)
        tokenizer = tokenizer.extended(words=words, word_classes=word_classes)
        options = {**corpus_options, "freeze_word_vectors": word_vectors is not None, **(config or {})}
        model = _new_tagger(source, vectors, options, string_embeddings)

    windows, dev_windows = list(task.encode(train, tokenizer)), list(task.encode(dev, tokenizer))
    if model.config.directions:
        embedder = load(model, tokenizer, task="feature-extraction", device=arguments.device)
        if model.config.freeze_lm:
            windows, dev_windows = with_lm_vectors(windows, embedder), with_lm_vectors(dev_windows, embedder)
        if not base:
            _fit_standardisation(model, windows, embedder)
    trainer = TaskTrainer(
        model,
        tokenizer,
        arguments,
        task=task,
        folder=folder,
        examples=task.labelled(windows, train, model.config),
        dev=dev,
        dev_windows=dev_windows,
        max_minutes=max_minutes,
        pretrained_parts=[source, model.word_vectors if word_vectors else None],
        learning_rates={"head.crf.": crf_learning_rate, "char_lm.": lm_learning_rate},
    )
    with folder.locked():
        outcome = trainer.run()
    return finish_run(arguments, outcome, **named, language=language, dev_set=dev, num_examples=card_examples)


def _with_capitals(corpus: Dataset, share: float) -> Dataset:
    if not 0 <= share <= 1:
        raise ValueError(f"`case_noise` is a share of the sentences, from 0 to 1, not {share}.")
    if not len(rows := np.flatnonzero(np.random.default_rng(0).random(len(corpus)) < share)):
        return corpus
    copies = corpus[rows]
    copies["tokens"] = [[token.upper() for token in tokens] for tokens in copies["tokens"]]
    return concatenate_datasets([corpus, Dataset.from_dict(copies, features=corpus.features)])


def _static_vectors(
    path: Location | None, limit: int | None, word_classes: bool, train: Dataset, tokenizer: Any
) -> tuple[list[str], torch.Tensor]:
    if path is not None:
        words, vectors = read_word_vectors(path, limit)
        return list(map(tokenizer.speller.normalized, words)), torch.from_numpy(vectors)
    words = []
    if word_classes:
        words = WORD_CLASS_ROWS
    elif tokenizer.speller.strokes:  # 人, 入 and 八 have the same strokes, so each character learns a vector too.
        counts = Counter(tokenizer.speller.normalized("".join(chain.from_iterable(train["tokens"][:]))))
        words = sorted(character for character, count in counts.items() if count > 1)
    return words, torch.randn(len(words), _LEARNT_VECTOR_SIZE)


def _new_tagger(
    source: Any, vectors: torch.Tensor, options: dict[str, Any], string_embeddings: bool
) -> CharLMForTokenClassification:
    options = {**{name: getattr(source.config, name) for name in _LM_OPTIONS}, **options}
    if not string_embeddings:
        options["directions"] = []
    if len(vectors):
        options.update(word_vocab_size=len(vectors) + 1, word_vector_size=vectors.shape[1])
    elif not options["directions"] and not options.get("character_features"):
        raise ValueError("Without string embeddings, the tagger needs --word-vectors or --character-features.")
    model = CharLMForTokenClassification(CharLMConfig.from_options(**options))
    if string_embeddings:
        model.char_lm.load_state_dict(source.base_model.state_dict())
    if model.config.word_vocab_size:
        # At unit variance, they weigh as much as the LM's standardised features.
        table = torch.cat([torch.zeros_like(vectors[:1]), vectors / vectors.std().clamp(min=1e-8)])
        model.word_vectors.load_state_dict({"weight": table})
    return model


def _continued_tagger(source: Any, corpus_options: dict[str, Any], options: dict[str, Any]) -> Any:
    """`corpus_options` are what a new tagger would take from the corpus."""
    kept = {name: getattr(source.config, name) for name in CharLMConfig.option_names()}
    known_marks = source.config.marks_in_entities or {}
    marks = {
        name: sorted({*kinds, *known_marks.get(name, ())})
        for name, kinds in corpus_options["marks_in_entities"].items()
    }
    if not _new_labels(source, corpus_options):  # The types that the corpus happens to lack then stay.
        corpus_options = {**corpus_options, "id2label": dict(enumerate(source.config.labels))}
        marks = known_marks | marks
    model = CharLMForTokenClassification(
        CharLMConfig.from_options(**{**kept, **corpus_options, "marks_in_entities": marks, **options})
    )
    weights = {name: value for name, value in source.state_dict().items() if not name.startswith("head.")}
    try:
        model.load_state_dict(weights | inherited_weights(model.head, source.head))
    except RuntimeError as error:
        raise ValueError(
            f"A tagger that is trained further keeps its layers, so {list(options)} cannot be set."
        ) from error
    return model


def _new_labels(source: Any, corpus_options: dict[str, Any]) -> set[str]:
    return set(corpus_options["id2label"].values()) - set(source.config.labels)


def _schedule_for_new_labels(train: Dataset, dev: Dataset) -> dict[str, Any]:
    """They take about a hundred steps to learn. A tiny dev set would often choose a model from before then."""
    batch_size = min(max(len(train) // _MIN_STEPS_PER_EPOCH, 1), _DEFAULTS["per_device_train_batch_size"])
    keeps_last = {"load_best_model_at_end": False} if len(dev) < _SMALLEST_DEV_THAT_CHOOSES else {}
    return {"per_device_train_batch_size": batch_size, **keeps_last}


def _fit_standardisation(model: Any, windows: list[EncodedWindow], embedder: Any) -> None:
    sample = windows[:: max(len(windows) // _WINDOWS_FOR_STATISTICS, 1)]
    if not model.config.freeze_lm:
        sample = with_lm_vectors(sample, embedder)
    vectors = np.concatenate([window.inputs["lm_vectors"] for window in sample], dtype=np.float32)
    model.standardisation.fit(torch.from_numpy(vectors))


def _report_unknown_characters(corpus: Dataset, tokenizer: Any) -> None:
    counts: Counter[str] = Counter()
    for token, count in Counter(chain.from_iterable(corpus["tokens"][:])).items():
        for symbol in tokenizer.speller.spell(token).replace(" ", ""):
            counts[symbol] += count
    known = set(tokenizer.symbols)
    unknown = Counter({symbol: count for symbol, count in counts.items() if symbol not in known})
    if unknown.total() > _NOTABLE_UNKNOWN_SHARE * counts.total():
        logger.warning(
            "%.1f%% of the corpus's characters are unknown to the LM, most often %s. "
            "`charword train lm --base` on text like this adds them.",
            100 * unknown.total() / counts.total(),
            ", ".join(f"{symbol!r} ({count:,})" for symbol, count in unknown.most_common(10)),
        )
