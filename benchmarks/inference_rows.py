"""The rows for tagging, embedding and reading."""

import gzip
import random
import sys
from functools import cache
from pathlib import Path

import torch
from bench import Bench
from transformers import AutoModelForTokenClassification, AutoTokenizer

import charword

PRECISIONS = ("fp32", "bf16", "int8")
STOCK = "dslim/bert-base-NER"
BERT = "google-bert/bert-base-chinese"
BERT_OPERATIONS_PER_TOKEN = 2 * (12 * 12 + 16) * 768**2


@cache
def flair_tagger(bench: Bench, size: int) -> tuple[Path, Path]:
    """The same weights as a Flair checkpoint and converted. Those of size 512 are trained, and the others random."""
    checkpoint = bench.flair_models / "tagger.pt"
    if size != 512:
        bench.job(
            "flair_peer", "make_tagger", like=checkpoint, size=size, output=(checkpoint := bench.folder / f"{size}.pt")
        )
    charword.convert(checkpoint, bench.folder / f"flair-{size}")
    return checkpoint, bench.folder / f"flair-{size}"


@cache
def bert_taggers(bench: Bench) -> tuple[Path, Path]:
    """Plain and word-aligned, on the same encoder. Their untrained heads find no entities."""
    labels = {
        "id2label": dict(enumerate(["O", *(f"{prefix}-{name}" for name in ("LOC", "ORG", "PER") for prefix in "BI")]))
    }
    plain = AutoModelForTokenClassification.from_pretrained(BERT, use_kernels=False, **labels)
    ours = charword.BertWordAlignedForTokenClassification.from_encoder(BERT, **labels)
    with torch.no_grad():
        plain.classifier.bias[0] = ours.head.classifier.bias[0] = 20
    for saved in (plain, AutoTokenizer.from_pretrained(BERT)):
        saved.save_pretrained(bench.folder / "plain")
    for saved in (ours, charword.WordAlignedTokenizer.from_encoder(BERT)):
        saved.save_pretrained(bench.folder / "word-aligned")
    return bench.folder / "plain", bench.folder / "word-aligned"


def conll(bench: Bench) -> list[list[str]]:
    return charword.read_corpus(bench.data / "conll2003_en/eng.testb.gz")["tokens"][:]


def msra(bench: Bench) -> list[str]:
    sentences = charword.read_corpus(bench.data / "msra_ner/msra_test_bio.gz")["tokens"][:]
    return ["".join(tokens) for tokens in sentences if len(tokens) <= 510][::13][:256]


def _lm_operations(sentences: list[list[str]], size: int, *, tagger: bool) -> float:
    steps, words = sum(len(" ".join(words)) + 1 for words in sentences), sum(map(len, sentences))
    return 2 * 2 * 4 * (steps * size * size + tagger * words * 256 * (2 * size + 256))


def _against_flair(
    bench: Bench, work: str, job: str, size: int, sentences: list[list[str]], precisions: tuple[str, ...]
) -> None:
    checkpoint, converted = flair_tagger(bench, size)
    peer = bench.job("flair_peer", job, model=checkpoint, texts=sentences)
    for precision in precisions:
        ours = bench.job("ours", job, model=converted, texts=sentences, precision=precision)
        operations = _lm_operations(sentences, size, tagger=job == "tag")
        name, shape = ("predict", {}) if job == "tag" else (job, {"rows": 1, "size": size})
        bench.report(f"{work}, {size} LM", f"Flair `{name}`", peer, ours, precision, operations, **shape)


def bundled(bench: Bench) -> None:
    english = [" ".join(words) for words in conll(bench)[::7]]
    for name, corpus, peer_model, texts in (
        ("en", "CoNLL-03", STOCK, english),
        ("zh", "MSRA", bert_taggers(bench)[0], msra(bench)),
    ):
        for work, part, precisions in ((corpus, texts, ("fp32", "int8")), ("one sentence", texts[1:2], ("fp32",))):
            peer = bench.job("bert_peer", "tag", model=peer_model, texts=part)
            for precision in precisions:
                ours = bench.job("ours", "tag", model=name, texts=part, precision=precision)
                bench.report(f"Tagging {work}, `{name}`", "BERT-base, stock", peer, ours, precision)


def stock(bench: Bench) -> None:
    """Against the stock pipeline at whichever batch size is fastest."""
    texts = [" ".join(words) for words in conll(bench)[::14]]
    peers = {size: bench.job("bert_peer", "tag", model=STOCK, texts=texts, batch_size=size) for size in (1, 4, 8, 32)}
    size = min(peers, key=lambda size: peers[size]["seconds"])
    for precision in ("fp32", "int8"):
        ours = bench.job("ours", "tag", model=STOCK, texts=texts, precision=precision)
        bench.report(f"Tagging CoNLL-03, `{STOCK}`", f"Stock, batches of {size}", peers[size], ours, precision)


