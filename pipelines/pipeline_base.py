"""What every pipeline shares: inputs of any number, read lazily and batched by length, in a chosen precision."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from transformers import Pipeline

from ..configuration.configuration_base import TASK_ALIASES
from ..modeling.fast.fast_path import FastPath
from ..modeling.fast.kernels import check_precision
from .batching import batches_by_length, chunked, pad_rows, within_logits_limit
from .memory import release_free_memory

# Windows with this many tokens in all are sorted by length together. It bounds both padding and memory.
_TOKENS_SORTED_TOGETHER = 200_000
# Up to this length, padding would cost more than further shapes do.
_SHORT_TEXT_TOKENS = 128


class BatchedPipeline(Pipeline):
    """Replaces the stock loop, which pads texts in the order given, with batching by length across texts.

    A subclass gives the steps in turn: `preprocess`, from inputs to windows; `_forward`, from a padded batch to values;
    `_read`, which picks one window's values from them; `results`, which gathers them for each input; and `postprocess`.
    """

    _list_type: type[list[Any]] = list
    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, *args: Any, precision: str = "fp32", **kwargs: Any) -> None:
        """`precision` is `"fp32"`, which is exact, or `"bf16"` or `"int8"`, which are faster."""
        check_precision(precision)
        self.precision = precision
        super().__init__(*args, **kwargs)
        self.task: str = TASK_ALIASES.get(self.task, self.task)

    def __call__(self, inputs: Any, *, batch_size: int | None = None, segmentations: Any = None, **options: Any) -> Any:
        """One input gives its result, a list gives a list, and any other iterable is read lazily and gives an iterator.

        Args:
            batch_size: Caps the rows of a batch.
            segmentations: For each input, `{name: words}` from segmenters that ran elsewhere.
        """
        preprocess, _, postprocess = self._sanitize_parameters(**options)
        preprocess, postprocess = {**self._preprocess_params, **preprocess}, {**self._postprocess_params, **postprocess}
        single, is_list = self._is_single(inputs, **preprocess), isinstance(inputs, (list, tuple))
        if single:
            inputs, segmentations = [inputs], [segmentations]
        elif isinstance(inputs, Mapping) or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")):
            raise TypeError(f"Expected a text or an iterable of texts, not {type(inputs).__name__}.")

        results = self.run(inputs, segmentations, batch_size, **preprocess)
        outputs = (self.postprocess(result, **postprocess) for result in results)
        return next(outputs) if single else self._list_type(outputs) if is_list else outputs

    def run(
        self, inputs: Iterable[Any], segmentations: Any = None, batch_size: int | None = None, **options: Any
    ) -> Iterator[Any]:
        """What `postprocess` takes for each input."""
        return self.results(self.preprocess(inputs, segmentations=segmentations, **options), batch_size)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return self.split_options(**options)

    @classmethod
    def split_options(cls, **others: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        """A call's options for `preprocess`, `_forward` and `postprocess`."""
        if unknown := others.keys() - {"local_files_only", "num_workers"}:
            raise TypeError(f"Unknown pipeline options: {', '.join(sorted(unknown))}.")
        return {}, {}, {}

    def _is_single(self, inputs: Any) -> bool:
        raise NotImplementedError

    def _read(self, values: np.ndarray, window: Any) -> np.ndarray:
        raise NotImplementedError

    def results(self, windows: Iterable[Any], batch_size: int | None = None) -> Iterator[Any]:
        """What `postprocess` takes for each input, from the output of `preprocess`."""
        raise NotImplementedError

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def run_windows(self, windows: Iterable[Any], batch_size: int | None = None) -> Iterator[tuple[Any, np.ndarray]]:
        """Each window with its values, in order."""
        max_rows = batch_size or self._batch_size
        max_tokens = within_logits_limit(self.model.batch_tokens, self.model.config)
        max_tokens *= 1 if self.device.type == "cpu" else 8
        for number, chunk in enumerate(chunked(windows, _TOKENS_SORTED_TOGETHER, _num_tokens)):
            if number:
                release_free_memory()
            if self.model.training:  # As it is when it comes straight from a Trainer.
                self.model.eval()
            results, fast_path = {}, FastPath(self.model, self.precision)
            for batch in batches_by_length(list(map(_num_tokens, chunk)), max_tokens=max_tokens, max_rows=max_rows):
                rows = [chunk[index].inputs for index in batch]
                values = self._infer(pad_rows(rows, self.tokenizer, exact_up_to=_SHORT_TEXT_TOKENS), fast_path)
                results.update({index: self._read(row, chunk[index]) for index, row in zip(batch, values, strict=True)})
            yield from ((window, results[index]) for index, window in enumerate(chunk))

    def _infer(self, batch: dict[str, Any], fast_path: FastPath) -> np.ndarray:
        return fast_path.run(lambda model: self.forward(batch, model=model)).numpy()


def _num_tokens(window: Any) -> int:
    return len(window.inputs["input_ids"])
