"""Gives decoders to the language models inside a tagger, which keeps none."""

import logging
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ..corpora.token_stream import TokenRange
from ..inference.loading import CharLMConfig, CharLMForCausalLM
from .stacking import LM_OPTIONS

logger = logging.getLogger(__name__)

_WINDOWS, _WINDOW_LENGTH = 256, 128
_STEPS, _BATCH, _LEARNING_RATE = 300, 512, 2e-2


def with_blank_decoders(source: Any) -> CharLMForCausalLM:
    model = CharLMForCausalLM(CharLMConfig.from_options(**{name: getattr(source.config, name) for name in LM_OPTIONS}))
    model.char_lm.load_state_dict(source.base_model.state_dict())
    for weight in model.decoders.parameters():
        torch.nn.init.zeros_(weight)
    return model


def fit_decoders(model: CharLMForCausalLM, text: TokenRange) -> None:
    """On the LMs as they are, which the errors of blank decoders would otherwise spoil."""
    logger.info("The base has no decoders, so they are fitted to the text first.")
    offsets = np.linspace(0, len(text), _WINDOWS, endpoint=False, dtype=int)
    for direction, lm, decoder in zip(model.config.directions, model.char_lm.lms, model.decoders, strict=True):
        ids = torch.from_numpy(text.windows(offsets, _WINDOW_LENGTH + 1, direction))
        with torch.no_grad():
            states, targets = lm(ids[:, :-1])[0].flatten(0, 1), ids[:, 1:].flatten()
        optimizer = torch.optim.AdamW(decoder.parameters(), weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, total_steps=_STEPS)
        for rows in torch.randint(len(targets), (_STEPS, _BATCH)):
            functional.cross_entropy(decoder(states[rows]), targets[rows]).backward()
            for step in (optimizer.step, schedule.step, optimizer.zero_grad):
                step()
