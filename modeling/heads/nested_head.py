"""Entities that nest or overlap, as layers of tags from the outside in."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...configuration.configuration_base import CharwordConfig
from ...configuration.saved_format import IGNORED_LABEL
from ..label_rules import label_rules
from ..units import Units
from .head import FoundSpans, best_spans
from .tag_head import TagHead

_PLACES = 5  # Outside an entity, or its only, first, last or a middle unit
_INNER_SIZE = 256


class InnerLayer(TagHead):
    """Tags each unit from its features and its place in the entities of the layer around it."""

    def __init__(self, config: CharwordConfig, input_size: int) -> None:
        super().__init__(config, _INNER_SIZE)
        self.projection = nn.Linear(input_size, _INNER_SIZE)
        self.places = nn.Embedding(_PLACES, _INNER_SIZE)

    def within(self, around: Tensor, features: Tensor) -> Tensor:
        """This layer's own features, given the labels [batch, units] of the layer `around` it."""
        rules = label_rules(self.config.labels, features.device)
        is_entity, is_inside = (
            table[around.clamp(min=0)] & (around != IGNORED_LABEL) for table in (rules.is_entity, rules.is_inside)
        )
        places = is_entity * (1 + is_inside + 2 * functional.pad(is_inside[:, 1:], (0, 1)))
        return functional.gelu(self.projection(features) + self.places(places))


class NestedHead(TagHead, name="nested"):
    """The outer layer is a `TagHead`, and gives the `logits`. Labels of that layer alone train it alone."""

    def __init__(self, config: CharwordConfig, input_size: int) -> None:
        super().__init__(config, input_size)
        self.inner: Any = nn.ModuleList(InnerLayer(config, input_size) for _ in range(config.span_layers - 1))

    def loss(self, features: Tensor, units: Units, labels: Tensor, *inner_labels: Tensor) -> Tensor:
        layers = zip(self.inner, (labels, *inner_labels), inner_labels, strict=False)
        inner_losses = (layer.loss(layer.within(around, features), units, own) for layer, around, own in layers)
        return sum(inner_losses, super().loss(features, units, labels))

    def decode(self, features: Tensor, units: Units) -> list[FoundSpans]:
        """A row goes on to the next layer only while it has entities."""
        found, around = self._layer(self, features, units)
        rows, spans = list(range(len(found))), found
        for layer in self.inner:
            if not (kept := [index for index, each in enumerate(spans) if each.spans]):
                break
            rows, features, units = [rows[index] for index in kept], features[kept], Units(*(of[kept] for of in units))
            spans, around = self._layer(layer, layer.within(around[kept], features), units)
            for row, inner in zip(rows, spans, strict=True):
                known = set(found[row].spans)
                for span, score in zip(inner.spans, inner.scores, strict=True):
                    if span not in known:
                        found[row].spans.append(span)
                        found[row].scores.append(score)
        return found

    def _layer(self, layer: TagHead, features: Tensor, units: Units) -> tuple[list[FoundSpans], Tensor]:
        """Its spans, and its labels [batch, units]."""
        logits, probabilities = layer.tag_scores(features, units, True)
        assert probabilities is not None
        labels = torch.where(units.mask, logits.argmax(2), IGNORED_LABEL)
        return best_spans(logits, probabilities, units.counts, self.config.labels), labels
