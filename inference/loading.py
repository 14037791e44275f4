"""Opens saved models with the installed classes, which it registers with transformers' Auto classes."""

import os
import threading
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoTokenizer, PreTrainedConfig, PreTrainedModel
from transformers.utils import SAFE_WEIGHTS_NAME

from ..configuration.configuration_base import TASK_ALIASES
from ..configuration.configuration_char_lm import CharLMConfig
from ..configuration.configuration_word_aligned import BertWordAlignedConfig
from ..modeling.fast.kernels import check_precision
from ..modeling.modeling_char_lm import CharLMForCausalLM, CharLMForTokenClassification, CharLMModel
from ..modeling.modeling_word_aligned import (
    BertWordAlignedForQuestionAnswering,
    BertWordAlignedForSequenceClassification,
    BertWordAlignedForTokenClassification,
    BertWordAlignedModel,
)
from ..pipelines.answering_pipeline import AnsweringPipeline
from ..pipelines.classification_pipeline import ClassificationPipeline
from ..pipelines.embedding_pipeline import EmbeddingPipeline
from ..pipelines.tagging_pipeline import TaggingPipeline
from ..tokenization.tokenization_char_lm import CharLMTokenizer
from ..tokenization.tokenization_word_aligned import WordAlignedTokenizer
from .bundled import bundled_folder, locate  # noqa: F401
from .by_script import TaggerByScript
from .onnx_tagger import ONNX_FILE, OnnxTagger
from .stock_taggers import is_stock_tagger, load_stock_tagger
from .terms import Terms, TermSource

Location = str | os.PathLike[str]

_TOKENIZERS: dict[Any, Any] = {BertWordAlignedConfig: WordAlignedTokenizer, CharLMConfig: CharLMTokenizer}
_PIPELINES = {
    "token-classification": TaggingPipeline,
    "text-classification": ClassificationPipeline,
    "question-answering": AnsweringPipeline,
    "feature-extraction": EmbeddingPipeline,
}
_MODELS: dict[str, Any] = {
    model.__name__: model
    for model in (
        BertWordAlignedModel,
        BertWordAlignedForTokenClassification,
        BertWordAlignedForSequenceClassification,
        BertWordAlignedForQuestionAnswering,
        CharLMModel,
        CharLMForCausalLM,
        CharLMForTokenClassification,
    )
}
_WEIGHT_FAULTS = {
    "missing_keys": "lacks {} of its weights",
    "mismatched_keys": "has {} weights of other sizes than config.json states",
    "unexpected_keys": "has {} weights that config.json leaves no place for, as a subclass's would be",
}
# While it builds a model, transformers patches torch for the whole process.
_loading = threading.Lock()


def _register() -> None:
    for config, tokenizer in _TOKENIZERS.items():
        AutoConfig.register(config.model_type, config, exist_ok=True)
        AutoTokenizer.register(config, tokenizer, exist_ok=True)
        for served in config.auto_classes.values():
            for auto_class, name in served.items():
                getattr(transformers, auto_class).register(config, _MODELS[name], exist_ok=True)


_register()


def load(
    model: Location | PreTrainedModel | None = None,
    tokenizer: Any = None,
    *,
    task: str | None = None,
    precision: str = "fp32",
    device: str | int | torch.device | None = None,
    threshold: float | None = None,
    terms: TermSource | Terms | None = None,
) -> Any:
    """The pipeline for a Hub id, a folder, or a model instance with its `tokenizer`. No saved code is run.

    Args:
        model: One of charword's, or a stock tagger. `"en"` and `"zh"` are the bundled taggers. Without a model, each
            text goes to the one for its script.
        task: By default the one that the model was trained for. A tagger on an LM also does `"feature-extraction"`.
        precision: `"fp32"`, which is exact, or `"bf16"` or `"int8"`, which are faster where the hardware has them.
        device: By default a saved model goes to the accelerator if there is one, and an instance stays where it is.
        threshold: A tagger leaves out entities with a lower score.
        terms: Names with their types, as a mapping or the file of a table, which a tagger also finds.

    Example:
        >>> charword.load("resume-tagger")("张伟毕业于北京大学")
    """
    pipeline = _pipeline(model, tokenizer, task, precision, device)
    if threshold is not None or terms is not None:
        if pipeline.task != TaggerByScript.task:
            raise ValueError(f"Only a tagger takes a threshold or terms, and this model does {pipeline.task}.")
        pipeline.options |= {
            "threshold": threshold,
            "terms": terms if isinstance(terms, Terms | None) else Terms(terms),
        }
    return pipeline


