"""BERT, or any encoder like it, under multi-source word-aligned attention."""

import os
from typing import Any

import torch
from torch import Tensor, nn
from transformers import initialization
from transformers.modeling_outputs import BaseModelOutput, QuestionAnsweringModelOutput, SequenceClassifierOutput
from transformers.utils import can_return_tuple

from ..configuration.configuration_word_aligned import BertWordAlignedConfig, source_name
from ..configuration.saved_format import RULED_OUT_LOGIT, TokenRole
from .crf import CRF
from .encoders import new_encoder, new_stock_layers, pretrained_encoder
from .heads.all_heads import Head
from .heads.head import TaggerOutput
from .modeling_base import CharwordPreTrainedModel, in_chosen_precision
from .ragged import attended_tokens, take
from .units import Units
from .word_aligned_attention import INITIAL_MAX_SHARE, MultiSourceAttention, WordAlignedAttention, WordPlaces


class BertWordAlignedPreTrainedModel(CharwordPreTrainedModel):
    config_class = BertWordAlignedConfig
    base_model_prefix = "word_aligned"
    _supports_sdpa = True
    supports_gradient_checkpointing = True
    batch_tokens = 768
    training_tokens = 1024

    @classmethod
    def from_encoder(cls, encoder: str | os.PathLike[str], **options: Any) -> Any:
        """A new model on a pretrained `encoder`, a Hub id or a folder. `options` are those of the config.

        Example:
            >>> BertWordAlignedForTokenClassification.from_encoder(
            ...     "google-bert/bert-base-chinese", id2label={0: "O", 1: "B-LOC", 2: "I-LOC"}, num_word_heads=2
            ... )
        """
        pretrained = pretrained_encoder(encoder)
        if "segmenters" in options:
            options["segmenters"] = list(map(source_name, options["segmenters"]))
        model = cls(BertWordAlignedConfig.from_options(encoder_config=pretrained.config, **options))
        model.base_model.encoder = pretrained
        return model.eval()

    def new_layers(self) -> list[str]:
        aligning = (name for name, _ in self.base_model.named_children() if name != "encoder")
        if self.base_model is self:
            return list(aligning)
        return [*super().new_layers(), *(f"{self.base_model_prefix}.{name}" for name in aligning)]

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, CRF):
            module.reset_parameters()
        elif isinstance(module, WordAlignedAttention):
            initialization.constant_(module.max_share, INITIAL_MAX_SHARE)
            if self.config.attention_init == "identity":
                initialization.copy_(module.query_key_value.weight, torch.eye(self.config.hidden_size).repeat(3, 1))
        elif getattr(module, "starts_at_zero", False):
            initialization.zeros_(module.weight)


class BertWordAlignedModel(BertWordAlignedPreTrainedModel):
    """The encoder and the word-aligned attention. `last_hidden_state` is their fusion, [batch, tokens, hidden]."""

    def __init__(self, config: BertWordAlignedConfig) -> None:
        super().__init__(config)
        config.check_options()
        self.encoder = new_encoder(config.encoder_config)
        self.word_places = (
            WordPlaces(len(config.segmenters), self.get_input_embeddings().embedding_dim)
            if config.segmenters and config.word_places
            else None
        )
        self.word_attention = MultiSourceAttention(config) if config.segmenters and config.num_word_heads else None
        self.post_init()

    def get_input_embeddings(self) -> Any:
        return self.encoder.get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.encoder.set_input_embeddings(value)

    @in_chosen_precision
    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        segmenter_word_ids: Tensor | None = None,
        token_roles: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> BaseModelOutput:
        """
        Args:
            segmenter_word_ids: [batch, tokens, segmenters], each token's word, counted from 1 with 0 for padding.
            token_roles: Read by the tagger alone, and accepted so that a tokenizer's output can be passed whole.
            output_hidden_states: Adds the encoder's, and then the fused states if there is word-aligned attention.
            kwargs: For the encoder, such as `output_attentions`.
        """
        tokens = {"input_ids": input_ids} if inputs_embeds is None else {"inputs_embeds": inputs_embeds}
        self._check_word_ids(segmenter_word_ids, *tokens.values())
        if self.word_places is not None:
            embedded = self.get_input_embeddings()(input_ids) if inputs_embeds is None else inputs_embeds
            tokens = {"inputs_embeds": embedded + self.word_places(segmenter_word_ids)}
        if token_type_ids is not None:  # Not every encoder has the argument.
            tokens["token_type_ids"] = token_type_ids
        if self.wants_hidden_states(output_hidden_states):
            kwargs["output_hidden_states"] = True
        encoded = self.encoder(**tokens, attention_mask=attention_mask, return_dict=True, **kwargs)
        states, hidden_states = encoded.last_hidden_state, encoded.hidden_states
        if self.word_attention is not None:
            states = self.word_attention(states, segmenter_word_ids)
            hidden_states = hidden_states and (*hidden_states, states)
        return BaseModelOutput(states, hidden_states, encoded.attentions)

    def _check_word_ids(self, word_ids: Tensor | None, tokens: Tensor | None) -> None:
        if tokens is None:
            raise ValueError("Give `input_ids` or `inputs_embeds`.")
        expected = (*tokens.shape[:2], len(self.config.segmenters))
        if self.config.segmenters and (word_ids is None or word_ids.shape != expected):
            raise ValueError(
                f"Expected `segmenter_word_ids` of shape {list(expected)}, from a `WordAlignedTokenizer` with the "
                f"segmenters {list(self.config.segmenters)}."
            )


