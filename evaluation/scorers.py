"""How each task's pipeline is run over a corpus, and its results compared with the corpus's own."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, ClassVar, NamedTuple

from datasets import Dataset
from tqdm.auto import tqdm

from ..configuration.documents import Document, Span, outer_layer
from ..configuration.tag_schemes import OUTSIDE, marks_entities, split_tag
from ..corpora.neighbours import related_rows
from ..corpora.reader import corpus_texts
from ..corpora.segmentation_files import SegmentationFiles
from ..corpora.tagged import corpus_documents, corpus_tags
from ..corpora.type_maps import TypeMap, corpus_types, type_list
from ..corpora.typed_text import as_lines, typed_texts
from ..pipelines.answering_pipeline import encode_questions
from ..pipelines.passages import encode_passages
from ..pipelines.windows import encode_windows, in_documents
from ..tokenization.given_words import Segmentations
from .metrics import AnswerMetric, ClassMetric, answer_f1, is_exact_match, span_scores, with_accuracy
from .mistakes import Mistake, differences


class Comparison(NamedTuple):
    scores: dict[str, Any]
    mistakes: Iterator[Mistake]
    shares: Iterator[tuple[float, float]]
    """What each row adds above and below the line of the main score, which is `f1` if there is one."""


class Scorer(ABC):
    """A corpus is read as the pipeline reads text: a long row is several windows."""

    name: ClassVar[str]
    pipeline_task: ClassVar[str]

    def __init__(self, types: TypeMap | None = None) -> None:
        """`types` renames what the model finds."""
        self.types = types or TypeMap()

    def model_types(self, config: Any) -> set[str]:
        """As they are scored."""
        return {self.types.name(label) for label in self.own_types(config)} - {""}

    def own_types(self, config: Any) -> set[str]:
        return set()

    def encode(self, corpus: Dataset, tokenizer: Any, given: SegmentationFiles | None = None) -> Iterator[Any]:
        texts = corpus_texts(corpus)
        return self._encode(tokenizer, texts, None if given is None else list(map(given.find, texts)))

    def compare(self, pipeline: Any, windows: Iterable[Any], corpus: Dataset) -> Comparison:
        results = tqdm(pipeline.results(windows), "Scoring", len(corpus), leave=False, disable=None)
        return self._compare(pipeline, results, corpus)

    @abstractmethod
    def check_fit(self, config: Any, corpus: Dataset) -> None:
        """Refuse data on which the model's score would mean nothing."""

    @abstractmethod
    def _encode(self, tokenizer: Any, texts: list[Any], segmentations: list[Segmentations] | None) -> Iterator[Any]: ...

    @abstractmethod
    def _compare(self, pipeline: Any, results: Iterable[Any], corpus: Dataset) -> Comparison:
        """Only the scores are worked out at once."""


class TagScorer(Scorer):
    name, pipeline_task = "tagging", "token-classification"

    def check_fit(self, config: Any, corpus: Dataset) -> None:
        kinds = {True: "entities", False: "plain tags, such as parts of speech"}
        model, data = (kinds[marks_entities(labels)] for labels in (config.labels, corpus_tags(corpus)))
        if model != data:
            raise ValueError(f"The model's labels are {model}, but the data has {data}. See --tag-column.")
        known, found = self.model_types(config), corpus_types(corpus)
        if found and found.isdisjoint(known):
            cause = f"The model and the data share no type: it has {type_list(known)}, and the data {type_list(found)}."
            raise ValueError(f"{cause} Rename the data's with --map OLD=NEW, or see --tag-column.")

    def own_types(self, config: Any) -> set[str]:
        if not marks_entities(config.labels):
            return set(config.labels)
        return {split_tag(label)[1] for label in config.labels if label != OUTSIDE}

    def encode(self, corpus: Dataset, tokenizer: Any, given: SegmentationFiles | None = None) -> Iterator[Any]:
        return in_documents(super().encode(corpus, tokenizer, given), related_rows(corpus) or range(len(corpus)))

    def _encode(self, tokenizer: Any, texts: list[Any], segmentations: list[Segmentations] | None) -> Iterator[Any]:
        return encode_windows(tokenizer, (list(tokens) for (tokens,) in texts), segmentations, pre_split=True)

    def _compare(self, pipeline: Any, results: Iterable[Any], corpus: Dataset) -> Comparison:
        tagged = list(map(self._renamed, pipeline.revised(results)))
        tags = [text.word_tags() for text in tagged]
        found = [text.document() for text in tagged]
        expected = corpus_documents(corpus)

        def mistakes() -> Iterator[Mistake]:
            space = "" if pipeline.tokenizer.unit == "character" else " "
            for row, text in enumerate(tagged):
                words = text.units[:, 0].tolist()
                for start, end, (context, gold, guess) in differences(expected[row], found[row], space):
                    chances = text.unit_scores[bisect_left(words, start) : bisect_left(words, end)]
                    yield Mistake(row, context, gold, guess, float(chances.min(initial=1)))

        scores = with_accuracy(span_scores(found, expected), tags, corpus["tags"][:])
        if (outer := _outer(expected)) != expected and "f1" in scores:
            scores["outer_f1"] = span_scores(_outer(found), outer)["f1"]
        sides = ((set(ours.spans), set(gold.spans)) for ours, gold in zip(found, expected, strict=True))
        return Comparison(scores, mistakes(), ((2 * len(ours & gold), len(ours) + len(gold)) for ours, gold in sides))

    def _renamed(self, text: Any) -> Any:
        spans = ((self.types.span(span, is_entity=text.has_entities), score) for span, score in text.spans.items())
        return text._replace(spans={span: score for span, score in spans if span})


