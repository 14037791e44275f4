"""The config of BERT with multi-source word-aligned attention."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from transformers import AutoConfig

from .configuration_base import CharwordConfig, as_encoder_config

DEFAULT_SEGMENTERS = ("jieba", "icu", "news")
_HEADS = ("ForTokenClassification", "ForSequenceClassification", "ForQuestionAnswering")


def source_name(segmenter: str | os.PathLike[str]) -> str:
    """What a model calls a segmenter, which for a lexicon is its file's name without the folders."""
    return Path(segmenter).name


class BertWordAlignedConfig(CharwordConfig):
    """The paper's form is `pooling_axis="queries", fusion="sources"`, and that of its authors' code is
    `pooling_axis="keys", fusion="with-encoder", use_relu=True`. Both have `attention_init="random"` and
    `word_places=False`. See `CharwordConfig` for the CRF's options.

    Args:
        encoder_config: The config of any BERT-like encoder.
        segmenters: One name for each source of word boundaries. With none, the model is the plain encoder.
        num_word_heads: Attention heads for each source. With 0 there is no word-aligned attention.
        word_places: Whether each token's embedding is told its place in each source's word.
        pooling_axis: `"queries"` makes a word's tokens attend alike; `"keys"` has them attended to alike.
        fusion: `"sources"` is Σ tanh(Hₘ W). `"with-encoder"` adds tanh(H W) for the encoder's own states H.
            `"residual"` adds H itself, and starts W at 0, so that training starts from the plain encoder.
        attention_init: `"identity"` starts each token attending to itself, so that pooling gives it its word. From
            `"random"` weights attention starts almost even, which pooling leaves as it is.
        use_relu: Whether a ReLU follows the query, key, value and output projections.
        dropout: On the attention weights, on each source's output, and before the task's head.
        stock_layers: Whether a tagger has the layers that a stock one has before its classifier, as ModernBERT's.
        reads_pairs: Whether a classifier was trained on pairs of texts, where that is known.
        has_unanswerable: Whether the model learnt that a question can have no answer, which it may then give.
    """

    model_type = "bert-word-aligned"
    sub_configs: ClassVar = {"encoder_config": AutoConfig}
    keys_to_ignore_at_inference: ClassVar = ["probabilities", "hidden_states", "attentions"]
    modeling_module = "..modeling.modeling_word_aligned"
    auto_classes: ClassVar = {
        "BertWordAlignedModel": {"AutoModel": "BertWordAlignedModel"},
        **{
            f"BertWordAligned{head}": {
                "AutoModel": "BertWordAlignedModel",
                f"AutoModel{head}": f"BertWordAligned{head}",
            }
            for head in _HEADS
        },
    }
    pipelines: ClassVar = {
        **CharwordConfig.pipelines,
        "AutoModelForSequenceClassification": (
            "text-classification",
            "..pipelines.classification_pipeline",
            "ClassificationPipeline",
        ),
        "AutoModelForQuestionAnswering": ("question-answering", "..pipelines.answering_pipeline", "AnsweringPipeline"),
    }

    encoder_config: Any = None
    segmenters: Sequence[str] = DEFAULT_SEGMENTERS
    num_word_heads: int = 1
    pooling_axis: str = "queries"
    fusion: str = "residual"
    attention_init: str = "identity"
    word_places: bool = True
    use_relu: bool = False
    dropout: float = 0.1
    stock_layers: bool = False
    reads_pairs: bool | None = None
    has_unanswerable: bool = False
    initializer_range: float = 0.02

    def __post_init__(self, **kwargs: Any) -> None:
        self.encoder_config = as_encoder_config(self.encoder_config or {})
        super().__post_init__(**kwargs)

    @property
    def hidden_size(self) -> int:
        return self.encoder_config.hidden_size

    def get_text_config(self, *args: Any, **kwargs: Any) -> Any:
        """The config that holds the vocabulary, which `resize_token_embeddings` and the Trainer update."""
        return self.encoder_config

    def check_options(self) -> None:
        super().check_options()
        self._check_choice("pooling_axis", "queries", "keys")
        self._check_choice("fusion", "sources", "with-encoder", "residual")
        self._check_choice("attention_init", "identity", "random")
        if self.num_word_heads < 0 or self.hidden_size % (self.num_word_heads or 1):
            raise ValueError(f"{self.num_word_heads} heads do not divide the hidden size of {self.hidden_size}.")
