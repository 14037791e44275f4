"""transformers gives labels and expects logits by token, where a head works on units."""

import torch
from torch import Tensor

from ...configuration.saved_format import IGNORED_LABEL, RULED_OUT_LOGIT, TokenRole
from ..label_rules import LabelRules
from ..ragged import take
from ..units import Units


def unit_labels(labels: Tensor, units: Units, rules: LabelRules) -> Tensor:
    """[batch, units]. Raw text has no word boundaries, so every unit of a labelled word has to learn its tag."""
    labels, roles = take(labels, units.first_tokens), take(units.roles, units.first_tokens)
    positions = torch.arange(labels.shape[1], device=labels.device)
    word_labels = take(labels, (positions * (roles == TokenRole.WORD)).cummax(1).values)
    inherits = (labels == IGNORED_LABEL) & (word_labels != IGNORED_LABEL)
    labels = torch.where(inherits, rules.as_rest[word_labels.clamp(min=0)], labels)
    return labels.masked_fill(~units.mask, IGNORED_LABEL)


def token_logits(logits: Tensor, units: Units, rules: LabelRules) -> Tensor:
    """Spread each unit's tag over its tokens, so that grouping tokens by `B-` and `I-` finds whole entities."""
    unchanged = torch.arange(logits.shape[2], device=logits.device)
    as_piece = torch.where(rules.as_rest == IGNORED_LABEL, unchanged, rules.as_rest)
    pieces, gaps = (
        torch.full_like(logits, RULED_OUT_LOGIT).scatter_reduce(2, renaming.expand_as(logits), logits, "amax")
        for renaming in (as_piece, rules.as_gap)
    )
    form = (units.roles == TokenRole.PIECE).long() + 2 * (units.roles == TokenRole.GAP).long()  # Its place below
    return take(torch.stack([logits, pieces, gaps], dim=2).flatten(1, 2), 3 * units.of_tokens + form)
