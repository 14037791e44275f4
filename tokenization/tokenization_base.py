"""What the tokenizers of both model families share: per-token fields of their own, and saving with their code."""

import inspect
import json
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from tokenizers import Tokenizer
from transformers import BatchEncoding, TokenizersBackend
from transformers.utils import cached_file

from ..configuration.remote_code import class_reference, export_code
from ..configuration.saved_format import FORMAT_VERSION, check_format_version
from .plain_text import Text, as_samples

_CALL_OPTIONS = {*inspect.signature(TokenizersBackend.__call__).parameters, "split_special_tokens", "segmentations"}
_CALL_OPTIONS -= {"text_target", "text_pair_target"}
_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")
_NOT_OPTIONS = ("auto_map", "tokenizer_class", "is_local", "local_files_only", "trust_remote_code")
# `tokenizer.json` settles these, so another value would have no effect.
_FIXED_OPTIONS = ("unit", "add_prefix_space", "do_lower_case", "strip_accents", "tokenize_chinese_chars")
# A call sets its truncation and padding on the backend, where they would reach another thread's texts.
_backend_settings = threading.Lock()


class CharwordTokenizer(TokenizersBackend):
    """A fast tokenizer whose subclasses add fields with one value for each token, such as `token_roles`.

    Args:
        unit: What gets a tag or a vector: `"character"` for Chinese, or `"word"`.
    """

    field_padding: dict[str, Any]
    """The subclass's own fields, each with its value for a padding token."""

    def __init__(self, *, unit: str, format_version: int = FORMAT_VERSION, **options: Any) -> None:
        check_format_version(format_version)
        if unit not in ("character", "word"):
            raise ValueError(f"`unit` must be 'character' or 'word', not {unit!r}.")
        self.unit = unit
        options.setdefault("split_special_tokens", True)  # `[SEP]` in a user's text stays text.
        super().__init__(unit=unit, format_version=FORMAT_VERSION, **options)
        self.model_input_names: list[str] = list(dict.fromkeys([*self.model_input_names, *self.field_padding]))

    def _encode_samples(self, samples: list[tuple[Text, ...]], **options: Any) -> BatchEncoding:
        """Encode a batch of texts or of pairs, as lists, with the subclass's own fields."""
        raise NotImplementedError

    def _tables(self) -> dict[str, Any]:
        """The options that are too large for the config, and are saved in `vocab_files_names["tables_file"]`."""
        raise NotImplementedError

    @staticmethod
    def _parse_tables(content: str) -> dict[str, Any]:
        raise NotImplementedError

    def __call__(self, text: Any, text_pair: Any = None, **options: Any) -> BatchEncoding:
        options |= options.pop("tokenizer_kwargs", None) or {}
        if unknown := options.keys() - _CALL_OPTIONS:
            raise TypeError(f"{type(self).__name__} takes no {', '.join(f'`{name}`' for name in sorted(unknown))}.")
        return_tensors = options.pop("return_tensors", None)
        samples, is_batch = as_samples(text, text_pair, options.get("is_split_into_words", False))
        batch = self._encode_samples(samples, **options)
        if is_batch or return_tensors or options.get("return_overflowing_tokens"):
            return batch.convert_to_tensors(return_tensors)
        return BatchEncoding({name: rows[0] for name, rows in batch.items()}, batch.encodings)

    def _encode_with_backend(self, samples: Sequence[tuple[Text, ...]], **options: Any) -> BatchEncoding:
        with _backend_settings:
            return super().__call__([sample if len(sample) == 2 else sample[0] for sample in samples], **options)

    def encode(self, text: Any, text_pair: Any = None, add_special_tokens: bool = True, **options: Any) -> Any:
        return self(text, text_pair, add_special_tokens=add_special_tokens, **options)["input_ids"]

    def tokenize(self, text: Any, pair: Any = None, add_special_tokens: bool = False, **options: Any) -> list[str]:
        return self(text, pair, add_special_tokens=add_special_tokens, **options).tokens()

    def pad(self, encoded_inputs: Any, *args: Any, padding_side: str | None = None, **options: Any) -> BatchEncoding:
        """transformers pads the fields that it knows, and our own then follow `input_ids`."""
        if isinstance(encoded_inputs, (list, tuple)) and encoded_inputs:
            encoded_inputs = {name: [row[name] for row in encoded_inputs] for name in encoded_inputs[0]}
        fields = dict(encoded_inputs)
        own = {name: fields.pop(name) for name in self.field_padding if name in fields}
        padded = super().pad(fields, *args, padding_side=padding_side, **options)
        ids, on_left = padded["input_ids"], (padding_side or self.padding_side) == "left"

        def fill(rows: Any, ids: Any, value: Any) -> list[Any]:
            if len(ids) and np.ndim(ids[0]):  # A batch
                return [fill(row, row_ids, value) for row, row_ids in zip(rows, ids, strict=True)]
            row, padding = rows.tolist() if hasattr(rows, "tolist") else rows, [value] * (len(ids) - len(rows))
            return [*padding, *row] if on_left else [*row, *padding]

        own = {name: fill(rows, ids, self.field_padding[name]) for name, rows in own.items()}
        tensor_type = None if isinstance(ids, list) else "np" if isinstance(ids, np.ndarray) else "pt"
        return BatchEncoding({**padded, **own}, tensor_type=tensor_type)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike[str], **options: Any) -> Self:
        """Takes `tokenizer.json` as it is, where transformers would rebuild it from the vocabulary alone."""
        source = os.fspath(pretrained_model_name_or_path)
        hub_options = {name: options.pop(name) for name in _HUB_OPTIONS if name in options}

        def read(name: str, parse: Callable[[str], Any]) -> Any:
            file = Path(cached_file(source, name, **hub_options) or Path(source, name))
            content = file.read_bytes()
            try:
                return parse(content.decode())
            except Exception as error:  # `tokenizers` raises no narrower class.
                raise ValueError(f"{file} is damaged, or is not a {cls.__name__}'s ({error!r}).") from error

        saved = read("tokenizer_config.json", _parse_config)
        check_format_version(saved["format_version"])
        saved |= read(cls.vocab_files_names["tables_file"], cls._parse_tables)
        fixed = {"unit": saved["unit"], "add_prefix_space": saved["unit"] == "word"}
        if changed := [name for name in _FIXED_OPTIONS if name in options and options.pop(name) != fixed.get(name)]:
            raise ValueError(f"`{changed[0]}` was settled when the tokenizer in {source} was made, and cannot change.")
        # The Auto classes and `pipeline` add notes of their own.
        options = {name: value for name, value in options.items() if name[0] != "_" and name not in _NOT_OPTIONS}
        tokenizer = cls(tokenizer_object=read("tokenizer.json", Tokenizer.from_str), **saved | options)
        tokenizer.name_or_path = source
        return tokenizer

    def save_pretrained(self, save_directory: str | os.PathLike[str], **options: Any) -> tuple[str, ...]:
        """Also writes the tables and the code. A subclass is saved as the charword class that it extends."""
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        prefix = options.pop("filename_prefix", None)
        self._encode_with_backend([("",)])  # The last call's truncation and padding would be saved too.
        config_file, *files = super().save_pretrained(save_directory, filename_prefix=prefix, save_jinja_files=False)
        reference = class_reference(type(self))
        config = json.loads(Path(config_file).read_bytes())
        config |= {"tokenizer_class": reference.rpartition(".")[2], "auto_map": {"AutoTokenizer": [None, reference]}}
        Path(config_file).write_text(json.dumps(config, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")
        tables = Path(save_directory, (f"{prefix}-" if prefix else "") + self.vocab_files_names["tables_file"])
        tables.write_text(json.dumps(self._tables(), ensure_ascii=False, separators=(",", ":")), encoding="utf-8")
        files += [str(tables), *export_code(type(self), save_directory)]
        if options.pop("push_to_hub", False):
            self.push_to_hub(options.pop("repo_id", Path(save_directory).resolve().name), **options)
        return (config_file, *files)

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = "AutoTokenizer") -> None:
        """Saving always writes the code. Once registered, transformers would also copy a subclass's script."""


def _parse_config(text: str) -> dict[str, Any]:
    config = {name: value for name, value in json.loads(text).items() if name not in _NOT_OPTIONS}
    return config | {"format_version": int(config["format_version"]), "unit": config["unit"]}
