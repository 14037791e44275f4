"""The token-classification pipeline of both model families."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, tee
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from ..configuration.documents import Document, Span
from ..configuration.tag_schemes import OUTSIDE, marks_entities, split_tag
from ..modeling.heads.head import FoundSpans
from ..tokenization.given_words import with_segmentations
from ..tokenization.layout import Layout
from ..tokenization.marks import ORNAMENTS
from ..tokenization.plain_text import Text
from .context import in_one_row, neighbours, shared_out
from .highlighting import Entities, TaggedTexts
from .pipeline_base import Options
from .tagged_text import TaggedText
from .unit_pipeline import UnitPipeline, checked_text
from .windows import EncodedWindow, in_documents


class TaggingPipeline(UnitPipeline):
    """Finds whole entities in text of any length. `word` is always `text[start:end]`.

    `score` is the mean probability of the entity's tags, which under a CRF are its marginals. A model whose labels
    mark no entities, such as parts of speech, gives one item for each word.

    Example:
        >>> tagger("我在北京大学读书")
        [{'entity_group': 'ORG', 'score': 0.99, 'word': '北京大学', 'start': 2, 'end': 6}]
    """

    postprocess_options = ("aggregation_strategy", "ignore_labels", "delimiter", "threshold", "terms")
    choices: ClassVar = {"aggregation_strategy": ("simple", "first", "average", "max", "none")}
    list_type = TaggedTexts

    @property
    def types(self) -> tuple[str, ...]:
        """Those of the model's entities, or its plain tags."""
        return tuple(sorted({split_tag(label)[1] for label in self.model.config.labels if label != OUTSIDE}))

    def documents(
        self, texts: Iterable[Text], *, is_split_into_words: bool | None = None, segmentations: Any = None
    ) -> Iterator[Document]:
        """Each text with its spans, which count its characters, or its pre-split words."""
        if isinstance(texts, str):
            raise TypeError("Expected an iterable of texts, not one string.")
        return map(TaggedText.document, self.run(texts, segmentations, is_split_into_words=is_split_into_words))

    def tag_words(
        self, sentences: Iterable[Sequence[str]], documents: Iterable[Hashable] | None = None
    ) -> Iterator[list[str]]:
        """One tag for each word of each pre-split sentence, with entities in well-formed BIO.

        Args:
            documents: That of each sentence, such as its number. Neighbours from one document are each other's context.
        """
        return map(TaggedText.word_tags, self.run(sentences, is_split_into_words=True, documents=documents))

    def run_windows(self, windows: Iterable[EncodedWindow], **batching: Any) -> Iterator[tuple[EncodedWindow, Any]]:
        if not (limit := self.model.config.context_tokens):
            yield from super().run_windows(windows, **batching)
            return
        runs: deque[list[EncodedWindow]] = deque()

        def rows() -> Iterator[EncodedWindow]:
            for run in neighbours(windows, min(limit, batching.get("max_length") or limit)):
                runs.append(run)
                yield run[0]._replace(inputs=in_one_row([each.inputs for each in run], self.tokenizer))

        for _, found in super().run_windows(rows(), **batching):
            yield from zip(run := runs.popleft(), shared_out(found, run), strict=True)

    def _forward(self, batch: dict[str, Tensor], model: Any) -> list[FoundSpans]:
        return model(**batch, output_spans=True, return_dict=True).found

    def postprocess(self, tagged: TaggedText, threshold: Any = None, terms: Any = None, **options: Any) -> Entities:
        """`run` has already used the `threshold` and the `terms`."""
        return tagged.entities(**options)

    def revised(self, results: Iterable[TaggedText], **options: Any) -> Iterator[TaggedText]:
        """Without the spans that score under the `threshold`, and then with the user's own `terms`."""
        *_, wanted = TaggingPipeline.split_options(self.options, options)
        threshold, terms = wanted.get("threshold", 0), wanted.get("terms")
        if not (isinstance(threshold, Real) and 0 <= float(threshold) <= 1):
            raise ValueError(f"`threshold` is a score from 0 to 1, not {threshold!r}.")
        if terms is not None and not hasattr(terms, "joined_with"):
            raise TypeError("Give `terms` to `charword.load`, which prepares them once for all calls.")
        types = self.types if terms is None else tuple(sorted({*self.types, *terms.distinct_types}))
        for tagged in results:
            tagged = tagged._replace(types=types)
            if threshold:
                tagged = tagged._replace(
                    spans={span: score for span, score in tagged.spans.items() if score >= threshold}
                )
            yield tagged if terms is None else terms.joined_with(tagged)

    def layout(self, text: str) -> Layout:
        """The model sees the marks that it may have to tag."""
        config = self.model.config
        held = {kind for kinds in (config.marks_in_entities or {}).values() for kind in kinds}
        visible = held if marks_entities(config.labels) else ORNAMENTS
        return Layout.of(text, visible, in_sentences=config.splits_sentences)

    def run(
        self, inputs: Iterable[Any], segmentations: Any = None, documents: Any = None, **options: Any
    ) -> Iterator[TaggedText]:
        return self.revised(self._run(inputs, segmentations, documents, options), **options)

    def _run(self, inputs: Iterable[Any], segmentations: Any, documents: Any, options: Options) -> Iterator[TaggedText]:
        """Each raw text, or its `Layout`, is a document. The lines of them all are batched together."""
        preprocess, batching, _ = self._sanitize_parameters(**options)
        batching["max_length"] = preprocess.get("max_length")
        if preprocess.get("is_split_into_words"):
            windows = self.preprocess(inputs, segmentations=segmentations, **preprocess)
            yield from self.results(windows if documents is None else in_documents(windows, documents), **batching)
            return
        layouts: deque[Layout] = deque()
        numbers: deque[int] = deque()  # Of the text that each line comes from

        def lines() -> Iterator[Any]:
            for number, (text, given) in enumerate(with_segmentations(inputs, segmentations)):
                layouts.append(layout := text if isinstance(text, Layout) else self.layout(checked_text(text, False)))
                for line in layout.lines(given):
                    numbers.append(number)
                    yield line

        texts, words = tee(lines())
        windows = self.preprocess((line for line, _ in texts), segmentations=(each for _, each in words), **preprocess)
        windows = in_documents(windows, iter(numbers.popleft, None))
        for first in (parts := self.result_parts(windows, **batching)):
            layout = layouts.popleft()
            tagged = self._joined(layout.original, [start for start, _ in layout.line_spans], chain([first], parts))
            known_marks = self.model.config.marks_in_entities
            if tagged.has_entities and layout.marks:
                tagged = tagged.cut_at(layout.marks, known_marks or {})
            tagged = tagged._replace(units=layout.unwrapped.original_spans(tagged.units))
            yield tagged.without_leading_stops() if tagged.has_entities and known_marks is None else tagged

    def results(self, windows: Iterable[EncodedWindow], **batching: Any) -> Iterator[TaggedText]:
        for first in (parts := self.result_parts(windows, **batching)):
            yield self._joined(first[0].window.text, [0], chain([first], parts))

    def _joined(self, text: Text, lines: list[int], parts: Iterator[tuple[EncodedWindow, FoundSpans]]) -> TaggedText:
        """Takes from `parts` the windows of one text, whose `lines` begin at those offsets.

        Each window adds the parts of its spans over its own units. A part whose span began earlier, across the seam or
        inside the pre-split word before, continues the span of its type that ends there.
        """
        units, unit_scores, scores, count, line = [], [], {}, 0, 0
        starts_by_end: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        while line < len(lines):
            window, found = next(parts)
            own = window.unit_tokens.searchsorted(window.tokens)  # [results], places among the units that the head saw
            places = own.tolist()
            for (start, end, label), score in zip(found.spans, found.scores, strict=True):
                first, stop = bisect_left(places, start), bisect_left(places, end)
                if first < stop:
                    earlier = starts_by_end.get((count + first, label)) if start < places[first] else None
                    starts_by_end[count + stop, label].append(earlier.pop(0) if earlier else count + first)
                    if stop - first == end - start:
                        scores[Span(count + first, count + stop, label)] = score
            units.append(window.spans + lines[line])
            unit_scores.append(found.unit_scores[own])
            count, line = count + len(own), line + window.is_last
        spans = [Span(start, *rest) for rest, starts in starts_by_end.items() for start in starts]
        spans.sort(key=lambda span: (span.start, -span.end))
        has_entities = marks_entities(self.model.config.labels)
        return TaggedText(text, np.concatenate(units), np.concatenate(unit_scores), scores, has_entities).with_spans(
            spans
        )
