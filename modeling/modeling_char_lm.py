"""Contextual string embeddings (Akbik, Blythe and Vollgraf, COLING 2018): character LMs and the tagger on them."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import GenerationMixin
from transformers.utils import ModelOutput, can_return_tuple

from ..configuration.configuration_char_lm import CharLMConfig
from ..configuration.saved_format import IGNORED_LABEL
from .embedders.all_embedders import Embedder
from .heads.all_heads import Head
from .heads.head import TaggerOutput
from .lstm import BiLSTM, SharedDropout
from .modeling_base import CharwordPreTrainedModel, in_chosen_precision
from .ragged import attended_tokens, length_mask, reverse, take, true_positions
from .recurrent_lm import LSTMState, RecurrentLM
from .units import Units


@dataclass
class CharLMOutput(ModelOutput):
    """
    Args:
        last_hidden_state: [batch, tokens, size], each direction's state once it has read that token.
        word_vectors: [batch, units, size], the contextual string embeddings, when `token_roles` are given.
        word_mask: [batch, units], false for padding, whose vectors are 0.
    """

    last_hidden_state: Tensor | None = None
    word_vectors: Tensor | None = None
    word_mask: Tensor | None = None


@dataclass
class CharLMCausalOutput(ModelOutput):
    """
    Args:
        loss: The cross entropy of a token, averaged over the directions, when `labels` are given.
        logits: [batch, tokens, vocabulary], the forward LM's scores for the next token.
        cache: The forward LM's state, to pass back with the tokens that follow, when `use_cache` is set.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    cache: LSTMState | None = None

    @property
    def perplexity(self) -> Tensor | None:
        return None if self.loss is None else self.loss.exp()


class _Readings:
    """A batch, padded on either side, as each direction reads it: a newline, the text in its order, and a space."""

    def __init__(self, config: CharLMConfig, input_ids: Tensor, attention_mask: Tensor | None) -> None:
        self.config = config
        mask = attended_tokens(input_ids, attention_mask)
        self._attended, self.lengths = true_positions(mask)
        self._forward_steps = (mask.long().cumsum(1) - 1).clamp(min=0)  # [batch, tokens]

    def arrange(self, tokens: Tensor, direction: str) -> Tensor:
        """`tokens` [batch, tokens] in reading order, padded on the right."""
        tokens = take(tokens, self._attended)
        if direction == "forward":
            return tokens
        tokens = reverse(tokens, self.lengths)
        newline, space = self.config.bos_token_id, self.config.space_token_id
        steps = torch.arange(tokens.shape[1], device=tokens.device)
        starts_with_space = (steps == 0) & (tokens == space)
        ends_with_newline = (steps == self.lengths[:, None] - 1) & (tokens == newline)
        return tokens.masked_fill(starts_with_space, newline).masked_fill(ends_with_newline, space)

    def token_steps(self, direction: str) -> Tensor:
        """[batch, tokens], the step at which each token is read."""
        if direction == "forward":
            return self._forward_steps
        return (self.lengths[:, None] - 1 - self._forward_steps).clamp(min=0)

    def unit_steps(self, units: Units, direction: str) -> Tensor:
        """[batch, units], the step that gives each word's vector: just after the word, in reading order.

        That of a padding unit is the batch's last step, where little else is collected.
        """
        ends = take(self.token_steps(direction), units.last_tokens if direction == "forward" else units.first_tokens)
        steps = torch.minimum(ends + int(self.config.with_whitespace), (self.lengths[:, None] - 1).clamp(min=0))
        return steps.masked_fill(~units.mask, self._attended.shape[1] - 1)


