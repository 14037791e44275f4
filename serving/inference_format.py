"""The Hub's inference format for each task: what a request may hold, and the shape of its answer."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from huggingface_hub import (
    QuestionAnsweringOutputElement,
    TextClassificationOutputElement,
    TokenClassificationOutputElement,
)
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import to_json

from ..pipelines.windows import MAX_WHOLE_TOKENS, WINDOW_TOKENS

# One fault is enough, and a report of millions would hold up every other request.
_LIST = Field(fail_fast=True)
Strings = Annotated[list[str], _LIST]
Segmentations = dict[str, Strings]
WindowSize = Annotated[int, Field(ge=16, le=MAX_WHOLE_TOKENS, description="The most tokens in a window")]
Stride = Annotated[int, Field(ge=0, description="How many of them the next window repeats, at most half")]


class _Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Pair(_Fields):
    text: str
    text_pair: str | None = None


class Question(_Fields):
    question: str
    context: str


class Parameters(_Fields):
    max_length: WindowSize | None = None
    stride: Stride | None = None
    segmentations: Segmentations | Annotated[list[Segmentations | None], _LIST] | None = None

    @model_validator(mode="after")
    def _check_stride(self) -> Self:
        _check_overlap(self.stride, self.max_length)
        return self


class WordParameters(Parameters):
    is_split_into_words: bool | None = None
    delimiter: Annotated[str, Field(max_length=8)] | None = None


class TaggingParameters(WordParameters):
    aggregation_strategy: Literal["none", "simple", "first", "average", "max"] | None = None
    ignore_labels: Annotated[Strings, Field(max_length=1000)] | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None


class EmbeddingParameters(WordParameters):
    return_offsets: bool | None = Field(None, description="Each vector comes with its word, start and end")


class ClassificationParameters(Parameters):
    top_k: Annotated[int, Field(ge=1)] | None = Field(None, description="By default all the labels")
    function_to_apply: Literal["sigmoid", "softmax", "none"] | None = None
    truncation: bool | None = None


class AnsweringParameters(Parameters):
    top_k: Annotated[int, Field(ge=1, le=100)] | None = None
    max_answer_len: Annotated[int, Field(ge=1, le=MAX_WHOLE_TOKENS)] | None = None
    handle_impossible_answer: bool | None = None
    align_to_words: Literal[True] | None = None
    max_seq_len: WindowSize | None = None
    doc_stride: Stride | None = None

    @model_validator(mode="after")
    def _check_stride(self) -> Self:
        _check_overlap(self.doc_stride or self.stride, self.max_seq_len or self.max_length)
        return self


def _check_overlap(stride: int | None, window: int | None) -> None:
    """Windows that hardly advance would cost hundreds of times the work."""
    if 2 * (stride or 0) > (window := window or WINDOW_TOKENS):
        raise ValueError(f"a stride may be at most half of a window's {window} tokens")


class InferenceRequest(_Fields):
    max_inputs: ClassVar[int] = 10_000
    max_characters: ClassVar[int] = 1_000_000
    answer_type: ClassVar[Any]

    inputs: Any
    parameters: Any = None
    options: dict[str, bool] | None = Field(None, description="Hints for the Hub's own servers, which change nothing")

    @staticmethod
    def example(texts: Sequence[str]) -> Any:
        """The input that has these texts."""
        return texts[0]

    @property
    def is_single(self) -> bool:
        return not isinstance(self.inputs, list)

    def samples(self) -> list[Any]:
        """The pipeline's inputs."""
        return [dict(each) if isinstance(each, BaseModel) else each for each in self._listed(self.inputs)]

    def segmentations(self) -> list[Any]:
        given = self.parameters and self.parameters.segmentations
        return self._listed(given) if given else [None] * len(self._listed(self.inputs))

    def pipeline_options(self) -> dict[str, Any]:
        return self.parameters.model_dump(exclude_none=True, exclude={"segmentations"}) if self.parameters else {}

    def excess(self) -> str | None:
        """The limit that it is over, if any."""
        if len(samples := self.samples()) > self.max_inputs:
            return f"A request may have {self.max_inputs:,} inputs, and this has {len(samples):,}."
        if (characters := _characters(samples)) > self.max_characters:
            return f"A request may have {self.max_characters:,} characters, and this has {characters:,}."
        return None

    def answer(self, results: Sequence[Any]) -> bytes:
        """The JSON for the pipeline's `results`, of which there is one for each input."""
        return to_json(self._shaped(results), fallback=np.ndarray.tolist, inf_nan_mode="null")

    def _shaped(self, results: Sequence[Any]) -> Any:
        return results[0] if self.is_single else results

    def _listed(self, value: Any) -> list[Any]:
        return [value] if self.is_single else value

    @model_validator(mode="after")
    def _check_segmentations(self) -> Self:
        """Requests share a batch, so one with too few would shift those of the others."""
        given = self.parameters and self.parameters.segmentations
        if given and (isinstance(given, dict) != self.is_single or len(self._listed(given)) != len(self.samples())):
            raise ValueError("`segmentations` must be one object for one input, or a list as long as `inputs`")
        return self


