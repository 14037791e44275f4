"""The token-classification pipeline of both model families."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..configuration.tag_schemes import OUTSIDE, Span, marks_entities, spans_from_tags, tags_from_spans
from .highlighting import Entities, TaggedTexts
from .unit_pipeline import UnitPipeline, UnitResults, joined
from .windows import EncodedWindow

_AGGREGATION_STRATEGIES = ("simple", "first", "average", "max", "none")


class TaggingPipeline(UnitPipeline):
    """Finds whole entities in text of any length. `word` is always `text[start:end]`.

    `score` is the mean probability of the entity's tags, which under a CRF are its marginals. A model whose labels
    mark no entities, such as parts of speech, gives one item for each word.

    Example:
        >>> tagger("我在北京大学读书")
        [{'entity_group': 'ORG', 'score': 0.99, 'word': '北京大学', 'start': 2, 'end': 6}]
    """

    _list_type = TaggedTexts

    def _sanitize_parameters(
        self,
        *,
        aggregation_strategy: str | None = None,
        ignore_labels: Collection[str] | None = None,
        stride: int | None = None,
        **others: Any,
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        """
        Args:
            aggregation_strategy: `"none"` gives each unit's tag. The stock class's other strategies all give entities,
                since the model gives a word one tag.
            ignore_labels: Tags or entity types to leave out; `O` by default.
            stride: Accepted for code written for the stock class. Long text is always read in overlapping windows.
        """
        preprocess, forward, postprocess = super()._sanitize_parameters(**others)
        if aggregation_strategy is not None:
            strategy = getattr(aggregation_strategy, "value", aggregation_strategy).lower()
            if strategy not in _AGGREGATION_STRATEGIES:
                raise ValueError(f"`aggregation_strategy` must be one of {_AGGREGATION_STRATEGIES}, not {strategy!r}.")
            postprocess["aggregate"] = strategy != "none"
        if ignore_labels is not None:
            postprocess["ignore_labels"] = ignore_labels
        return preprocess, forward, postprocess

    def _forward(self, batch: dict[str, Tensor]) -> Tensor:
        """[batch, tokens, 2], each token's label and its probability."""
        output = self.model(**batch, output_probabilities=True, return_dict=True)
        labels = output.logits.argmax(2, keepdim=True)
        return torch.cat([labels.float(), output.probabilities.gather(2, labels).float()], dim=2)

    def _read(self, values: np.ndarray, encoded: EncodedWindow) -> np.ndarray:
        return values[encoded.tokens]

    def postprocess(
        self,
        results: UnitResults,
        *,
        delimiter: str = " ",
        aggregate: bool = True,
        ignore_labels: Collection[str] = (OUTSIDE,),
    ) -> Entities:
        spans = [span for span in self._spans(results, aggregate) if span.label not in ignore_labels]
        text, offsets = joined(results, delimiter)
        if not spans:
            return Entities([], text)
        firsts, stops = np.array([span[:2] for span in spans]).T
        totals = np.append(0, results.values[:, 1].cumsum(dtype=np.float64))
        scores = ((totals[stops] - totals[firsts]) / (stops - firsts)).clip(0, 1)
        found = zip(spans, scores.tolist(), offsets[firsts, 0].tolist(), offsets[stops - 1, 1].tolist(), strict=True)
        entities = (
            {
                **({"entity_group": span.label} if aggregate else {"entity": span.label, "index": span.start}),
                "score": score,
                "word": text[start:end],
                "start": start,
                "end": end,
            }
            for span, score, start, end in found
        )
        return Entities(entities, text)

    def tag_words(self, sentences: Iterable[Sequence[str]]) -> Iterator[list[str]]:
        """One tag for each word of each pre-split sentence, with entities in well-formed BIO."""
        return map(self.word_tags, self.results(self.preprocess(sentences, is_split_into_words=True)))

    def word_tags(self, results: UnitResults) -> list[str]:
        """One tag for each pre-split word, or for each unit of raw text."""
        spans, count = self._spans(results), len(results.spans)
        if not isinstance(results.text, str):
            # A word that has no tokens, such as a space, is outside unless an entity spans it.
            words, count = results.spans[:, 0].tolist(), len(results.text)
            spans = [Span(words[first], words[stop - 1] + 1, label) for first, stop, label in spans]
        if marks_entities(self.model.config.labels):
            return tags_from_spans(spans, count)
        tags = {span.start: span.label for span in spans}
        return [tags.get(word, OUTSIDE) for word in range(count)]

    def _spans(self, results: UnitResults, aggregate: bool = True) -> list[Span]:
        labels = self.model.config.labels
        tags = [labels[index] for index in results.values[:, 0].astype(int).tolist()]
        if aggregate and marks_entities(labels):
            return spans_from_tags(tags)
        return [Span(unit, unit + 1, tag) for unit, tag in enumerate(tags)]
