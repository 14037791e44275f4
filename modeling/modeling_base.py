"""What the models of both families share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

import torch
from transformers import PreTrainedModel

from ..configuration.remote_code import own_class
from .fast.fast_path import FastPath
from .fast.kernels import check_precision

# The model and the precision of each `precision` block that is open in this thread, the innermost last
_chosen: ContextVar[tuple[tuple[Any, str], ...]] = ContextVar("precisions", default=())


class CharwordPreTrainedModel(PreTrainedModel):
    accepts_loss_kwargs = False  # The loss is a mean, which the Trainer has to scale under gradient accumulation.
    batch_tokens: int
    """The padded size of a batch at which inference is fastest on a CPU."""
    training_tokens: int
    """The same for training, where a larger batch is taken in parts."""

    @classmethod
    def from_pretrained(cls, *args: Any, use_kernels: bool = False, **kwargs: Any) -> Any:
        """By default transformers would fetch and run kernels from the Hub on CUDA, and fail where it is offline."""
        return super().from_pretrained(*args, use_kernels=use_kernels, **kwargs)

    @property
    def architecture(self) -> str:
        """The name of this class, or for a user's subclass that of its base."""
        return own_class(type(self)).__name__

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        self.config.point_at(self.architecture)
        super().save_pretrained(*args, **kwargs)

    @contextmanager
    def precision(self, precision: str) -> Iterator[None]:
        """Within this context, this model's calls without gradients take the fast path, as a pipeline's do.

        They multiply in `"fp32"`, `"bf16"` or `"int8"`, or in fp32 where the hardware lacks the one asked for.

        Example:
            >>> with torch.no_grad(), model.precision("int8"):
            ...     logits = model(**inputs).logits
        """
        check_precision(precision)
        token = _chosen.set((*_chosen.get(), (self, precision)))
        try:
            yield
        finally:
            _chosen.reset(token)


def in_chosen_precision(method: Callable[..., Any]) -> Callable[..., Any]:
    """Within the model's `precision` block, `method` runs on the fast path."""

    @wraps(method)
    def dispatch(model: Any, *args: Any, **kwargs: Any) -> Any:
        is_inference = not (torch.is_grad_enabled() or torch.compiler.is_compiling())
        if is_inference and (precision := dict(_chosen.get()).get(model)):
            return FastPath(model, precision).run(lambda twin: method(twin, *args, **kwargs))
        return method(model, *args, **kwargs)

    return dispatch
