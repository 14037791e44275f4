"""Runs a frozen LM over a corpus once, and keeps its word vectors for every epoch."""

import logging
import os
from itertools import chain
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from huggingface_hub import cached_assets_path
from tqdm.auto import tqdm

from ..inference.fingerprints import fingerprint, weight_bytes
from ..inference.loading import load
from ..pipelines.embedding_pipeline import EmbeddingPipeline
from ..pipelines.windows import EncodedWindow

logger = logging.getLogger(__name__)

MAX_BYTES_IN_MEMORY = 1 << 30
# An LSTM's state lies in [-1, 1], where half precision is exact to three digits.
_DTYPE = np.float16
_WINDOWS_FOR_STATISTICS = 1000


def with_string_embeddings(
    model: Any, tokenizer: Any, train: list[EncodedWindow], dev: list[EncodedWindow], *, device: Any, standardise: bool
) -> tuple[list[EncodedWindow], list[EncodedWindow]]:
    """The windows, with their vectors if the LM is frozen. With `standardise`, the model is fitted to their scale."""
    embedder = load(model, tokenizer, task="feature-extraction", device=device)
    if model.config.freeze_lm:
        train, dev = with_lm_vectors(train, embedder), with_lm_vectors(dev, embedder)
    if standardise:
        sample = train[:: max(len(train) // _WINDOWS_FOR_STATISTICS, 1)]
        sample = sample if model.config.freeze_lm else with_lm_vectors(sample, embedder)
        vectors = np.concatenate([window.inputs["lm_vectors"] for window in sample], dtype=np.float32)
        model.standardisation.fit(torch.from_numpy(vectors))
    return train, dev


def with_lm_vectors(windows: list[EncodedWindow], embedder: EmbeddingPipeline) -> list[EncodedWindow]:
    """The windows with `lm_vectors` among their inputs. A large cache is a file, which later runs find again."""
    every_unit = [window._replace(tokens=window.unit_tokens) for window in windows]
    edges = np.cumsum([0, *(len(window.tokens) for window in every_unit)])
    shape = (int(edges[-1]), embedder.model.config.lm_vector_size)

    def fill(vectors: np.ndarray) -> None:
        embedded = tqdm(embedder.run_windows(every_unit), "Embedding", len(windows), leave=False, disable=None)
        for start, (_, values) in zip(edges, embedded, strict=False):
            vectors[start : start + len(values)] = values

    if shape[0] * shape[1] * np.dtype(_DTYPE).itemsize <= MAX_BYTES_IN_MEMORY:
        fill(vectors := np.empty(shape, _DTYPE))
    else:
        path = cached_assets_path("charword", "lm-vectors") / f"{_key(windows, embedder.model.base_model)}.npy"
        with PartialState().local_main_process_first():
            if not path.exists():
                unfinished = path.with_suffix(f".{os.getpid()}.unfinished")
                try:
                    fill(written := np.lib.format.open_memmap(unfinished, "w+", _DTYPE, shape))
                    written.flush()
                    unfinished.replace(path)
                finally:
                    unfinished.unlink(missing_ok=True)
        logger.info("The LM's vectors are cached in %s", path)
        vectors = np.load(path, mmap_mode="r")
    return [
        window._replace(inputs={**window.inputs, "lm_vectors": vectors[start:end]})
        for window, start, end in zip(windows, edges, edges[1:], strict=False)
    ]


def _key(windows: list[EncodedWindow], lm: Any) -> str:
    """The token ids and roles stand for both the corpus and the tokenizer."""
    reading = repr((list(lm.config.directions), lm.config.with_whitespace)).encode()
    tokens = (window.inputs[name].tobytes() for window in windows for name in ("input_ids", "token_roles"))
    return fingerprint(chain([reading], weight_bytes(lm), tokens))
