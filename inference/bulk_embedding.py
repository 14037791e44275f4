"""Writes the word vectors of files and streams of any size."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from safetensors.numpy import save_file

from ..corpora.reading import ReadOptions
from ..corpora.text_files import PathOrStream
from ..pipelines.embedding_pipeline import EmbeddingPipeline
from .bulk_input import file_inputs
from .bulk_records import Inputs, Record
from .loading import Location, load


def embed_file(
    model: Location | EmbeddingPipeline,
    source: PathOrStream,
    output: Location,
    *,
    input_format: str | None = None,
    text_field: str | None = None,
    read_options: ReadOptions | None = None,
    precision: str = "fp32",
    device: str | int | torch.device | None = None,
) -> int:
    """Write one vector for each word of `source`, as safetensors, and return the number of words.

    The file has `vectors` [words, size], `offsets` [words, 2] within each word's text, and `text_index` [words].
    See `tag_file` for the arguments.
    """
    inputs = file_inputs(source, input_format, text_field, read_options or ReadOptions())
    if isinstance(model, EmbeddingPipeline):
        return embed_to_file(model, inputs, output)
    embedder = load(model, task="feature-extraction", precision=precision, device=device)
    return embed_to_file(embedder, inputs, output)


def embed_to_file(embedder: EmbeddingPipeline, inputs: Inputs, output: Location) -> int:
    path = Path(output)
    if path.exists():
        raise FileExistsError(f"{path} already exists. Choose another output file.")
    row_types = {
        "vectors": np.dtype((np.float32, (embedder.model.config.lm_vector_size,))),
        "offsets": np.dtype((np.int64, (2,))),
        "text_index": np.dtype(np.int64),
    }
    options, batching, _ = embedder.split_options(embedder.options, {"is_split_into_words": inputs.pre_split})
    windows = embedder.preprocess(map(_text, inputs.records), **options)
    # safetensors states its shapes first, so the rows wait on disk, and not in memory, until all are known.
    with TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
        files = {name: Path(scratch, name).open("wb") for name in row_types}  # noqa: SIM115
        with files["vectors"], files["offsets"], files["text_index"]:
            count = index = 0
            for part, vectors in embedder.result_parts(windows, **batching):
                files["vectors"].write(vectors.tobytes())
                files["offsets"].write(part.spans.astype(np.int64).tobytes())
                files["text_index"].write(np.full(len(part.spans), index, np.int64).tobytes())
                count, index = count + len(part.spans), index + part.is_last
        tensors = {
            name: np.memmap(Path(scratch, name), row, "r") if count else np.empty(0, row)
            for name, row in row_types.items()
        }
        save_file(tensors, Path(scratch, "whole"))
        Path(scratch, "whole").replace(path)
    return count


def _text(record: Record) -> str | list[str]:
    if record.problem:
        raise ValueError(record.problem)
    return record.text if isinstance(record.text, str) else list(record.text)
