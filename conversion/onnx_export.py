"""Exports a tagger to ONNX, with its CRF inside the graph."""

import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..inference.loading import Location, load, load_pretrained
from ..inference.onnx_tagger import ONNX_FILE, OUTPUT_NAMES, OnnxTagger, import_onnx_package
from ..inference.output_folder import OutputFolder
from ..pipelines.tagging_pipeline import TaggingPipeline

_TRACED_TEXTS = ["北京大学 in Oslo", "Anna"]
# Other sizes than the traced ones, so that a size which was fixed in the graph shows.
_CHECKED_TEXTS = ["他", "the dog saw the extraordinarily big dog 在上海。", "", "a b"]


class _Graph(nn.Module):
    def __init__(self, model: Any, input_names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.input_names = input_names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        named = dict(zip(self.input_names, inputs, strict=True))
        output = self.model(**named, output_probabilities=True)
        # The exporter drops an input that nothing reads, and callers could then not pass a tokenizer's output whole.
        unread = sum(values.flatten()[0] for values in inputs) * 0
        return output.logits + unread, output.probabilities


def export_onnx(model: Location, output: Location) -> TaggingPipeline:
    """Write `model.onnx` with the tokenizer and config into `output`, and return a pipeline that runs it.

    The graph takes the tokenizer's fields, at any batch size and length, and gives `logits` and `probabilities`.
    """
    onnx, _ = map(import_onnx_package, ("onnx", "onnxruntime"))
    folder = OutputFolder(output)
    tagger, tokenizer = load_pretrained(model)
    if not hasattr(tagger, "head"):
        raise ValueError(f"{model} is a {type(tagger).__name__}. Only taggers are exported.")

    def write(staging: Path) -> None:
        names = tokenizer.model_input_names
        graph = _Graph(tagger, names).eval()
        traced, checked = (
            tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
            for texts in (_TRACED_TEXTS, _CHECKED_TEXTS)
        )
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")  # The tracer warns of every shape check. The comparison below decides.
            torch.onnx.export(
                graph,
                tuple(traced[name] for name in names),
                staging / ONNX_FILE,
                input_names=names,
                output_names=OUTPUT_NAMES,
                dynamic_axes={name: {0: "batch", 1: "tokens"} for name in (*names, *OUTPUT_NAMES)},
                opset_version=18,
                dynamo=False,  # Only the TorchScript exporter turns the CRF's recursion into an ONNX loop.
            )
            expected = graph(*(checked[name] for name in names))[1]
        saved = onnx.load(staging / ONNX_FILE, load_external_data=False)
        _forget_inner_shapes(saved.graph)
        onnx.save(saved, staging / ONNX_FILE)

        exported = OnnxTagger(staging / ONNX_FILE, tagger.config, tagger.batch_tokens)(**checked).probabilities
        is_text = checked["token_roles"] > 0
        if exported is None or not torch.allclose(exported[is_text], expected[is_text], atol=1e-3):
            raise ValueError(f"The ONNX graph of {model} does not give the model's own results, so it was not kept.")
        tagger.config.save_pretrained(staging)
        tokenizer.save_pretrained(staging)

    with folder.locked():
        folder.publish(write)
    return load(output)


def _forget_inner_shapes(graph: Any) -> None:
    """The exporter states wrong ranks around a loop. ONNX Runtime works out the right ones by itself."""
    graph.ClearField("value_info")
    for inner in (attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")):
        _forget_inner_shapes(inner)
        for value in inner.output:
            if value.type.HasField("tensor_type"):
                value.type.tensor_type.ClearField("shape")