class _WordRequest(InferenceRequest):
    inputs: str | Strings | Annotated[list[Strings], _LIST]

    @property
    def is_single(self) -> bool:
        is_split = self.parameters and self.parameters.is_split_into_words
        return super().is_single or bool(is_split and self.inputs and isinstance(self.inputs[0], str))

    @model_validator(mode="after")
    def _check_words(self) -> Self:
        is_split = bool(self.parameters and self.parameters.is_split_into_words)
        if any(isinstance(text, list) != is_split for text in self._listed(self.inputs)[:1]):
            raise ValueError("`is_split_into_words` must be true for lists of words, and only for them")
        return self


class TaggingRequest(_WordRequest):
    answer_type = list[TokenClassificationOutputElement] | list[list[TokenClassificationOutputElement]]

    parameters: TaggingParameters | None = None


class EmbeddingRequest(_WordRequest):
    max_characters = 10_000  # Each word's vector is tens of kilobytes of JSON.
    answer_type = list[list[float]] | list[list[list[float]]]

    parameters: EmbeddingParameters | None = None
    # The Hub's client puts these beside `inputs`.
    normalize: bool | None = Field(None, description="Each vector gets the length 1")
    truncate: bool | None = Field(None, description="Only a text's first window is read")

    def pipeline_options(self) -> dict[str, Any]:
        options = super().pipeline_options() | ({"truncation": True} if self.truncate else {})
        options.pop("return_offsets", None)
        return options

    def _shaped(self, results: Sequence[Any]) -> Any:
        def shown(word: dict[str, Any]) -> Any:
            vector = word["vector"] / (np.linalg.norm(word["vector"]) or 1) if self.normalize else word["vector"]
            return word | {"vector": vector} if self.parameters and self.parameters.return_offsets else vector

        return super()._shaped([list(map(shown, words)) for words in results])


class ClassificationRequest(InferenceRequest):
    answer_type = list[list[TextClassificationOutputElement]]

    inputs: str | Pair | Annotated[list[str | Pair], _LIST]
    parameters: ClassificationParameters | None = None

    @staticmethod
    def example(texts: Sequence[str]) -> Any:
        return {"text": texts[0], "text_pair": texts[1]} if texts[1:] else texts[0]

    def pipeline_options(self) -> dict[str, Any]:
        return {"top_k": None} | super().pipeline_options()

    def _shaped(self, results: Sequence[Any]) -> Any:
        """A list even for one text, since the Hub's client takes the first item."""
        return results


class AnsweringRequest(InferenceRequest):
    answer_type = (
        QuestionAnsweringOutputElement
        | list[QuestionAnsweringOutputElement]
        | list[list[QuestionAnsweringOutputElement]]
    )

    inputs: Question | Annotated[list[Question], _LIST]
    parameters: AnsweringParameters | None = None

    @staticmethod
    def example(texts: Sequence[str]) -> Any:
        return {"question": texts[0], "context": texts[1]}


REQUEST_TYPES: dict[str, type[InferenceRequest]] = {
    "token-classification": TaggingRequest,
    "feature-extraction": EmbeddingRequest,
    "text-classification": ClassificationRequest,
    "question-answering": AnsweringRequest,
}


def explained(error: ValidationError) -> str:
    """The fault in one line. Of the forms that a field may take, it is judged by the one that it came nearest to."""

    def path(fault: Any) -> list[str]:
        """Without the names that pydantic gives to the members of a union."""
        forms = ("str", Pair.__name__, Question.__name__)
        return [str(part)[:40] for part in fault["loc"] if part not in forms and "[" not in str(part)]

    fault = max(error.errors(include_url=False, include_input=False), key=lambda fault: len(path(fault)))
    return f"{'.'.join(path(fault)) or 'The request'}: {fault['msg'].removeprefix('Value error, ')}."


def _characters(value: Any) -> int:
    """An empty word or text counts as one, since it too costs work."""
    if isinstance(value, dict):
        return _characters(list(value.values()))
    return sum(map(_characters, value)) if isinstance(value, list) else 0 if value is None else len(value) or 1