def _pipeline(model: Any, tokenizer: Any, task: str | None, precision: str, device: Any) -> Any:
    if isinstance(device, str):
        try:
            torch.empty(0, device=device)
        except (RuntimeError, AssertionError, ImportError) as error:
            raise ValueError(f"The device {device!r} is unknown, or not available here.") from error
    task = task and TASK_ALIASES.get(task, task)
    if model is None:
        check_precision(precision)
        if task not in (None, TaggerByScript.task):
            raise ValueError(f"Name a model for {task}, such as the bundled en or zh.")
        return TaggerByScript(partial(load, precision=precision, device=device), precision)
    if isinstance(model, (str, os.PathLike)):
        model = locate(model)
        if _is_exported(model) and task != "feature-extraction":
            return _load_exported(model, precision)
        model, saved_tokenizer = load_pretrained(model)
        tokenizer = tokenizer or saved_tokenizer
    elif tokenizer is None:
        raise ValueError("Pass the model's tokenizer too: `charword.load(model, tokenizer)`.")
    elif device is None:
        device = model.device
    name = model.architecture
    tasks = model.config.tasks(name)
    if (task := task or next(iter(tasks), "token-classification")) not in tasks:
        raise ValueError(f"A {name} cannot do {task}. It does: {', '.join(tasks) or 'nothing, until it is trained'}.")
    return _PIPELINES[task](model=model, tokenizer=tokenizer, task=task, precision=precision, device=device)


def load_pretrained(location: Location) -> tuple[Any, Any]:
    """The model saved at `location`, in the class that it was saved from, and its tokenizer."""
    if _is_exported(location := locate(location)):
        raise ValueError(f"{location} is an ONNX export, which only tags. Use the model that it came from.")
    if is_stock_tagger(read_config(location)):
        with _loading:
            return load_stock_tagger(location)
    model_class, tokenizer = _class_and_tokenizer(location)
    with _loading:
        model, report = model_class.from_pretrained(
            location, use_safetensors=True, ignore_mismatched_sizes=True, output_loading_info=True
        )
    for kind, fault in _WEIGHT_FAULTS.items():
        if names := sorted(name if isinstance(name, str) else name[0] for name in report[kind]):
            raise ValueError(f"{location}/{SAFE_WEIGHTS_NAME} {fault.format(len(names))}, such as {names[0]}.")
    return model, tokenizer


def _is_exported(location: Location) -> bool:
    return Path(location, ONNX_FILE).is_file() and not any(Path(location).glob("*.safetensors"))


def _load_exported(location: Location, precision: str) -> TaggingPipeline:
    if precision != "fp32":
        raise ValueError(f"An exported model runs in fp32. For {precision}, load the model that it came from.")
    model_class, tokenizer = _class_and_tokenizer(location)
    config = model_class.config_class.from_pretrained(location)
    model = OnnxTagger(Path(location, ONNX_FILE), config, model_class.batch_tokens)
    return TaggingPipeline(model, tokenizer, task="token-classification", precision=precision, device="cpu")


def _class_and_tokenizer(location: Location) -> tuple[Any, Any]:
    config = read_config(location)
    saved_as = config.get("architectures") or [None]
    bases = [str(reference).rpartition(".")[2] for reference in config.get("auto_map", {}).values()]  # For a subclass
    architecture = next(
        (name for name in (saved_as[0], *sorted(bases, key=len, reverse=True)) if name in _MODELS), None
    )
    if architecture is None:
        raise ValueError(f"{location} is neither a charword model nor a tagger: its architecture is {saved_as[0]}.")
    return _MODELS[architecture], _TOKENIZERS[_MODELS[architecture].config_class].from_pretrained(location)


def read_config(location: Location) -> dict[str, Any]:
    """The saved config of any model, or an error that says in a line why there is none."""
    try:
        config, _ = PreTrainedConfig.get_config_dict(location)
    except OSError as error:
        if Path(location).is_dir():
            raise
        raise FileNotFoundError(
            f"Cannot find the model {location}: it is not a folder, and the Hub did not give a model of that name. "
            f"If it is private, run `hf auth login`. ({str(error.__context__ or error).splitlines()[0][:200]})"
        ) from error
    if not config:
        raise FileNotFoundError(f"{location} holds no model: it has no config.json.")
    return config
