"""The token-classification pipeline of both model families."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, tee
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..configuration.tag_schemes import as_first, marks_entities
from ..tokenization.given_words import Segmentations, with_segmentations
from ..tokenization.layout import Layout
from ..tokenization.marks import ORNAMENTS
from ..tokenization.plain_text import Text
from .highlighting import Entities, TaggedTexts
from .tagged_text import TaggedText
from .unit_pipeline import UnitPipeline, UnitResults, checked_text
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

    @classmethod
    def split_options(
        cls,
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
        preprocess, forward, postprocess = super().split_options(**others)
        if aggregation_strategy is not None:
            strategy = getattr(aggregation_strategy, "value", aggregation_strategy).lower()
            if strategy not in _AGGREGATION_STRATEGIES:
                raise ValueError(f"`aggregation_strategy` must be one of {_AGGREGATION_STRATEGIES}, not {strategy!r}.")
            postprocess["aggregate"] = strategy != "none"
        if ignore_labels is not None:
            postprocess["ignore_labels"] = ignore_labels
        return preprocess, forward, postprocess

    def _forward(self, batch: dict[str, Tensor], model: Any) -> Tensor:
        """[batch, tokens, 2], each token's label and its probability."""
        output = model(**batch, output_probabilities=True, return_dict=True)
        labels = output.logits.argmax(2, keepdim=True)
        return torch.cat([labels.float(), output.probabilities.gather(2, labels).float()], dim=2)

    def _read(self, values: np.ndarray, encoded: EncodedWindow) -> np.ndarray:
        return values[encoded.tokens]

    def postprocess(self, tagged: TaggedText, **options: Any) -> Entities:
        return tagged.entities(**options)

    def tag_words(self, sentences: Iterable[Sequence[str]]) -> Iterator[list[str]]:
        """One tag for each word of each pre-split sentence, with entities in well-formed BIO."""
        return (tagged.word_tags() for tagged in self.run(sentences, is_split_into_words=True))

    def run(
        self, inputs: Iterable[Text], segmentations: Any = None, batch_size: int | None = None, **options: Any
    ) -> Iterator[TaggedText]:
        if options.get("is_split_into_words"):
            return map(self.tagged, super().run(inputs, segmentations, batch_size, **options))
        texts = with_segmentations(inputs, segmentations)
        return self.run_layouts(((self.layout(checked_text(text, False)), given) for text, given in texts), batch_size)

    def layout(self, text: str) -> Layout:
        """The model sees the marks that it may have to tag."""
        config = self.model.config
        held = {kind for kinds in (config.marks_in_entities or {}).values() for kind in kinds}
        visible = held if marks_entities(config.labels) else ORNAMENTS
        return Layout.of(text, visible, in_sentences=config.splits_sentences)

    def run_layouts(
        self, texts: Iterable[tuple[Layout, Segmentations | None]], batch_size: int | None = None
    ) -> Iterator[TaggedText]:
        """The lines of all the texts are batched together."""
        texts, ahead = tee(texts)
        lines, lines_again = tee(line for layout, given in ahead for line in layout.lines(given))
        results = super().run((line for line, _ in lines), (given for _, given in lines_again), batch_size)
        for layout, _ in texts:
            starts = [start for start, _ in layout.line_spans]
            tagged = _in_one(list(map(self.tagged, islice(results, len(starts)))), starts)
            if tagged.has_entities:
                tagged = tagged.cut_at(layout.marks, self.model.config.marks_in_entities or {})
            yield tagged._replace(text=layout.original, spans=layout.unwrapped.original_spans(tagged.spans))

    def tagged(self, results: UnitResults) -> TaggedText:
        labels = self.model.config.labels
        tags = [labels[index] for index in results.values[:, 0].astype(int).tolist()]
        return TaggedText(results.text, results.spans, tags, results.values[:, 1], marks_entities(labels))


def _in_one(lines: list[TaggedText], starts: list[int]) -> TaggedText:
    """The units of all `lines`, which begin at `starts`. No entity runs from one into the next."""
    return lines[0]._replace(
        spans=np.concatenate([line.spans + start for line, start in zip(lines, starts, strict=True)]),
        tags=[tag for line in lines for tag in (*map(as_first, line.tags[:1]), *line.tags[1:])],
        scores=np.concatenate([line.scores for line in lines]),
    )
