"""What a tagger asks of its head, and the outputs that it builds from the answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers.utils import ModelOutput

from ...configuration.configuration_base import CharwordConfig
from ...configuration.documents import Span
from ...configuration.saved_format import RULED_OUT_LOGIT
from ...configuration.tag_schemes import marks_entities, spans_from_tags
from ..label_rules import label_rules
from ..named_parts import NamedPart
from ..ragged import take
from ..units import Units
from .token_tags import token_logits, unit_labels


class FoundSpans(NamedTuple):
    """What a head finds in one row."""

    spans: list[Span]
    """Over units, and they may overlap. Where the labels mark no entities, each unit is a span."""
    scores: list[float]
    unit_scores: np.ndarray
    """[units], the probability of each unit's own tag."""


@dataclass
class TaggerOutput(ModelOutput):
    """
    Args:
        loss: The mean negative log-likelihood of a labelled unit, when `labels` are given.
        logits: [batch, tokens, labels]. Their argmax is the best tag sequence; under a CRF they are max-marginals.
        probabilities: [batch, tokens, labels], those of each token's unit, when `output_probabilities` is set.
        found: For each row, in the place of those two, when `output_spans` is set.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    probabilities: Tensor | None = None
    found: list[FoundSpans] | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None


class Head(NamedPart):
    """Reads `features` [batch, units, input_size]. A head whose spans are more than its tags overrides `decode`."""

    def __init__(self, config: CharwordConfig, input_size: int) -> None:
        super().__init__()
        self.config = config

    def loss(self, features: Tensor, units: Units, labels: Tensor) -> Tensor:
        """The mean over the `labels` [batch, units] that are not -100. A head with inner layers also takes theirs."""
        raise NotImplementedError

    def tag_scores(self, features: Tensor, units: Units, with_probabilities: bool) -> tuple[Tensor, Tensor | None]:
        """Logits whose argmax is the best tags, and if asked their probabilities, each [batch, units, labels]."""
        raise NotImplementedError

    def decode(self, features: Tensor, units: Units) -> list[FoundSpans]:
        logits, probabilities = self.tag_scores(features, units, True)
        assert probabilities is not None
        return best_spans(logits, probabilities, units.counts, self.config.labels)

    @torch.compiler.disable  # It would unroll a CRF's loop, anew for each length.
    def forward(
        self,
        features: Tensor,
        units: Units,
        labels: Tensor | None = None,
        *,
        output_probabilities: bool = False,
        output_spans: bool = False,
        loss_only: bool = False,
    ) -> TaggerOutput:
        """`labels` and the logits are by token, as in transformers. Nested `labels` are [batch, tokens, layers]."""
        rules = label_rules(self.config.labels, features.device)
        loss = None
        if labels is not None:
            layers = torch.atleast_3d(labels).unbind(2)
            loss = self.loss(features, units, *(unit_labels(layer, units, rules) for layer in layers))
        if loss_only or output_spans:
            return TaggerOutput(loss, found=self.decode(features, units) if output_spans else None)
        logits, probabilities = self.tag_scores(features, units, output_probabilities)
        probabilities = None if probabilities is None else take(probabilities, units.of_tokens)
        return TaggerOutput(loss, token_logits(logits.clamp(min=RULED_OUT_LOGIT), units, rules), probabilities)


def best_spans(logits: Tensor, probabilities: Tensor, counts: Tensor, labels: Sequence[str]) -> list[FoundSpans]:
    """From scores [batch, units, labels]. A span's score is the mean probability of its tags."""
    best = logits.argmax(2)
    chances = probabilities.detach().gather(2, best[..., None])[..., 0].float().cpu().numpy()
    has_entities, found = marks_entities(labels), []
    for row, unit_scores, count in zip(best.tolist(), chances, counts.tolist(), strict=True):
        tags = [labels[index] for index in row[:count]]
        spans = spans_from_tags(tags) if has_entities else [Span(unit, unit + 1, tag) for unit, tag in enumerate(tags)]
        totals = list(accumulate(unit_scores[:count].tolist(), initial=0.0))
        scores = [min((totals[end] - totals[start]) / (end - start), 1.0) for start, end, _ in spans]
        found.append(FoundSpans(spans, scores, unit_scores[:count]))
    return found
