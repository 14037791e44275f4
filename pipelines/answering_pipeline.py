"""The question-answering pipeline of word-aligned models. transformers 5 has none of its own."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..configuration.saved_format import TokenRole
from ..tokenization.given_words import Segmentations
from .passage_pipeline import PassagePipeline, PassageResults, check_count
from .passages import Passage, Texts, encode_passages

# An answer up to this share of a passage's context lies whole in one, wherever it is.
_OVERLAP = 1 / 4
_NO_ANSWER = (0, 0)

Span = tuple[int, int]


class AnsweringPipeline(PassagePipeline):
    """Finds the answer in a context of any length. `answer` is always `context[start:end]`.

    `score` is the probability of the answer's first token times that of its last, in the passage where it is highest.

    Example:
        >>> answerer(question="谁发现了印欧语系？", context="后来威廉·琼斯发现印欧语系。")
        {'score': 0.97, 'start': 2, 'end': 7, 'answer': '威廉·琼斯'}
    """

    def __call__(self, inputs: Any = None, *, question: Any = None, context: Any = None, **options: Any) -> Any:
        """Takes `question` and `context`, each a string or a list, or else inputs that are dictionaries of both."""
        if (inputs is None) == (question is None) or (question is None) != (context is None):
            raise TypeError("Give `question=` and `context=`, or else dictionaries with those keys.")
        if isinstance(question, str) and isinstance(context, str):
            inputs = {"question": question, "context": context}
        elif inputs is None:
            count = len(context if isinstance(question, str) else question)
            questions, contexts = ([each] * count if isinstance(each, str) else each for each in (question, context))
            if len(questions) != len(contexts):
                raise ValueError(f"There are {len(questions)} questions for {len(contexts)} contexts.")
            inputs = [{"question": asked, "context": text} for asked, text in zip(questions, contexts, strict=True)]
        return super().__call__(inputs, **options)

    def _sanitize_parameters(
        self,
        *,
        top_k: int | None = None,
        max_answer_len: int | None = None,
        handle_impossible_answer: bool | None = None,
        **others: Any,
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        """
        Args:
            top_k: Above 1, gives a list of that many answers, the likeliest first.
            max_answer_len: The most tokens in an answer. By default there is no limit.
            handle_impossible_answer: Whether the answer may be `""`. By default, if the model was trained for that.
        """
        check_count("top_k", top_k)
        check_count("max_answer_len", max_answer_len)
        given = {"top_k": top_k, "max_tokens": max_answer_len, "may_abstain": handle_impossible_answer}
        postprocess = {name: value for name, value in given.items() if value is not None}
        return *super()._sanitize_parameters(**others)[:2], postprocess

    def preprocess(
        self, inputs: Iterable[Any], segmentations: Iterable[Segmentations | None] | None = None
    ) -> Iterator[Passage]:
        return encode_questions(self.tokenizer, map(_texts, inputs), segmentations)

    def _forward(self, batch: dict[str, Tensor], model: Any) -> Tensor:
        """[batch, 2, tokens], the logits of an answer's first and last token."""
        output = model(**batch, return_dict=True)
        return torch.stack([output.start_logits, output.end_logits], dim=1).float()

    def _read(self, values: np.ndarray, window: Passage) -> np.ndarray:
        return values[:, : len(window.spans)]

    def postprocess(
        self, results: PassageResults, *, top_k: int = 1, max_tokens: int | None = None, may_abstain: bool | None = None
    ) -> Any:
        scores: dict[Span, float] = {}
        no_answer = 1.0  # There is none only if no passage has one.
        for number, (passage, logits) in enumerate(zip(*results, strict=True)):
            candidates, none_here = _candidates(passage, logits, top_k, max_tokens, is_first=not number)
            no_answer = min(no_answer, none_here)
            for span, score in candidates:
                scores[span] = max(score, scores.get(span, 0))
        if not scores or (self.model.config.has_unanswerable if may_abstain is None else may_abstain):
            scores[_NO_ANSWER] = no_answer
        context = results.passages[0].texts[1]
        answers = [
            {"score": scores[start, end], "start": start, "end": end, "answer": context[start:end]}
            for start, end in sorted(scores, key=scores.__getitem__, reverse=True)[:top_k]
        ]
        return answers if top_k > 1 else answers[0]


def encode_questions(
    tokenizer: Any, pairs: Iterable[Texts], segmentations: Iterable[Segmentations | None] | None
) -> Iterator[Passage]:
    return encode_passages(tokenizer, pairs, segmentations, overlap=_OVERLAP, whole_first=True)


def _candidates(
    passage: Passage, logits: np.ndarray, count: int, max_tokens: int | None, *, is_first: bool
) -> tuple[list[tuple[Span, float]], float]:
    """A passage's likeliest answers, made of whole units of the context, and the probability that it holds none."""
    in_context, is_piece = passage.spans[:, 0] >= 0, passage.inputs["token_roles"] == TokenRole.PIECE
    firsts, lasts = np.flatnonzero(in_context & ~is_piece), np.flatnonzero(in_context & ~np.roll(is_piece, -1))
    starts, ends = (
        torch.from_numpy(row[[0, *tokens]]).double().softmax(0)
        for row, tokens in zip(logits, (firsts, lasts), strict=True)
    )
    lengths = torch.from_numpy(lasts - firsts[:, None] + 1)  # [firsts, lasts]
    is_allowed = (lengths > 0) & (lengths <= (max_tokens or len(in_context)))
    # What touches a cut may be the stump of an answer. The neighbouring passage sees it with what goes on.
    is_allowed[:1] &= is_first
    is_allowed[:, -1:] &= passage.is_last
    best = (
        torch.outer(starts[1:], ends[1:])
        .masked_fill_(~is_allowed, -1)
        .flatten()
        .topk(min(count, int(is_allowed.sum())))
    )
    rows, columns = np.divmod(best.indices.numpy(), max(len(lasts), 1))
    spans = zip(passage.spans[firsts[rows], 0].tolist(), passage.spans[lasts[columns], 1].tolist(), strict=True)
    return list(zip(spans, best.values.tolist(), strict=True)), float(starts[0] * ends[0])


def _texts(item: Any) -> Texts:
    if not (isinstance(item, Mapping) and all(isinstance(item.get(name), str) for name in ("question", "context"))):
        raise TypeError(f"Expected {{'question': ..., 'context': ...}} with two strings, not {str(item)[:80]}.")
    return item["question"], item["context"]
