"""The rows for training. Apart from the first, each takes minutes."""

import gzip
import statistics
import time
from pathlib import Path

import torch
from bench import Bench
from inference_rows import BERT, BERT_OPERATIONS_PER_TOKEN, bert_taggers, msra

import charword
from charword.configuration.configuration_word_aligned import DEFAULT_SEGMENTERS
from charword.modeling.fast.kernels import has_instructions


def step_cost(bench: Bench) -> None:
    """A training step with three segmenters over one with none, taken in turn on the same batches."""
    texts = sorted(msra(bench), key=len)
    bf16, steps = has_instructions("bf16"), []
    for segmenters in ([], DEFAULT_SEGMENTERS):
        model = charword.BertWordAlignedForTokenClassification.from_encoder(BERT, segmenters=segmenters, num_labels=7)
        tokenizer = charword.WordAlignedTokenizer.from_encoder(BERT, segmenters=segmenters)
        steps.append((model.train(), tokenizer, torch.optim.AdamW(model.parameters(), 1e-5, fused=True)))
    ratios = []
    for start in list(range(0, len(texts) - 16, 32)) * 3:
        seconds = []
        for model, tokenizer, optimizer in steps:
            began = time.perf_counter()
            inputs = tokenizer(texts[start : start + 16], padding=True, return_tensors="pt")
            with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
                loss = model(**inputs, labels=inputs["input_ids"] % 7).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()
            seconds.append(time.perf_counter() - began)
        ratios.append(seconds[1] / seconds[0])
    print(f"A training step with three segmenters: {statistics.median(ratios):.2f} times plain BERT's", flush=True)


def word_aligned_training(bench: Bench) -> None:
    train, dev = (bench.data / f"weibo_ner/weiboNER_2nd_conll.{name}" for name in ("train.gz", "dev"))
    sentences = charword.read_corpus(train)["tokens"][:]
    peer = bench.job("bert_peer", "train", model=bert_taggers(bench)[0], sentences=sentences, output="plain-run")
    ours = bench.job("ours", "train_word_aligned", train=train, dev=dev, output="our-run")
    operations = 3 * BERT_OPERATIONS_PER_TOKEN * sum(len(tokens) + 2 for tokens in sentences)
    precision = "bf16" if has_instructions("bf16") else "fp32"
    bench.report(
        "Word-aligned training, one epoch of Weibo", "Plain BERT, stock Trainer", peer, ours, precision, operations
    )


def lm_training(bench: Bench) -> None:
    corpus, minutes = bench.folder / "news", bench.options.lm_minutes
    (corpus / "train").mkdir(parents=True)
    dev, *shards = sorted((bench.data / "lm_en_1bw_heldout").glob("*.gz"))
    for shard in shards:
        (corpus / "train" / shard.stem).write_bytes(gzip.decompress(shard.read_bytes()))
    for name in ("valid.txt", "test.txt"):  # Small, since Flair scores it after every shard.
        (corpus / name).write_bytes(b"".join(gzip.decompress(dev.read_bytes()).splitlines(keepends=True)[:700]))

    peer = bench.job("flair_peer", "train_lm", corpus=corpus, minutes=minutes, output="flair-lm")
    converted = charword.convert(bench.folder / "flair-lm/last.pt", bench.folder / "flair-lm-converted")
    peer["score"] = charword.evaluate(converted, corpus / "valid.txt")["perplexity"]
    data = {"train": corpus / "train", "dev": corpus / "valid.txt"}
    ours = bench.job("ours", "train_lm", **data, target=peer["score"], minutes=minutes, output="our-lm")
    bench.report(
        f"LM training to Flair's perplexity after {minutes:g} minutes", "Flair `LanguageModelTrainer`", peer, ours
    )


def tagger_training(bench: Bench) -> None:
    data: dict[str, Path] = {}
    for split, name in (("train", "eng.train.gz"), ("dev", "eng.testa.gz")):
        corpus = charword.read_corpus(bench.data / "conll2003_en" / name)
        rows = (
            "".join(f"{token} {tag}\n" for token, tag in zip(row["tokens"], row["tags"], strict=True)) for row in corpus
        )
        data[split] = bench.folder / f"{split}.conll"
        data[split].write_text("\n".join(rows))
    lms, epochs = [bench.flair_models / f"lm-{way}.pt" for way in ("forward", "backward")], bench.options.tagger_epochs
    peer = bench.job("flair_peer", "train_tagger", lms=lms, **data, epochs=epochs, output="flair-tagger")
    charword.convert(lms, bench.folder / "lms")
    ours = bench.job("ours", "train_tagger", lm="lms", **data, target=peer["score"], output="our-tagger")
    bench.report(f"Tagger training to Flair's best dev F1 in {epochs} epochs", "Flair `ModelTrainer`", peer, ours)