class BertWordAlignedForTokenClassification(BertWordAlignedPreTrainedModel):
    """A tagger on `BertWordAlignedModel`, with a softmax or a CRF."""

    def __init__(self, config: BertWordAlignedConfig) -> None:
        super().__init__(config)
        self.word_aligned = BertWordAlignedModel(config)
        self.stock_layers = new_stock_layers(config.encoder_config) if config.stock_layers else nn.Sequential()
        self.dropout = nn.Dropout(config.dropout)
        self.head = Head.named(config.head)(config, config.hidden_size)
        self.post_init()

    @in_chosen_precision
    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        segmenter_word_ids: Tensor | None = None,
        token_roles: Tensor | None = None,
        labels: Tensor | None = None,
        output_probabilities: bool = False,
        output_spans: bool = False,
        loss_only: bool = False,
        **kwargs: Any,
    ) -> TaggerOutput:
        """
        Args:
            token_roles: [batch, tokens], from the tokenizer. Without them, every attended token is tagged on its own.
            labels: [batch, tokens], on each word's first token, with -100 elsewhere.
            loss_only: Skips the decoding, which a training step does not need.
        """
        encoded = self.word_aligned(
            input_ids, attention_mask, token_type_ids, segmenter_word_ids, return_dict=True, **kwargs
        )
        states = encoded.last_hidden_state
        if token_roles is None:
            token_roles = attended_tokens(states, attention_mask).long() * TokenRole.WORD
        units = Units.from_roles(token_roles)
        features = self.dropout(self.stock_layers(take(states, units.first_tokens)))
        tagged = self.head(
            features,
            units,
            labels,
            output_probabilities=output_probabilities,
            output_spans=output_spans,
            loss_only=loss_only,
        )
        return TaggerOutput(**tagged, hidden_states=encoded.hidden_states, attentions=encoded.attentions)


class BertWordAlignedForSequenceClassification(BertWordAlignedPreTrainedModel):
    """Classifies a text or a pair by the mean of its states. `[CLS]` is a word by itself, and would miss the words."""

    def __init__(self, config: BertWordAlignedConfig) -> None:
        super().__init__(config)
        self.word_aligned = BertWordAlignedModel(config)
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(config.hidden_size, config.num_labels)
        self.post_init()

    @in_chosen_precision
    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        segmenter_word_ids: Tensor | None = None,
        labels: Tensor | None = None,
        **kwargs: Any,
    ) -> SequenceClassifierOutput:
        """`labels` are [batch] classes, or else floats for regression or several labels, as `problem_type` says."""
        encoded = self.word_aligned(
            input_ids, attention_mask, token_type_ids, segmenter_word_ids, return_dict=True, **kwargs
        )
        states = encoded.last_hidden_state
        attended = attended_tokens(states, attention_mask)[..., None]
        logits = self.classifier(self.dropout((states * attended).sum(1) / attended.sum(1).clamp(min=1)))
        loss = None if labels is None else self.loss_function(labels, logits, self.config)
        return SequenceClassifierOutput(loss, logits, encoded.hidden_states, encoded.attentions)


class BertWordAlignedForQuestionAnswering(BertWordAlignedPreTrainedModel):
    """Scores each token as the first and as the last of the answer. Position 0 stands for no answer."""

    def __init__(self, config: BertWordAlignedConfig) -> None:
        super().__init__(config)
        self.word_aligned = BertWordAlignedModel(config)
        self.dropout = nn.Dropout(config.dropout)
        self.qa_outputs = nn.Linear(config.hidden_size, 2)
        self.post_init()

    @in_chosen_precision
    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        segmenter_word_ids: Tensor | None = None,
        start_positions: Tensor | None = None,
        end_positions: Tensor | None = None,
        **kwargs: Any,
    ) -> QuestionAnsweringModelOutput:
        """`start_positions` and `end_positions` are [batch], the answer's first and last tokens."""
        encoded = self.word_aligned(
            input_ids, attention_mask, token_type_ids, segmenter_word_ids, return_dict=True, **kwargs
        )
        states = encoded.last_hidden_state
        # Padding would otherwise take a share of the softmax, and make the loss depend on the batch.
        is_padding = ~attended_tokens(states, attention_mask)[..., None]
        starts, ends = self.qa_outputs(self.dropout(states)).masked_fill(is_padding, RULED_OUT_LOGIT).unbind(2)
        loss = self.loss_function(starts, ends, start_positions, end_positions)
        return QuestionAnsweringModelOutput(loss, starts, ends, encoded.hidden_states, encoded.attentions)
