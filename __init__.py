"""Contextual string embeddings and word-aligned attention, as Hugging Face models.

Names are imported on first use, so that `import charword` and `charword --help` need no torch.
"""

import importlib
from typing import Any

_EXPORTS = {
    # Importing this module also registers the classes with transformers' Auto classes.
    "inference.loading": (
        "BertWordAlignedConfig",
        "WordAlignedTokenizer",
        "BertWordAlignedModel",
        "BertWordAlignedForTokenClassification",
        "BertWordAlignedForSequenceClassification",
        "BertWordAlignedForQuestionAnswering",
        "CharLMConfig",
        "CharLMTokenizer",
        "CharLMModel",
        "CharLMForCausalLM",
        "CharLMForTokenClassification",
        "bundled_folder",
        "load",
    ),
    "tokenization.segmenters.lexicon": ("Lexicon",),
    "tokenization.segmenters.segmenter_registry": ("register_segmenter",),
    "inference.bulk_embedding": ("embed_file",),
    "inference.bulk_tagging": ("tag_file",),
    "corpora.reader": ("read_corpus",),
    "corpora.reading": ("ReadOptions",),
    "corpora.summary": ("inspect_corpus",),
    "corpora.text_files": ("InputError",),
    "serving.demo": ("demo",),
    "evaluation.scoring": ("evaluate",),
    "conversion.flair.conversion": ("convert",),
    "training.language_model": ("train_lm",),
    "training.lexicons": ("distil_lexicon",),
    "evaluation.metrics": ("AnswerMetric", "ClassMetric", "EntityMetric"),
    "conversion.onnx_export": ("export_onnx",),
    "serving.service": ("serve",),
    "serving.publishing": ("push",),
    "training.distilling.distillation": ("distil",),
    "training.tagger": ("train_tagger",),
    "training.word_aligned": ("train_word_aligned",),
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
