"""The token-classification pipeline of both model families."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..configuration.tag_schemes import OUTSIDE, Span, marks_entities, spans_from_tags, tags_from_spans
from .pipeline_base import UnitPipeline, UnitResults, joined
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

    def _sanitize_parameters(
        self,
        *,
        is_split_into_words: bool | None = None,
        delimiter: str | None = None,
        aggregation_strategy: str | None = None,
        ignore_labels: Collection[str] | None = None,
        stride: int | None = None,
        **loading_options: Any,
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        """
        Args:
            delimiter: Joins pre-split words into the text that offsets refer to. A space by default.
            aggregation_strategy: `"none"` gives each unit's tag. The stock class's other strategies all give entities,
                since the model gives a word one tag.
            ignore_labels: Tags or entity types to leave out; `O` by default.
            stride: Accepted for code written for the stock class. Long text is always read in overlapping windows.
        """
        if unknown := loading_options.keys() - {"local_files_only", "num_workers"}:
            raise TypeError(f"Unknown pipeline options: {', '.join(sorted(unknown))}.")
        strategy = getattr(aggregation_strategy, "value", aggregation_strategy)
        if strategy is not None and strategy.lower() not in _AGGREGATION_STRATEGIES:
            raise ValueError(f"`aggregation_strategy` must be one of {_AGGREGATION_STRATEGIES}, not {strategy!r}.")
        postprocess = {
            "delimiter": delimiter,
            "aggregate": None if strategy is None else strategy.lower() != "none",
            "ignore_labels": ignore_labels,
        }
        preprocess = {} if is_split_into_words is None else {"is_split_into_words": is_split_into_words}
        return preprocess, {}, {name: value for name, value in postprocess.items() if value is not None}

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
    ) -> list[dict[str, Any]]:
        text, offsets = joined(results, delimiter)
        starts, ends = offsets.T.tolist()
        scores = results.values[:, 1].tolist()
        return [
            {
                **({"entity_group": label} if aggregate else {"entity": label, "index": first}),
                "score": sum(scores[first:stop]) / (stop - first),
                "word": text[starts[first] : ends[stop - 1]],
                "start": starts[first],
                "end": ends[stop - 1],
            }
            for first, stop, label in self._spans(results, aggregate)
            if label not in ignore_labels
        ]

    def tag_words(self, sentences: Iterable[Sequence[str]]) -> Iterator[list[str]]:
        """One tag for each word of each pre-split sentence, with entities in well-formed BIO."""
        finds_entities = marks_entities(self.model.config.labels)
        for results in self.unit_results(sentences, pre_split=True):
            # A word that has no tokens, such as a space, is outside unless an entity spans it.
            words = results.spans[:, 0].tolist()
            spans = [Span(words[first], words[stop - 1] + 1, label) for first, stop, label in self._spans(results)]
            if finds_entities:
                yield tags_from_spans(spans, len(results.text))
            else:
                tags = {span.start: span.label for span in spans}
                yield [tags.get(word, OUTSIDE) for word in range(len(results.text))]

    def _spans(self, results: UnitResults, aggregate: bool = True) -> list[Span]:
        labels = self.model.config.labels
        tags = [labels[index] for index in results.values[:, 0].astype(int).tolist()]
        if aggregate and marks_entities(labels):
            return spans_from_tags(tags)
        return [Span(unit, unit + 1, tag) for unit, tag in enumerate(tags)]
