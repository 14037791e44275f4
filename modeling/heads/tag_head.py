"""One tag for each unit, from a softmax or a CRF."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...configuration.configuration_base import CharwordConfig
from ...configuration.saved_format import IGNORED_LABEL
from ..crf import CRF
from ..label_rules import LabelRules, label_rules
from ..ragged import length_mask
from ..sentences import Rows, unit_sentences
from ..units import Units
from .head import Head


class TagHead(Head, name="tags"):
    def __init__(self, config: CharwordConfig, input_size: int) -> None:
        super().__init__(config, input_size)
        self.crf = (
            CRF(config.num_labels, scheme=config.crf_scheme, constrained=config.crf_constrained)
            if config.use_crf
            else None
        )
        self.classifier = nn.Linear(input_size, self.crf.num_states if self.crf else config.num_labels)

    def loss(self, features: Tensor, units: Units, labels: Tensor) -> Tensor:
        emissions = self._emissions(features)
        if self.crf:
            chains, rules = self._chains(units)
            gold = chains.split(labels)
            gold = gold.masked_fill(~length_mask(chains.lengths, gold.shape[1]), IGNORED_LABEL)
            total = self.crf.negative_log_likelihood(chains.split(emissions), gold, rules).sum()
        else:
            total = functional.cross_entropy(emissions.flatten(0, 1), labels.flatten(), reduction="sum")
        return total / (labels != IGNORED_LABEL).sum().clamp(min=1)

    def tag_scores(self, features: Tensor, units: Units, with_probabilities: bool) -> tuple[Tensor, Tensor | None]:
        emissions = self._emissions(features)
        if not self.crf:
            return emissions, emissions.softmax(2) if with_probabilities else None
        chains, rules = self._chains(units)
        scored = chains.split(emissions), chains.lengths, rules
        logits = chains.join(self.crf.max_marginals(*scored))
        return logits, chains.join(self.crf.marginals(*scored)) if with_probabilities else None

    def _chains(self, units: Units) -> tuple[Rows, LabelRules]:
        rules = label_rules(self.config.labels, units.roles.device)
        return unit_sentences(units, bool(self.config.context_tokens)), rules

    def _emissions(self, features: Tensor) -> Tensor:
        emissions = self.classifier(features)
        return emissions.to(torch.promote_types(emissions.dtype, torch.float32))
