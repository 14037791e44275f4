"""What the models of both families share."""

from contextlib import AbstractContextManager
from typing import Any

from transformers import PreTrainedModel

from .kernels import use_precision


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

    def precision(self, precision: str) -> AbstractContextManager[None]:
        """Within this context, calls without gradients multiply in `"fp32"`, `"bf16"` or `"int8"`.

        The weights stay as they are. Where the hardware has no fast kernel for a precision, fp32 runs.

        Example:
            >>> with torch.no_grad(), model.precision("int8"):
            ...     logits = model(**inputs).logits
        """
        return use_precision(precision, self.device)
