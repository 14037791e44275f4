"""Contextual string embeddings (Akbik, Blythe and Vollgraf, COLING 2018): character LMs and the tagger on them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Cache, GenerationMixin
from transformers.utils import ModelOutput, can_return_tuple

from ..configuration.configuration_char_lm import CharLMConfig
from ..configuration.saved_format import IGNORED_LABEL
from .embedders.all_embedders import Embedder
from .heads.all_heads import Head
from .heads.head import TaggerOutput
from .lstm import BiLSTM, SharedDropout
from .modeling_base import CharwordPreTrainedModel, in_chosen_precision
from .ragged import attended_tokens, length_mask, packed_places, take, take_flat
from .readings import Readings
from .recurrent_lm import LSTMState, RecurrentLM
from .sentences import Sentences, unit_sentences
from .units import Units


@dataclass
class CharLMOutput(ModelOutput):
    """
    Args:
        last_hidden_state: [batch, tokens, size], each direction's state once it has read that token.
        word_vectors: [batch, units, size], the contextual string embeddings, when `token_roles` are given.
        word_mask: [batch, units], false for padding, whose vectors are 0.
        hidden_states: The characters' embeddings and `last_hidden_state`, when `output_hidden_states` is set.
    """

    last_hidden_state: Tensor | None = None
    word_vectors: Tensor | None = None
    word_mask: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None


@dataclass
class CharLMCausalOutput(ModelOutput):
    """
    Args:
        loss: The cross entropy of a token, averaged over the directions, when `labels` are given.
        logits: [batch, tokens, vocabulary], the forward LM's scores for the next token.
        hidden_states: Those of `CharLMModel`.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None

    @property
    def perplexity(self) -> Tensor | None:
        return None if self.loss is None else self.loss.exp()


class CharLMPreTrainedModel(CharwordPreTrainedModel):
    config_class = CharLMConfig
    base_model_prefix = "char_lm"
    _supports_sdpa = True  # For a stacked encoder
    batch_tokens = 16384
    training_tokens = 32768

    def __init__(self, config: CharLMConfig) -> None:
        super().__init__(config)
        if not config.with_whitespace:  # As in Chinese, where every token has a vector. Larger copies leave the cache.
            self.batch_tokens //= 2
        if config.encoder_config is not None:
            self.batch_tokens = self.training_tokens = self.batch_tokens // 4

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
        encoder_pieces: Tensor | None = None,
        output_hidden_states: bool | None = None,
        **unsupported: Any,
    ) -> CharLMOutput:
        """It accepts the fields that only a tagger reads, so that a tokenizer's output can be passed whole."""
        _refuse(unsupported)
        readings = self._readings(input_ids, attention_mask)
        outputs = [
            (way, lm.outputs_at(readings.arrange(input_ids, way), readings.lengths)) for way, lm in self._directions()
        ]
        states = torch.cat([take(output, readings.token_steps(way)) for way, output in outputs], dim=2)
        states = states * attended_tokens(input_ids, attention_mask)[..., None]
        hidden_states = None
        if self.wants_hidden_states(output_hidden_states):
            hidden_states = torch.cat([lm.embedding(input_ids) for _, lm in self._directions()], dim=2), states
        if token_roles is None:
            return CharLMOutput(states, hidden_states=hidden_states)
        units = Units.from_roles(token_roles)
        vectors = torch.cat([take(output, readings.unit_steps(units, way)) for way, output in outputs], dim=2)
        return CharLMOutput(states, vectors * units.mask[..., None], units.mask, hidden_states)

    @in_chosen_precision
    def embed(self, input_ids: Tensor, attention_mask: Tensor | None, token_roles: Tensor, **unused: Tensor) -> Tensor:
        """The word vectors alone, [batch, units, size], which is faster. Those of padding have no meaning."""
        readings, units = self._readings(input_ids, attention_mask), Units.from_roles(token_roles)
        vectors = [
            lm.outputs_at(readings.arrange(input_ids, way), readings.lengths, readings.unit_steps(units, way))
            for way, lm in self._directions()
        ]
        return torch.cat(vectors, dim=2)

    def _readings(self, input_ids: Tensor, attention_mask: Tensor | None) -> Readings:
        if not self.lms:
            raise ValueError("This tagger has no language model, so it gives no contextual vectors.")
        return Readings(self.config, input_ids, attention_mask)

    def _directions(self) -> list[tuple[str, Any]]:
        return list(zip(self.config.directions, self.lms, strict=True))


