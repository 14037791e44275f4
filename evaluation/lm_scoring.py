"""Perplexity and bits per character of a character LM."""

import math
from collections.abc import Iterable
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ..corpora.token_stream import TokenRange, TokenStream

_MAX_STREAMS = 64
_MIN_STREAM_LENGTH = 2000  # Each stream starts without a state, which costs a little.
_WINDOW = 64


def score_text(model: Any, tokenizer: Any, lines: Iterable[str]) -> dict[str, Any]:
    stream = TokenStream(lines, tokenizer.speller, newline=tokenizer.bos_token)
    if not len(stream):
        raise ValueError("There is no text to score.")
    stream.use_vocabulary(tokenizer.symbols)
    return score_tokens(model, TokenRange(stream, 0, len(stream)))


@torch.no_grad()
def score_tokens(model: Any, text: TokenRange) -> dict[str, Any]:
    """Every token is predicted once in each direction, with the state carried along. A stroke counts as a token."""
    model.eval()
    stream_length = max(math.ceil(len(text) / _MAX_STREAMS), min(len(text), _MIN_STREAM_LENGTH))
    starts = np.arange(0, len(text), stream_length)
    losses = {}
    for index, direction in enumerate(model.config.directions):
        total, state = 0.0, None
        for step in range(0, stream_length, _WINDOW):
            width = min(_WINDOW, stream_length - step)
            ids = torch.from_numpy(text.windows(starts + step, width + 1, direction)).to(model.device)
            logits, state = model.predict_next(index, ids[:, :-1], state)
            token_losses = functional.cross_entropy(
                logits.flatten(0, 1).float(), ids[:, 1:].flatten(), reduction="none"
            )
            within_text = starts[:, None] + step + np.arange(width) < len(text)
            total += float(token_losses.cpu().numpy()[within_text.ravel()].sum())
        losses[direction] = total / len(text)
    return {**_scores(fmean(losses.values())), "directions": {way: _scores(loss) for way, loss in losses.items()}}


def _scores(loss: float) -> dict[str, float]:
    return {"perplexity": math.exp(min(loss, 700)), "bits_per_character": loss / math.log(2)}
