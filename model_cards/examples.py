"""Invented inputs, which cards and demos show since a corpus is often private."""

from typing import Any

_BY_UNIT = {
    "character": ("张伟在杭州的远帆科技公司工作。", "张伟在哪里工作？"),
    "word": ("Anna Lund works for Northwind Traders in Oslo.", "Where does Anna Lund work?"),
}
_ARTICLES = {
    "character": (
        "远帆科技公司落户上海",
        "远帆科技公司周一宣布，将与北京大学合作。总经理张伟说，首批员工来自杭州和南京。",
        "负责这项合作的王芳此前在德国工作了十年。",
    ),
    "word": (
        "Northwind Traders opens an office in Lisbon",
        "The Norwegian shipping firm will hire 200 people in Portugal, its chief executive Anna Lund said on Monday.",
        "Lund, who studied at the University of Bergen, takes the firm's finance chief Peter Okafor with her.",
    ),
}


def invented_inputs(pipeline: Any) -> list[list[str]]:
    """Examples, each with a text for each of the model's inputs. The first is short."""
    # Without a tokenizer, it has a tagger for each script.
    units = [pipeline.tokenizer.unit] if hasattr(pipeline, "tokenizer") else ["word", "character"]
    if pipeline.task == "token-classification":
        return [[text] for unit in units for text in (_BY_UNIT[unit][0], "\n\n".join(_ARTICLES[unit]))]
    statement, question = _BY_UNIT[units[0]]
    is_pair = pipeline.task == "question-answering" or getattr(pipeline.model.config, "reads_pairs", False)
    return [[question, statement] if is_pair else [statement]]
