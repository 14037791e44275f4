"""Picks the encoder and the length of training that suit a corpus's language and the machine."""

import logging
from itertools import chain
from typing import Any, NamedTuple

import regex
import torch
from datasets import Dataset

from ..modeling.fast.kernels import has_instructions
from ..tokenization.word_splitting import natural_unit

logger = logging.getLogger(__name__)


class Language(NamedTuple):
    name: str
    encoder: str
    large_encoder: str | None = None
    commonest_words: str = ""


class Machine(NamedTuple):
    description: str
    words: int
    """How many a run reads, over all its epochs. On two cores that takes about half an hour."""
    takes_large_encoders: bool = False


_LANGUAGES = {
    "en": Language("English", "FacebookAI/roberta-base", "FacebookAI/roberta-large", "the of and with that you it for"),
    "de": Language(
        "German", "google-bert/bert-base-german-cased", None, "und das nicht mit ist sich auf für von ein eine auch"
    ),
    "zh": Language("Chinese", "google-bert/bert-base-chinese"),
}
_OTHER_LANGUAGE = Language("not English, German or Chinese", "FacebookAI/xlm-roberta-base")
_LEAST_COMMON_SHARE, _LEAST_KANA_SHARE = 0.03, 0.1
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_ROWS_SAMPLED = 2000
_MEMORY_FOR_LARGE_ENCODERS = 14 * 2**30
_MAX_EPOCHS = 10


def corpus_language(corpus: Dataset) -> str | None:
    """Its code, if it is one that has an encoder of its own."""
    words = list(chain.from_iterable(corpus[:: max(len(corpus) // _ROWS_SAMPLED, 1)]["tokens"]))
    if natural_unit(text := "".join(words)) == "character":
        return "zh" if len(_KANA.findall(text)) < _LEAST_KANA_SHARE * len(text) else None
    common = {code: set(language.commonest_words.split()) for code, language in _LANGUAGES.items()}
    count, code = max((sum(word.lower() in each for word in words), code) for code, each in common.items())
    return code if count >= _LEAST_COMMON_SHARE * len(words) else None


def this_machine(trainer_arguments: dict[str, Any]) -> Machine:
    if trainer_arguments.get("use_cpu") or not torch.accelerator.is_available():
        in_bf16 = trainer_arguments.get("bf16", has_instructions("bf16"))
        return Machine("a CPU with bf16", 650_000) if in_bf16 else Machine("a CPU without bf16", 280_000)
    is_large = torch.cuda.is_available() and torch.cuda.mem_get_info()[1] >= _MEMORY_FOR_LARGE_ENCODERS
    return Machine("a GPU of 14 GB or more" if is_large else "a small GPU", 2_000_000, is_large)


def default_encoder(code: str | None, machine: Machine) -> str:
    language = _LANGUAGES.get(code or "", _OTHER_LANGUAGE)
    encoder = (machine.takes_large_encoders and language.large_encoder) or language.encoder
    logger.info(
        "Training from %s, since the corpus is %s and this is %s. --base names another model.",
        *(encoder, language.name, machine.description),
    )
    return encoder


def affordable_epochs(corpus: Dataset, machine: Machine) -> float:
    """At least one, so that all of the corpus is learnt from."""
    epochs = min(max(machine.words / sum(map(len, corpus["tokens"][:])), 1), _MAX_EPOCHS)
    return round(epochs, 1 if epochs < 2 else None)