class CharLMForCausalLM(CharLMPreTrainedModel, GenerationMixin):
    """`CharLMModel` with a decoder for each direction. The loss is their mean; `logits` and `generate` run forward."""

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
        carried: Cache | None = None,
        output_hidden_states: bool | None = None,
        **unsupported: Any,
    ) -> CharLMCausalOutput:
        """
        Args:
            token_roles: Not read, and accepted so that a tokenizer's output can be passed whole.
            labels: `input_ids`, with -100 for what is not to be scored. The model shifts them.
            carried: Holds the forward LM's state before `input_ids`, if any, and is given that after them.
        """
        _refuse(unsupported)
        readings, ways = Readings(self.config, input_ids, attention_mask), list(self.config.directions)
        if labels is None and "forward" not in ways:
            raise ValueError("This model has only a backward LM, which cannot continue a text.")
        forward = ways.index("forward") if "forward" in ways else None
        scores = {  # each [batch, length, vocabulary], in reading order
            index: self._scores(index, input_ids, readings, carried if index == forward else None)
            for index in range(len(ways))
            if index == forward or labels is not None
        }
        return CharLMCausalOutput(
            loss=None if labels is None else _mean_loss(scores.values(), labels, readings),
            logits=None if forward is None else take(scores[forward], readings.token_steps("forward")),
            hidden_states=self.char_lm(input_ids, attention_mask, output_hidden_states=True).hidden_states
            if self.wants_hidden_states(output_hidden_states)
            else None,
        )

    def _scores(self, index: int, input_ids: Tensor, readings: Readings, carried: Cache | None) -> Tensor:
        ids = readings.arrange(input_ids, self.config.directions[index])
        if carried is None:
            return self.predict_next(index, ids)[0]
        logits, state = self.predict_next(index, ids, _last_state(carried), readings.lengths)
        carried.update(*(part.transpose(0, 1)[:, :, None] for part in state), 0)
        return logits

    def prepare_inputs_for_generation(
        self, input_ids: Tensor, attention_mask: Tensor | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        # `generate` makes a cache and reorders it for beams, under a name that differs between releases.
        cache = next((value for value in kwargs.values() if isinstance(value, Cache)), None)
        unread = slice(None) if cache is None or _last_state(cache) is None else slice(-1, None)
        return {
            "input_ids": input_ids[:, unread],
            "attention_mask": attended_tokens(input_ids, attention_mask)[:, unread],
            "carried": cache,
            "output_hidden_states": kwargs.get("output_hidden_states"),
        }


class CharLMForTokenClassification(CharLMPreTrainedModel):
    """A BiLSTM-CRF over any mix of string embeddings, word vectors, character features and an encoder's states."""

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
        encoder_pieces: Tensor | None = None,
        lm_vectors: Tensor | None = None,
        output_probabilities: bool = False,
        output_spans: bool = False,
        loss_only: bool = False,
        output_hidden_states: bool | None = None,
        **unsupported: Any,
    ) -> TaggerOutput:
        """
        Args:
            token_roles: [batch, tokens], from the tokenizer.
            word_vector_ids: [batch, tokens], from the tokenizer of a model with static word vectors.
            labels: [batch, tokens], on each word's first token, with -100 elsewhere.
            encoder_pieces: [batch, tokens, slots], from the tokenizer of a model with an encoder.
            lm_vectors: [batch, units, size], what `char_lm.embed` gives for these inputs, if it is already known.
            loss_only: Skips the decoding, which a training step does not need.
            output_hidden_states: Adds each token's unit's stacked features, their projection and each BiLSTM's states.
        """
        _refuse(unsupported)
        optional = (self.config.word_vocab_size, word_vector_ids), (self.config.encoder_config, encoder_pieces)
        if token_roles is None or any(is_needed and field is None for is_needed, field in optional):
            raise ValueError("The tagger needs all the fields that its `CharLMTokenizer` gives.")
        units = Units.from_roles(token_roles)
        inputs = {"input_ids": input_ids, "attention_mask": attention_mask, "word_vector_ids": word_vector_ids}
        inputs["encoder_pieces"] = encoder_pieces
        if lm_vectors is not None:
            inputs["lm_vectors"] = lm_vectors if torch.is_grad_enabled() else lm_vectors.clone()
        elif self.config.directions:
            inputs["lm_vectors"] = self._lm_vectors(input_ids, attention_mask, units)
        features = [self.get_submodule(name)(inputs, units) for name in self.config.embedder_names]

        states = [self.feature_dropout(torch.cat(features, 2) if features[1:] else features[0])]  # [batch, units, size]
        if self.projection is not None:
            states.append(self.input_dropout(self.projection(states[-1])))
        sentences = unit_sentences(units, bool(self.config.context_tokens))
        for layer in self.layers:
            states.append(sentences.join(self.output_dropout(layer(sentences.split(states[-1]), sentences.lengths))))
        wanted = {"output_probabilities": output_probabilities, "output_spans": output_spans, "loss_only": loss_only}
        tagged = self.head(states[-1], units, labels, **wanted)
        if not self.wants_hidden_states(output_hidden_states):
            return tagged
        return TaggerOutput(**tagged, hidden_states=tuple(take(layer, units.of_tokens) for layer in states))

    def _lm_vectors(self, input_ids: Tensor, attention_mask: Tensor | None, units: Units) -> Tensor:
        """The LMs read each sentence by itself, as they did when their vectors were cached."""
        if not self.config.context_tokens:
            return self.char_lm.embed(input_ids, attention_mask, units.roles)
        mask = attended_tokens(input_ids, attention_mask)
        sentences = Sentences(mask & ((input_ids == self.config.bos_token_id) | (mask.long().cumsum(1) == 1)), mask)
        roles = sentences.split(units.roles) * sentences.mask
        vectors = self.char_lm.embed(sentences.split(input_ids), sentences.mask, roles)
        in_order, _ = packed_places(Units.from_roles(roles).mask)
        return take_flat(vectors, functional.pad(in_order, (0, 1))[packed_places(units.mask)[1]])

    def new_layers(self) -> list[str]:
        pretrained = ("encoder_states", "word_vectors" if self.config.freeze_word_vectors else "")
        return [name for name in super().new_layers() if name not in pretrained]


def _mean_loss(scores: Iterable[Tensor], labels: Tensor, readings: Readings) -> Tensor:
    """The cross entropy of the next token, over each direction's `scores` in turn."""
    losses = []
    for way, logits in zip(readings.config.directions, scores, strict=True):
        targets = readings.arrange(labels, way)
        targets = targets.masked_fill(~length_mask(readings.lengths, targets.shape[1]), IGNORED_LABEL)
        losses.append(functional.cross_entropy(logits[:, :-1].flatten(0, 1).float(), targets[:, 1:].flatten()))
    return torch.stack(losses).mean()


def _last_state(cache: Cache) -> LSTMState | None:
    """The hidden and cell states stand as the first layer's keys and values, each [batch, layers, calls, hidden]."""
    if not cache.get_seq_length():
        return None
    hidden, cell = (part[:, :, -1].transpose(0, 1) for part in (cache.layers[0].keys, cache.layers[0].values))
    return hidden.contiguous(), cell.contiguous()


def _refuse(arguments: Mapping[str, Any]) -> None:
    """Wrappers such as PEFT's pass every argument of a transformer, unset."""
    if given := [name for name, value in arguments.items() if value is not None and value is not False]:
        raise TypeError(f"A character LM takes no `{given[0]}`.")
