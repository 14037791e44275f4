"""Plain BERT's side of each benchmark: stock transformers with its defaults, and ONNX Runtime in int8."""

import time
from pathlib import Path
from typing import Any

import torch
import transformers
from measure import serve, timed
from transformers import AutoTokenizer

_ONNX_BATCH = 16


def tag(model: str, texts: list[str], **options: Any) -> dict[str, Any]:
    # Without a stride the stock pipeline would skip all but the beginning of a long text.
    options |= {"stride": 64} if max(map(len, texts)) > 510 else {}
    options["model_kwargs"] = {"use_kernels": False}  # On CUDA it would fetch some from the Hub.
    tagger = transformers.pipeline("token-classification", model, aggregation_strategy="simple", **options)
    return {"seconds": timed(lambda: tagger(texts), lambda: tagger(texts[0][:50]))[0]}


def forward(model: str, texts: list[str]) -> dict[str, Any]:
    inputs = AutoTokenizer.from_pretrained(model)(texts, padding=True, return_tensors="pt")
    tagger = transformers.AutoModelForTokenClassification.from_pretrained(model)
    with torch.no_grad():
        return {"seconds": timed(lambda: tagger(**inputs))[0]}


def quantize(model: str) -> None:
    """ONNX Runtime's own recipe for transformers: fuse the graph, then quantise dynamically."""
    from onnx import TensorProto
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    inputs = AutoTokenizer.from_pretrained(model)(["北京", "上海大学"], padding=True, return_tensors="pt")
    names, plain = ["input_ids", "attention_mask", "token_type_ids"], f"{model}/fp32.onnx"
    torch.onnx.export(
        transformers.AutoModelForTokenClassification.from_pretrained(model, attn_implementation="eager"),
        tuple(inputs[name] for name in names),
        plain,
        input_names=names,
        output_names=["logits"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in (*names, "logits")},
        dynamo=False,
    )
    optimize_model(plain, "bert").save_model_to_file(plain)
    quantize_dynamic(plain, f"{model}/int8.onnx", extra_options={"DefaultTensorType": TensorProto.FLOAT})


def tag_onnx(model: str, texts: list[str]) -> dict[str, Any]:
    """Up to each token's label: grouping them into entities is left out, in the peer's favour."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(Path(model, "int8.onnx"), options)
    tokenizer = AutoTokenizer.from_pretrained(model)

    def work(texts: list[str]) -> None:
        texts = sorted(texts, key=len)
        for start in range(0, len(texts), _ONNX_BATCH):
            inputs = tokenizer(texts[start : start + _ONNX_BATCH], padding=True, return_tensors="np")
            session.run(None, dict(inputs))[0].argmax(2)

    return {"seconds": timed(lambda: work(texts), lambda: work(texts[:4]))[0]}


def train(model: str, sentences: list[list[str]], output: str) -> dict[str, Any]:
    trainer_class, start = transformers.Trainer, time.perf_counter()
    tokenizer = AutoTokenizer.from_pretrained(model)
    encodings = [tokenizer(words, is_split_into_words=True, truncation=True) for words in sentences]
    trainer_class(
        transformers.AutoModelForTokenClassification.from_pretrained(model),
        transformers.TrainingArguments(output, num_train_epochs=1, save_strategy="no"),
        data_collator=transformers.DataCollatorForTokenClassification(tokenizer),
        # The labels' values do not change the time.
        train_dataset=[{**row, "labels": [token % 3 for token in row["input_ids"]]} for row in encodings],
    ).train()
    return {"seconds": time.perf_counter() - start}


serve(globals())
