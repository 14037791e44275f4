"""The question-answering pipeline of word-aligned models. transformers 5 has none of its own."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .passages import Texts, encode_passages
from .pipeline_base import BatchedPipeline
from .windows import EncodedWindow

# An answer up to this share of a window's context lies whole in one, wherever it is.
_OVERLAP = 1 / 4
_NO_ANSWER = (0, 0)
_STOCK_NAMES = {"max_seq_len": "max_length", "doc_stride": "stride"}

Span = tuple[int, int]


class AnsweringPipeline(BatchedPipeline):
    """Finds the answer in a context of any length. `answer` is always `context[start:end]`.

    `score` is the probability of the answer's first token times that of its last, in the window where it is highest.

    Example:
        >>> answerer(question="谁发现了印欧语系？", context="后来威廉·琼斯发现印欧语系。")
        {'score': 0.97, 'start': 2, 'end': 7, 'answer': '威廉·琼斯'}
    """

    preprocess_options = (*BatchedPipeline.preprocess_options, "max_seq_len", "doc_stride")
    postprocess_options = ("top_k", "max_answer_len", "handle_impossible_answer")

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

    def preprocess(self, inputs: Iterable[Any], segmentations: Any = None, **cutting: Any) -> Iterator[EncodedWindow]:
        cutting = {_STOCK_NAMES.get(name, name): value for name, value in cutting.items()}
        return encode_questions(self.tokenizer, map(_texts, inputs), segmentations, **cutting)

    def _forward(self, batch: dict[str, Tensor], model: Any) -> np.ndarray:
        """[batch, 2, tokens], the logits of an answer's first and last token."""
        output = model(**batch, return_dict=True)
        return torch.stack([output.start_logits, output.end_logits], dim=1).float().cpu().numpy()

    def postprocess(
        self,
        parts: list[tuple[EncodedWindow, np.ndarray]],
        *,
        top_k: int | None = None,
        max_answer_len: int | None = None,
        handle_impossible_answer: bool | None = None,
    ) -> Any:
        """By default the answer may be `""` only if the model was trained for that."""
        count, scores = top_k or 1, dict[Span, float]()
        no_answer = 1.0  # There is none only if no window has one.
        for window, logits in parts:
            candidates, none_here = _candidates(window, logits, count, max_answer_len)
            no_answer = min(no_answer, none_here)
            for span, score in candidates:
                scores[span] = max(score, scores.get(span, 0))
        by_default = handle_impossible_answer is None and self.model.config.has_unanswerable
        if handle_impossible_answer or by_default or not scores:
            scores[_NO_ANSWER] = no_answer
        context = parts[0][0].window.text
        answers = [
            {"score": scores[start, end], "start": start, "end": end, "answer": context[start:end]}
            for start, end in sorted(scores, key=scores.__getitem__, reverse=True)[:count]
        ]
        return answers if count > 1 else answers[0]


def encode_questions(
    tokenizer: Any, pairs: Iterable[Texts], segmentations: Any, **cutting: Any
) -> Iterator[EncodedWindow]:
    for encoded in encode_passages(tokenizer, pairs, segmentations, overlap=_OVERLAP, **cutting):
        if (question := encoded.row[0]).content != question.text:
            limit = "Beside a long context, a question may have half of a window's tokens"
            raise ValueError(f"{limit}, and {question.text[:30]!r} has more.")
        yield encoded


def _candidates(
    encoded: EncodedWindow, logits: np.ndarray, count: int, max_tokens: int | None
) -> tuple[list[tuple[Span, float]], float]:
    """A window's likeliest answers, made of whole units of the context, and the probability that it holds none."""
    window, firsts, lasts = encoded.window, encoded.tokens, encoded.last_tokens
    starts = torch.from_numpy(logits[0, [0, *firsts]]).double().softmax(0)  # The first token stands for no answer.
    ends = torch.from_numpy(logits[1, [0, *lasts]]).double().softmax(0)
    lengths = torch.from_numpy(lasts - firsts[:, None] + 1)  # [firsts, lasts]
    is_allowed = (lengths > 0) & (lengths <= (max_tokens or encoded.num_tokens))
    # What touches a cut may be the stump of an answer. The neighbouring window sees it with what goes on.
    is_allowed[:1] &= window.offset == 0
    is_allowed[:, -1:] &= window.end + window.context >= len(window.text)
    scores = torch.outer(starts[1:], ends[1:]).masked_fill_(~is_allowed, -1)
    best = scores.flatten().topk(min(count, int(is_allowed.sum())))
    rows, columns = np.divmod(best.indices.numpy(), max(len(lasts), 1))
    spans = zip(encoded.spans[rows, 0].tolist(), encoded.spans[columns, 1].tolist(), strict=True)
    return list(zip(spans, best.values.tolist(), strict=True)), float(starts[0] * ends[0])


def _texts(item: Any) -> Texts:
    if not (isinstance(item, Mapping) and all(isinstance(item.get(name), str) for name in ("question", "context"))):
        raise TypeError(f"Expected {{'question': ..., 'context': ...}} with two strings, not {str(item)[:80]}.")
    return item["question"], item["context"]
