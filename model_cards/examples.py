"""Invented inputs, which cards and demos show since a corpus is often private."""

from typing import Any

_BY_UNIT = {
    "character": ("张伟在杭州的远帆科技公司工作。", "张伟在哪里工作？"),
    "word": ("Anna Lund works for Northwind Traders in Oslo.", "Where does Anna Lund work?"),
}


def invented_inputs(pipeline: Any) -> list[list[str]]:
    """Examples, each with a text for each of the model's inputs."""
    if not hasattr(pipeline, "tokenizer"):  # It has a tagger for each script.
        return [[statement] for statement, _ in reversed(_BY_UNIT.values())]
    statement, question = _BY_UNIT[pipeline.tokenizer.unit]
    is_pair = pipeline.task == "question-answering" or getattr(pipeline.model.config, "reads_pairs", False)
    return [[question, statement] if is_pair else [statement]]