class CharLMPreTrainedModel(CharwordPreTrainedModel):
    config_class = CharLMConfig
    base_model_prefix = "char_lm"
    batch_tokens = 16384
    training_tokens = 32768

    def __init__(self, config: CharLMConfig) -> None:
        super().__init__(config)
        if not config.with_whitespace:  # As in Chinese, where every token has a vector. Larger copies leave the cache.
            self.batch_tokens //= 2

    @torch.no_grad()
    def _init_weights(self, module: Any) -> None:
        if hasattr(module, "reset_parameters"):  # PyTorch's defaults: transformers' own are made for deep transformers.
            module.reset_parameters()

    def resize_token_embeddings(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("To add characters to a character LM, use `charword train lm --base`.")


class CharLMModel(CharLMPreTrainedModel):
    """A character LM for each direction. A word's vector joins their states just after they have read it."""

    def __init__(self, config: CharLMConfig) -> None:
        super().__init__(config)
        config.check_options()
        self.lms = nn.ModuleList(RecurrentLM(config) for _ in config.directions)
        self.post_init()

    def get_input_embeddings(self) -> Any:
        return self.lms[0].embedding if self.lms else None

    @in_chosen_precision
    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_roles: Tensor | None = None,
        word_vector_ids: Tensor | None = None,
    ) -> CharLMOutput:
        """`word_vector_ids` are read by the tagger alone, and accepted so that a tokenizer's output can be passed."""
        readings = self._readings(input_ids, attention_mask)
        outputs = [
            (way, lm.outputs_at(readings.arrange(input_ids, way), readings.lengths)) for way, lm in self._directions()
        ]
        states = torch.cat([take(output, readings.token_steps(way)) for way, output in outputs], dim=2)
        if attention_mask is not None:
            states = states * attention_mask[..., None]
        if token_roles is None:
            return CharLMOutput(last_hidden_state=states)
        units = Units.from_roles(token_roles)
        vectors = torch.cat([take(output, readings.unit_steps(units, way)) for way, output in outputs], dim=2)
        return CharLMOutput(states, vectors * units.mask[..., None], units.mask)

    @in_chosen_precision
    def embed(self, input_ids: Tensor, attention_mask: Tensor | None, token_roles: Tensor, **unused: Tensor) -> Tensor:
        """The word vectors alone, [batch, units, size], which is faster. Those of padding have no meaning."""
        readings, units = self._readings(input_ids, attention_mask), Units.from_roles(token_roles)
        vectors = [
            lm.outputs_at(readings.arrange(input_ids, way), readings.lengths, readings.unit_steps(units, way))
            for way, lm in self._directions()
        ]
        return torch.cat(vectors, dim=2)

    def _readings(self, input_ids: Tensor, attention_mask: Tensor | None) -> _Readings:
        if not self.lms:
            raise ValueError("This tagger has no language model, so it gives no contextual vectors.")
        return _Readings(self.config, input_ids, attention_mask)

    def _directions(self) -> list[tuple[str, Any]]:
        return list(zip(self.config.directions, self.lms, strict=True))


