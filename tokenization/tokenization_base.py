"""What the tokenizers of both model families share: per-token fields of their own, and saving with their code."""

import os
import threading
from collections.abc import Sequence
from typing import Any

from transformers import BatchEncoding, TokenizersBackend

from ..configuration.remote_code import class_reference, export_code
from ..configuration.saved_format import FORMAT_VERSION, check_format_version
from .plain_text import Text, without_surrogates

# A call sets its truncation and padding on the backend, where they would reach another thread's texts.
_backend_settings = threading.Lock()


class CharwordTokenizer(TokenizersBackend):
    """A fast tokenizer whose subclasses add fields with one value for each token, such as `token_roles`.

    Args:
        unit: What gets a tag or a vector: `"character"` for Chinese, or `"word"`.
    """

    def __init__(self, *, unit: str, format_version: int = FORMAT_VERSION, **kwargs: Any) -> None:
        check_format_version(format_version)
        if unit not in ("character", "word"):
            raise ValueError(f"`unit` must be 'character' or 'word', not {unit!r}.")
        self.unit = unit
        kwargs["auto_map"] = {"AutoTokenizer": [None, class_reference(type(self))]}
        kwargs.setdefault("split_special_tokens", True)  # `[SEP]` in a user's text stays text.
        super().__init__(unit=unit, format_version=format_version, **kwargs)

    @property
    def field_padding(self) -> dict[str, Any]:
        """The subclass's own fields, each with its value for a padding token."""
        raise NotImplementedError

    def _encode_samples(self, samples: list[tuple[Text, ...]], **kwargs: Any) -> BatchEncoding:
        """Encode a batch of texts or of pairs, as lists, with the subclass's own fields."""
        raise NotImplementedError

    def _encode_with_backend(self, samples: Sequence[tuple[Text, ...]], **kwargs: Any) -> BatchEncoding:
        with _backend_settings:
            return super()._encode_plus([sample if len(sample) == 2 else sample[0] for sample in samples], **kwargs)

    def _encode_plus(
        self,
        text: Any,
        text_pair: Any = None,
        *,
        is_split_into_words: bool = False,
        return_tensors: str | None = None,
        **kwargs: Any,
    ) -> BatchEncoding:
        def is_single(candidate: Any) -> bool:
            if is_split_into_words and isinstance(candidate, (list, tuple)):
                return not candidate or isinstance(candidate[0], str)
            if is_split_into_words or not isinstance(candidate, (str, list, tuple)):
                expected = "a list of words" if is_split_into_words else "a string"
                raise ValueError(f"Expected {expected} or a batch of them, not {type(candidate).__name__}.")
            return isinstance(candidate, str)

        batched = not is_single(text)
        samples: list[tuple[Text, ...]]
        if not batched:
            samples = [(text, text_pair) if text_pair else (text,)]
        elif text_pair is not None:
            samples = list(zip(text, text_pair, strict=True))
        else:
            samples = [(sample,) if is_single(sample) else tuple(sample) for sample in text]
        samples = [tuple(map(without_surrogates, sample)) for sample in samples]

        batch = self._encode_samples(samples, is_split_into_words=is_split_into_words, **kwargs)
        if batched or return_tensors or kwargs.get("return_overflowing_tokens"):
            return batch.convert_to_tensors(return_tensors)
        return BatchEncoding({name: rows[0] for name, rows in batch.items()}, batch.encodings)

    def _pad(self, encoded_inputs: Any, *, padding_side: str | None = None, **kwargs: Any) -> Any:
        padded = super()._pad(encoded_inputs, padding_side=padding_side, **kwargs)
        for name, value in self.field_padding.items():
            if name in padded:
                row = list(padded[name])
                padding = [value] * (len(padded["input_ids"]) - len(row))
                padded[name] = padding + row if (padding_side or self.padding_side) == "left" else row + padding
        return padded

    @classmethod
    def convert_to_native_format(cls, trust_remote_code: bool = False, **kwargs: Any) -> dict[str, Any]:
        """Load `tokenizer.json` as it is: the default would rebuild it from the vocabulary alone."""
        if "format_version" not in kwargs or kwargs.get("tokenizer_file") is None:
            raise ValueError(f"{kwargs['name_or_path']} holds no saved {cls.__name__}.")
        return kwargs

    def _save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> tuple[str, ...]:
        saved = super()._save_pretrained(save_directory, *args, **kwargs)
        return (*saved, *export_code(type(self), save_directory))
