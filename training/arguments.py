"""The `TrainingArguments` of all three training commands."""

from collections.abc import Mapping
from typing import Any

import torch
from transformers import TrainingArguments

from ..modeling.fast.kernels import has_cuda_bf16, has_instructions
from ..serving.publishing import check_token
from .run_folder import RunFolder

# Each would pass by the batches or the checkpoints on which resuming rests.
_REFUSED_ARGUMENTS = ("auto_find_batch_size", "enable_jit_checkpoint", "train_sampling_strategy")


def training_arguments(
    folder: RunFolder, defaults: Mapping[str, Any], given: Mapping[str, Any], *, recurrent: bool = False
) -> TrainingArguments:
    """The Trainer's arguments: those that the user gave, over a command's `defaults`, over ours."""
    if refused := next(filter(given.get, _REFUSED_ARGUMENTS), None):
        raise ValueError(f"Training forms its own batches and checkpoints, so it does not take {refused}.")
    use_cpu = given.get("use_cpu") or not torch.accelerator.is_available()
    # The best checkpoint can be kept only if saves and evaluations coincide, so one interval sets both.
    interval = given.get("save_steps") or given.get("eval_steps")
    strategies = (given.get("save_strategy"), given.get("eval_strategy"))
    strategy = next((name for name in strategies if name in ("steps", "epoch")), "steps" if interval else "epoch")
    # Under any autocast cuDNN runs an LSTM in fp16, whose small gradients vanish unless the loss is scaled.
    fp16 = given.get("fp16", recurrent and not use_cpu and torch.cuda.is_available() and "bf16" not in given)
    ours = {
        "use_cpu": use_cpu,
        "fp16": fp16,
        "bf16": not fp16 and (has_instructions("bf16") if use_cpu else has_cuda_bf16()),  # Emulated, it is slower.
        "eval_strategy": strategy,
        "save_strategy": strategy,
        **({"eval_steps": interval, "save_steps": interval} if interval else {}),
        "load_best_model_at_end": "no" not in strategies,
        "metric_for_best_model": "score",
        "save_total_limit": 2,
        "logging_steps": 20,
        "disable_tqdm": False,  # By default it follows transformers' log level, which the command line turns down.
        "dataloader_pin_memory": not use_cpu,
        "remove_unused_columns": False,
        "ddp_find_unused_parameters": False,
    }
    if given.get("push_to_hub"):  # Now, and not after hours of training
        check_token(given.get("hub_token"))
    return TrainingArguments(**{**ours, **defaults, **given, "output_dir": str(folder.path)})