def terms(bench: Bench) -> None:
    """The list has every name of the train set, and pairs of its words for the rest."""
    texts, chance = [" ".join(words) for words in conll(bench)[::3]], random.Random(0)
    train = charword.read_corpus(bench.data / "conll2003_en/eng.train.gz")
    names = {" ".join(row["tokens"][span["start"] : span["end"]]) for row in train for span in row["spans"]}
    words = sorted({word for name in names for word in name.split()})
    while len(names) < 100_000:
        names.add(" ".join(chance.sample(words, 2)))
    without, with_terms = (
        bench.job("ours", "tag", model="en", texts=texts, precision="fp32", terms=given)
        for given in (None, dict.fromkeys(names, "NAME"))
    )
    bench.report("Tagging CoNLL-03, `en` with 100,000 terms", "`en` without them", without, with_terms, "fp32")


def char_lm_corpus(bench: Bench) -> None:
    for size, every in ((512, 1), (1024, 2), (2048, 3)):
        _against_flair(bench, "Tagging CoNLL-03", "tag", size, conll(bench)[::every], PRECISIONS)


def char_lm_sentence(bench: Bench) -> None:
    pair = [next(words for words in conll(bench)[100:] if len(words) == count) for count in (10, 20)]
    for size in (512, 2048):
        _against_flair(bench, "Embedding a 10-word and a 20-word sentence", "embed", size, pair, ("fp32", "int8"))


def char_lm_document(bench: Bench) -> None:
    words = [word for words in conll(bench) for word in words][:5000]
    _against_flair(bench, "Tagging one text of 5,000 words", "tag", 512, [words], ("fp32",))


def start_up(bench: Bench) -> None:
    checkpoint, converted = flair_tagger(bench, 512)
    program = """import sys, flair.models
flair.models.SequenceTagger.load(sys.argv[1]).predict(flair.data.Sentence(sys.argv[2]))"""
    commands = (
        [bench.options.flair_python, "-c", program, checkpoint, "Anna lives in Oslo."],
        [sys.executable, "-m", "charword", "tag", "--model", converted, "Anna lives in Oslo."],
    )
    peer, ours = (
        sorted((bench.command(*command) for _ in range(3)), key=lambda run: run["seconds"])[1] for command in commands
    )
    bench.report("The command, from start to exit, 512 LM", "Flair", peer, ours, "fp32")


def word_aligned(bench: Bench) -> None:
    (plain, model), texts = bert_taggers(bench), msra(bench)
    bench.job("bert_peer", "quantize", model=plain)
    for work, job, part, precisions in (
        ("Tagging MSRA", "tag", texts, PRECISIONS),
        ("Tagging one sentence", "tag", texts[:1], ("fp32", "int8")),
        ("Tagging one text of 3,000 characters", "tag", ["".join(texts)[:3000]], ("fp32",)),
        ("`forward` on 8 sentences", "forward", sorted(texts, key=len)[128:136], ("fp32",)),
    ):
        peer = bench.job("bert_peer", job, model=plain, texts=part)
        operations = BERT_OPERATIONS_PER_TOKEN * sum(len(text) + 2 for text in part)
        for precision in precisions:
            ours = bench.job("ours", job, model=model, texts=part, precision=precision)
            bench.report(f"{work}, word-aligned", "Plain BERT, stock", peer, ours, precision, operations)
        if part is texts:
            onnx = bench.job("bert_peer", "tag_onnx", model=plain, texts=texts)
            bench.report(f"{work}, word-aligned", "Plain BERT, ONNX Runtime int8", onnx, ours, "int8", operations)


def cuda(bench: Bench) -> None:
    if not torch.cuda.is_available():
        return
    (plain, model), texts = bert_taggers(bench), msra(bench) * 2
    for precision, name, options in (
        ("fp32", "Plain BERT, stock", {}),
        ("bf16", "Plain BERT, stock, bf16, batches of 64", {"dtype": "bfloat16", "batch_size": 64}),
    ):
        peer = bench.job("bert_peer", "tag", cuda=True, model=plain, texts=texts, **options)
        ours = bench.job("ours", "tag", cuda=True, model=model, texts=texts, precision=precision)
        bench.report("Tagging MSRA on CUDA, word-aligned", name, peer, ours, precision)


def reading(bench: Bench) -> None:
    file = bench.folder / "msra.txt"
    file.write_bytes(gzip.decompress((bench.data / "msra_ner/msra_train_bio.gz").read_bytes()))
    peer, ours = (bench.job(side, "read", file=file) for side in ("flair_peer", "ours"))
    bench.report("Reading MSRA's training set", "Flair `ColumnCorpus`", peer, ours)


def accuracy(bench: Bench) -> None:
    """F1 in each precision and through ONNX, to stand beside the speed of each."""
    models = [(flair_tagger(bench, 512)[1], "conll2003_en/eng.testa.gz")]
    if bench.options.resume_model:
        models.append((bench.options.resume_model, "resume_ner/dev.char.bmes"))
    for model, data in models:
        pipelines = {precision: charword.load(model, precision=precision) for precision in PRECISIONS}
        pipelines["ONNX"] = charword.export_onnx(model, bench.folder / f"onnx-{model.name}")
        scores = (
            f"{name} {100 * charword.evaluate(tagger, bench.data / data)['f1']:.2f}"
            for name, tagger in pipelines.items()
        )
        print(f"F1 on {data}: {', '.join(scores)}", flush=True)
