"""Contextual string embeddings and word-aligned attention, as Hugging Face models.

Names are imported on first use, so that `import charword` and `charword --help` need no torch.
"""

import importlib
from typing import Any

_MODULES = {
    "BertWordAlignedConfig": "pipelines.loading",
    "BertWordAlignedForTokenClassification": "pipelines.loading",
    "BertWordAlignedModel": "pipelines.loading",
    "WordAlignedTokenizer": "pipelines.loading",
    "CharLMConfig": "pipelines.loading",
    "CharLMForCausalLM": "pipelines.loading",
    "CharLMForTokenClassification": "pipelines.loading",
    "CharLMModel": "pipelines.loading",
    "CharLMTokenizer": "pipelines.loading",
    "load": "pipelines.loading",
    "register_segmenter": "tokenization.segmenters",
    "EntityMetric": "training.metrics",
    "InputError": "training.corpora.text_files",
    "ReadOptions": "training.corpora.sentences",
    "convert": "training.flair.conversion",
    "embed_file": "training.bulk_embedding",
    "evaluate": "training.evaluation",
    "export_onnx": "training.onnx_export",
    "inspect_corpus": "training.corpora.summary",
    "push": "training.publishing",
    "read_corpus": "training.corpora.reader",
    "tag_file": "training.bulk_tagging",
    "train_lm": "training.language_model",
    "train_tagger": "training.tagger",
    "train_word_aligned": "training.word_aligned",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
