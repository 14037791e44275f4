"""The tagging head of both model families: a softmax or a CRF over units, with outputs for each token."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization
from transformers.utils import ModelOutput

from ..configuration.configuration_base import CharwordConfig
from ..configuration.saved_format import IGNORED_LABEL, RULED_OUT_LOGIT, TokenRole
from .crf import CRF
from .label_rules import LabelRules, label_rules
from .ragged import take
from .units import Units


@dataclass
class TaggerOutput(ModelOutput):
    """
    Args:
        loss: The mean negative log-likelihood of a labelled unit, when `labels` are given.
        logits: [batch, tokens, labels]. Their argmax is the best tag sequence; under a CRF they are max-marginals.
        probabilities: [batch, tokens, labels], those of each token's unit, when `output_probabilities` is set.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    probabilities: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None


class TaggingHead(nn.Module):
    def __init__(self, config: CharwordConfig, input_size: int) -> None:
        super().__init__()
        self.config = config
        self.crf = (
            CRF(config.num_labels, scheme=config.crf_scheme, constrained=config.crf_constrained)
            if config.use_crf
            else None
        )
        self.classifier = nn.Linear(input_size, self.crf.num_states if self.crf else config.num_labels)

    def forward(
        self,
        features: Tensor,
        units: Units,
        labels: Tensor | None = None,
        output_probabilities: bool = False,
        loss_only: bool = False,
    ) -> dict[str, Tensor | None]:
        """The fields of a `TaggerOutput`, from `features` [batch, units, size] and `labels` [batch, tokens]."""
        rules = label_rules(self.config.labels, features.device)
        emissions = self.classifier(features)
        emissions = emissions.to(torch.promote_types(emissions.dtype, torch.float32))
        loss = None if labels is None else self._loss(emissions, _unit_labels(labels, units, rules), rules)
        if loss_only:
            return {"loss": loss}
        logits = self.crf.max_marginals(emissions, units.counts, rules) if self.crf else emissions
        probabilities = None
        if output_probabilities:
            probabilities = self.crf.marginals(emissions, units.counts, rules) if self.crf else emissions.softmax(2)
            probabilities = take(probabilities, units.of_tokens)
        return {
            "loss": loss,
            "logits": _token_logits(logits.clamp(min=RULED_OUT_LOGIT), units, rules),
            "probabilities": probabilities,
        }

    def _loss(self, emissions: Tensor, labels: Tensor, rules: LabelRules) -> Tensor:
        if self.crf:
            total = self.crf.negative_log_likelihood(emissions, labels, rules).sum()
        else:
            total = functional.cross_entropy(emissions.flatten(0, 1), labels.flatten(), reduction="sum")
        return total / (labels != IGNORED_LABEL).sum().clamp(min=1)


def init_crf(module: nn.Module) -> None:
    """A model's `_init_weights` calls this, since loading discards the values set by a constructor."""
    if isinstance(module, CRF):
        for scores in module.parameters():
            initialization.zeros_(scores)


def _unit_labels(labels: Tensor, units: Units, rules: LabelRules) -> Tensor:
    """[batch, units]. Raw text has no word boundaries, so every unit of a labelled word has to learn its tag."""
    labels, roles = take(labels, units.first_tokens), take(units.roles, units.first_tokens)
    positions = torch.arange(labels.shape[1], device=labels.device)
    word_labels = take(labels, (positions * (roles == TokenRole.WORD)).cummax(1).values)
    inherits = (labels == IGNORED_LABEL) & (word_labels != IGNORED_LABEL)
    labels = torch.where(inherits, rules.as_rest[word_labels.clamp(min=0)], labels)
    return labels.masked_fill(~units.mask, IGNORED_LABEL)


def _token_logits(logits: Tensor, units: Units, rules: LabelRules) -> Tensor:
    """Spread each unit's tag over its tokens, so that grouping tokens by `B-` and `I-` finds whole entities."""
    unchanged = torch.arange(logits.shape[2], device=logits.device)
    as_piece = torch.where(rules.as_rest == IGNORED_LABEL, unchanged, rules.as_rest)
    pieces, gaps = (
        torch.full_like(logits, RULED_OUT_LOGIT).scatter_reduce(2, renaming.expand_as(logits), logits, "amax")
        for renaming in (as_piece, rules.as_gap)
    )
    form = (units.roles == TokenRole.PIECE).long() + 2 * (
        units.roles == TokenRole.GAP
    ).long()  # Indexes the stack below.
    return take(torch.stack([logits, pieces, gaps], dim=2).flatten(1, 2), 3 * units.of_tokens + form)