class CharLMForCausalLM(CharLMPreTrainedModel, GenerationMixin):
    """`CharLMModel` with a decoder for each direction. The loss is their mean; `logits` and `generate` run forward."""

    _is_stateful = True

    def __init__(self, config: CharLMConfig) -> None:
        super().__init__(config)
        self.char_lm = CharLMModel(config)
        self.dropout = nn.Dropout(config.lm_dropout)
        self.decoders = nn.ModuleList(nn.Linear(config.state_size, config.vocab_size) for _ in config.directions)
        self.post_init()

    def predict_next(
        self, index: int, ids: Tensor, state: LSTMState | None = None, lengths: Tensor | None = None
    ) -> tuple[Tensor, LSTMState]:
        """Logits [batch, length, vocabulary] from the LM `config.directions[index]`, for `ids` in its reading order."""
        outputs, state = self.char_lm.lms[index](ids, state, lengths)
        return self.decoders[index](self.dropout(outputs)), state

    @in_chosen_precision
    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_roles: Tensor | None = None,
        labels: Tensor | None = None,
        cache: LSTMState | None = None,
        use_cache: bool = False,
    ) -> CharLMCausalOutput:
        """
        Args:
            token_roles: Not read, and accepted so that a tokenizer's output can be passed whole.
            labels: `input_ids`, with -100 for what is not to be scored. The model shifts them.
            cache: The state after the tokens that precede `input_ids`.
        """
        if "forward" not in self.config.directions and labels is None:
            raise ValueError("This model has only a backward LM, which cannot continue a text.")
        if attention_mask is not None:
            attention_mask = attention_mask[:, -input_ids.shape[1] :]  # `generate` passes the whole past's mask.
        readings = _Readings(self.config, input_ids, attention_mask)
        output, losses = CharLMCausalOutput(), []
        for index, way in enumerate(self.config.directions):
            gives_logits = way == "forward" and output.logits is None
            if not gives_logits and labels is None:
                continue
            carry = (cache, readings.lengths if use_cache else None) if gives_logits else ()
            logits, state = self.predict_next(index, readings.arrange(input_ids, way), *carry)
            if gives_logits:
                output = CharLMCausalOutput(None, take(logits, readings.token_steps(way)), state if use_cache else None)
            if labels is not None:
                padding = ~length_mask(readings.lengths, logits.shape[1])
                targets = readings.arrange(labels, way).masked_fill(padding, IGNORED_LABEL)
                losses.append(functional.cross_entropy(logits[:, :-1].flatten(0, 1).float(), targets[:, 1:].flatten()))
        return CharLMCausalOutput(torch.stack(losses).mean() if losses else None, output.logits, output.cache)

    def prepare_inputs_for_generation(
        self, input_ids: Tensor, next_sequence_length: int | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        cache = kwargs.get("cache")
        return {
            "input_ids": input_ids if cache is None else input_ids[:, -(next_sequence_length or 1) :],
            "attention_mask": kwargs.get("attention_mask"),
            "cache": cache,
            "use_cache": kwargs.get("use_cache", True),
        }

    @classmethod
    def _supports_default_dynamic_cache(cls) -> bool:
        return False

    def _reorder_cache(self, cache: LSTMState, beams: Tensor) -> LSTMState:
        return cache[0][:, beams], cache[1][:, beams]


class CharLMForTokenClassification(CharLMPreTrainedModel):
    """A BiLSTM-CRF over contextual string embeddings, static word vectors and character features, or any of them."""

    def __init__(self, config: CharLMConfig) -> None:
        super().__init__(config)
        self.char_lm = CharLMModel(config)
        for name in config.embedder_names:
            self.add_module(name, Embedder.named(name)(config))
        size = sum(self.get_submodule(name).size for name in config.embedder_names)

        self.feature_dropout = nn.Sequential(
            SharedDropout(config.word_dropout, 2), SharedDropout(config.feature_dropout)
        )
        self.projection = nn.Linear(size, config.tagger_input_size) if config.tagger_input_size else None
        self.input_dropout = SharedDropout(config.input_dropout)
        sizes = [config.tagger_input_size or size, *[2 * config.tagger_hidden_size] * config.tagger_layers]
        self.layers = nn.ModuleList(BiLSTM(size, config.tagger_hidden_size) for size in sizes[:-1])
        self.output_dropout = SharedDropout(config.output_dropout)
        self.head = Head.named(config.head)(config, sizes[-1])
        self.post_init()
        self.apply_freezing()

    @classmethod
    def from_pretrained(cls, *args: Any, **kwargs: Any) -> Any:
        loaded = super().from_pretrained(*args, **kwargs)  # This makes every parameter trainable.
        (loaded[0] if isinstance(loaded, tuple) else loaded).apply_freezing()
        return loaded

    def apply_freezing(self) -> None:
        """Follow `config.freeze_lm` and `config.freeze_word_vectors`."""
        self.char_lm.requires_grad_(not self.config.freeze_lm)
        if self.config.word_vocab_size:
            self.word_vectors.requires_grad_(not self.config.freeze_word_vectors)

    @in_chosen_precision
    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_roles: Tensor | None = None,
        word_vector_ids: Tensor | None = None,
        labels: Tensor | None = None,
        lm_vectors: Tensor | None = None,
        output_probabilities: bool = False,
        output_spans: bool = False,
        loss_only: bool = False,
    ) -> TaggerOutput:
        """
        Args:
            token_roles: [batch, tokens], from the tokenizer.
            word_vector_ids: [batch, tokens], from the tokenizer of a model with static word vectors.
            labels: [batch, tokens], on each word's first token, with -100 elsewhere.
            lm_vectors: [batch, units, size], what `char_lm.embed` gives for these inputs, if it is already known.
            loss_only: Skips the decoding, which a training step does not need.
        """
        if token_roles is None or (self.config.word_vocab_size and word_vector_ids is None):
            raise ValueError("The tagger needs all the fields that its `CharLMTokenizer` gives.")
        units = Units.from_roles(token_roles)
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask, "word_vector_ids": word_vector_ids}
        if lm_vectors is not None:
            inputs["lm_vectors"] = lm_vectors if torch.is_grad_enabled() else lm_vectors.clone()
        elif self.config.directions:
            inputs["lm_vectors"] = self.char_lm.embed(input_ids, attention_mask, token_roles)
        features = [self.get_submodule(name)(inputs, units) for name in self.config.embedder_names]

        states = self.feature_dropout(torch.cat(features, 2) if features[1:] else features[0])  # [batch, units, size]
        if self.projection is not None:
            states = self.input_dropout(self.projection(states))
        for layer in self.layers:
            states = self.output_dropout(layer(states, units.counts))
        return self.head(
            states,
            units,
            labels,
            output_probabilities=output_probabilities,
            output_spans=output_spans,
            loss_only=loss_only,
        )
