"""What every pipeline shares: inputs of any number, read lazily and batched by length, in a chosen precision."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, ClassVar

import torch
from transformers import Pipeline

from ..configuration.configuration_base import TASK_ALIASES
from ..modeling.fast.fast_path import FastPath
from ..modeling.fast.kernels import check_precision
from .batching import batches_by_length, chunked, pad_rows, read_ahead, within_logits_limit
from .columns import as_list
from .memory import release_free_memory
from .windows import EncodedWindow

# Windows with this many tokens in all are sorted by length together. It bounds both padding and memory.
_TOKENS_SORTED_TOGETHER = 200_000
# Up to this length, padding would cost more than further shapes do.
_SHORT_TEXT_TOKENS = 128
_BATCHING_OPTIONS = ("batch_size", "num_workers")
_TOKENIZER_OPTIONS = ("tokenizer_kwargs", "tokenize_kwargs")
# Options of the stock classes that ask for what is always done. Padding changes no result.
_ALWAYS = {
    "truncation": (False, "do_not_truncate"),
    "padding": (True, False, "longest", "max_length", "do_not_pad"),
    "add_special_tokens": (True,),
    "align_to_words": (True,),
}
_LEAST = {"batch_size": 1, "num_workers": 0, "max_length": 1, "stride": 0, "top_k": 1, "max_answer_len": 1}

Options = dict[str, Any]


class BatchedPipeline(Pipeline):
    """Replaces the stock loop, which pads texts in the order given, with batching by length across texts.

    The steps are `preprocess`, from inputs to windows; `_forward`, from a padded batch to each row's values; `results`,
    which gathers those for each input; and `postprocess`. A subclass names the options of the first and the last.
    """

    preprocess_options: tuple[str, ...] = ("max_length", "stride")
    postprocess_options: tuple[str, ...] = ()
    choices: ClassVar[Mapping[str, Collection[str]]] = {}
    list_type: type[list[Any]] = list

    def __init__(self, *args: Any, precision: str = "fp32", **kwargs: Any) -> None:
        """`precision` is `"fp32"`, which is exact, or `"bf16"` or `"int8"`. Options given here hold for every call."""
        check_precision(precision)
        self.precision = precision
        kwargs.pop("local_files_only", None)  # `pipeline()` has used it, and passes it on.
        names = {*self.preprocess_options, *self.postprocess_options, *_BATCHING_OPTIONS, *_TOKENIZER_OPTIONS}
        self.options = {name: kwargs.pop(name) for name in names & kwargs.keys()}
        super().__init__(*args, **kwargs)
        self.task: str = TASK_ALIASES.get(self.task, self.task)
        if self.tokenizer is None:  # `pipeline()` hides the reason.
            raise ValueError("No tokenizer was given or could be loaded. `AutoTokenizer.from_pretrained` says why.")

    def __call__(self, inputs: Any, *, segmentations: Any = None, **options: Any) -> Any:
        """One input gives its result, a list gives a list, and any other iterable is read lazily and gives an iterator.

        A pandas column gives a column with the same index, and any other column or array gives a list.

        Args:
            segmentations: For each input, `{name: words}` from segmenters that ran elsewhere.
        """
        preprocess, _, postprocess = self._sanitize_parameters(**options)

        def outputs(inputs: Iterable[Any], segmentations: Any) -> Iterator[Any]:
            return (self.postprocess(result, **postprocess) for result in self.run(inputs, segmentations, **options))

        return self.shaped_like(inputs, segmentations, outputs, preprocess.get("is_split_into_words", False))

    @classmethod
    def shaped_like(cls, inputs: Any, segmentations: Any, outputs: Callable[..., Any], pre_split: bool) -> Any:
        """`outputs(inputs, segmentations)`, as one, a list, a pandas column or an iterator."""
        if hasattr(inputs, "columns"):  # Iterating over a table gives the names of its columns.
            raise TypeError('Expected texts, not a whole table. Pass one column, such as `table["text"]`.')
        if hasattr(inputs, "iloc"):
            return type(inputs)(list(outputs(inputs, segmentations)), index=inputs.index, dtype=object)
        inputs = as_list(inputs)
        is_list = isinstance(inputs, Sequence)
        if isinstance(inputs, (str, Mapping)) or (pre_split and is_list and inputs and isinstance(inputs[0], str)):
            return next(outputs([inputs], [segmentations]))
        if not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")):
            raise TypeError(f"Expected a text or an iterable of texts, not {type(inputs).__name__}.")
        return cls.list_type(outputs(inputs, segmentations)) if is_list else outputs(inputs, segmentations)

    def _sanitize_parameters(self, **options: Any) -> tuple[Options, Options, Options]:
        return self.split_options(self.options, options)

    @classmethod
    def split_options(cls, *layers: Options) -> tuple[Options, Options, Options]:
        """The options of `preprocess`, `run_windows` and `postprocess`. A later layer overrides an earlier one."""
        options: Options = {}
        for layer in layers:
            for given in (*(layer.get(name) or {} for name in _TOKENIZER_OPTIONS), layer):
                options |= {name: value for name, value in given.items() if value is not None or name == "top_k"}
        steps = cls.preprocess_options, _BATCHING_OPTIONS, cls.postprocess_options
        known = [name for names in steps for name in names]
        for name, value in options.items():
            if name in cls.choices:  # The stock classes take these as enums too.
                options[name] = str(getattr(value, "value", value)).lower()
                if options[name] not in cls.choices[name]:
                    raise ValueError(f"`{name}` must be one of {', '.join(cls.choices[name])}, not {value!r}.")
            elif name not in (*known, *_TOKENIZER_OPTIONS) and value not in _ALWAYS.get(name, ()):
                raise TypeError(f"This pipeline cannot honour `{name}={value!r}`. Its options are: {', '.join(known)}.")
            elif (
                name in _LEAST
                and value is not None
                and not (isinstance(value, Integral) and _LEAST[name] <= int(value))
            ):
                raise ValueError(f"`{name}` must be a whole number from {_LEAST[name]} up, not {value!r}.")
        first, batching, last = ({name: options[name] for name in names if name in options} for names in steps)
        return first, batching, last

    def run(self, inputs: Iterable[Any], segmentations: Any = None, **options: Any) -> Iterator[Any]:
        """What `postprocess` takes for each input."""
        preprocess, batching, _ = self._sanitize_parameters(**options)
        return self.results(self.preprocess(inputs, segmentations=segmentations, **preprocess), **batching)

    def results(self, windows: Iterable[EncodedWindow], **batching: Any) -> Iterator[Any]:
        """The same, from the output of `preprocess`. Here, each input's windows with their values."""
        return chunked(self.run_windows(windows, **batching), 1, lambda part: part[0].is_last)

    def run_windows(self, windows: Iterable[EncodedWindow], **batching: Any) -> Iterator[tuple[EncodedWindow, Any]]:
        """Each window with its values, in order."""
        batching = self.options | batching
        max_tokens = within_logits_limit(self.model.batch_tokens, self.model.config)
        max_tokens *= 1 if self.device.type == "cpu" else 8
        chunks = chunked(windows, _TOKENS_SORTED_TOGETHER, lambda window: window.num_tokens)
        for number, chunk in enumerate(read_ahead(chunks) if batching.get("num_workers") else chunks):
            if number:
                release_free_memory()
            if self.model.training:  # As it is when it comes straight from a Trainer.
                self.model.eval()
            results, fast_path = {}, FastPath(self.model, self.precision)
            lengths = [window.num_tokens for window in chunk]
            for rows in batches_by_length(lengths, max_tokens=max_tokens, max_rows=batching.get("batch_size")):
                padded = pad_rows([chunk[row].inputs for row in rows], self.tokenizer, exact_up_to=_SHORT_TEXT_TOKENS)
                batch = {name: tensor.to(self.device) for name, tensor in padded.items()}
                with self.device_placement(), torch.inference_mode():
                    values = fast_path.run(partial(self._forward, batch))
                results.update({row: self.read(each, chunk[row]) for row, each in zip(rows, values, strict=True)})
            yield from ((window, results[row]) for row, window in enumerate(chunk))

    def read(self, values: Any, window: EncodedWindow) -> Any:
        """What is kept of a row's values."""
        return values
