"""What the models of both families share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import PreTrainedModel
from transformers.utils import SAFE_WEIGHTS_NAME

from ..configuration.remote_code import own_class
from .adapters import train_in_full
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
    def from_pretrained(
        cls, pretrained_model_name_or_path: Any, *args: Any, use_kernels: bool = False, **kwargs: Any
    ) -> Any:
        """By default transformers would fetch and run kernels from the Hub on CUDA, and fail where it is offline."""
        location = pretrained_model_name_or_path
        try:
            return super().from_pretrained(location, *args, use_kernels=use_kernels, **kwargs)
        except SafetensorError as error:
            raise ValueError(f"{location}/{SAFE_WEIGHTS_NAME} is damaged or cut short: {error}") from error

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "peft_config":  # PEFT sets it once its adapters are in, and all else is frozen.
            train_in_full(self, self.new_layers(), value)

    def new_layers(self) -> list[str]:
        """The names of the modules that come with no pretrained encoder or language model."""
        return [name for name, _ in self.named_children() if name != self.base_model_prefix]

    def wants_hidden_states(self, asked: bool | None) -> bool:
        return self.config.output_hidden_states if asked is None else asked

    @property
    def architecture(self) -> str:
        """The name of this class, or for a user's subclass that of its base."""
        return own_class(type(self)).__name__

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        self.config.point_at(self.architecture)
        if weights := kwargs.get("state_dict"):  # The Trainer passes a compiled model's under its wrapper's names.
            kwargs["state_dict"] = {name.removeprefix("_orig_mod."): value for name, value in weights.items()}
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