class ClassScorer(Scorer):
    name, pipeline_task = "classification", "text-classification"

    def check_fit(self, config: Any, corpus: Dataset) -> None:
        kinds, has_pairs = {True: "pairs of texts", False: "single texts"}, "text_pair" in corpus.column_names
        if config.reads_pairs not in (None, has_pairs):
            raise ValueError(f"The model is for {kinds[not has_pairs]}, but the data has {kinds[has_pairs]}.")
        if (labels := corpus_types(corpus)).isdisjoint(known := self.model_types(config)):
            cause = f"The model's classes are {type_list(known)}, but the data's are {type_list(labels)}."
            raise ValueError(f"{cause} See --label-names and --map.")

    def own_types(self, config: Any) -> set[str]:
        return set(config.labels)

    def _encode(self, tokenizer: Any, texts: list[Any], segmentations: list[Segmentations] | None) -> Iterator[Any]:
        return encode_passages(tokenizer, texts, segmentations)

    def _compare(self, pipeline: Any, results: Iterable[Any], corpus: Dataset) -> Comparison:
        found, labels = list(map(pipeline.postprocess, results)), corpus["label"][:]
        # No example is left of a class that was dropped, so that guess keeps its name and is wrong.
        found = [guess | {"label": self.types.name(guess["label"]) or guess["label"]} for guess in found]
        mistakes = (
            Mistake(row, " / ".join(map(str, texts)), label, guess["label"], guess["score"])
            for row, (texts, label, guess) in enumerate(zip(corpus_texts(corpus), labels, found, strict=True))
            if guess["label"] != label
        )
        guesses = [guess["label"] for guess in found]
        shares = ((guess == label, 1) for guess, label in zip(guesses, labels, strict=True))
        return Comparison(ClassMetric().compute(predictions=guesses, references=labels), mistakes, shares)


class AnswerScorer(Scorer):
    name, pipeline_task = "qa", "question-answering"

    def check_fit(self, config: Any, corpus: Dataset) -> None:
        if not any(answers["text"] for answers in corpus["answers"][:]):
            raise ValueError("No question in the data has an answer, as in a test set that withholds them.")

    def _encode(self, tokenizer: Any, texts: list[Any], segmentations: list[Segmentations] | None) -> Iterator[Any]:
        return encode_questions(tokenizer, texts, segmentations)

    def _compare(self, pipeline: Any, results: Iterable[Any], corpus: Dataset) -> Comparison:
        found, answers = list(map(pipeline.postprocess, results)), [each["text"] for each in corpus["answers"][:]]
        mistakes = (
            Mistake(row, question, " / ".join(dict.fromkeys(gold)), guess["answer"], guess["score"])
            for row, (question, gold, guess) in enumerate(zip(corpus["question"][:], answers, found, strict=True))
            if not is_exact_match(guess["answer"], gold)
        )
        guesses = [guess["answer"] for guess in found]
        shares = ((answer_f1(guess, gold), 1) for guess, gold in zip(guesses, answers, strict=True))
        return Comparison(AnswerMetric().compute(predictions=guesses, references=answers), mistakes, shares)


SCORERS: dict[str, type[Scorer]] = {scorer.pipeline_task: scorer for scorer in (TagScorer, ClassScorer, AnswerScorer)}


def _outer(documents: list[Document]) -> list[Document]:
    return [document._replace(spans=outer_layer(document.spans)) for document in documents]


def raw_f1(tagger: Any, corpus: Dataset, types: TypeMap, given: SegmentationFiles | None = None) -> float:
    """On the corpus as people would type it. A tagger that reads context gets documents, a sentence on each line."""
    numbers = (tagger.model.config.context_tokens and related_rows(corpus)) or range(len(corpus))
    rows = zip(numbers, typed_texts(corpus), strict=True)
    documents = [[sentence for _, sentence in group] for _, group in groupby(rows, itemgetter(0))]
    words = given and [_in_turn([given.find([each.text]) for each in sentences]) for sentences in documents]
    return text_f1(tagger, list(map(as_lines, documents)), types, words)


def text_f1(tagger: Any, expected: list[Document], types: TypeMap, segmentations: Any = None) -> float:
    """Through the call that users make. An entity is right if its type and both its character offsets are."""
    found = (
        Document("", types.entities(Span(each["start"], each["end"], each["entity_group"]) for each in entities))
        for entities in tagger((document.text for document in expected), segmentations=segmentations)
    )
    return span_scores(found, expected)["f1"]


def _in_turn(parts: list[Segmentations]) -> Segmentations:
    return {name: [word for part in parts for word in part[name]] for name in parts[0]}
