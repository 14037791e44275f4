"""Runs charword and its peers in turn, on the same weights, text and threads, and prints a Markdown table."""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import corpus_rows
import inference_rows
import scale_rows
import segmenter_rows
import source_rows
import torch
import training_rows
import transformers
from bench import HEADER, Bench

GROUPS = {
    "bundled": inference_rows.bundled,
    "stock": inference_rows.stock,
    "terms": inference_rows.terms,
    "char-lm-corpus": inference_rows.char_lm_corpus,
    "char-lm-sentence": inference_rows.char_lm_sentence,
    "char-lm-document": inference_rows.char_lm_document,
    "start-up": inference_rows.start_up,
    "word-aligned": inference_rows.word_aligned,
    "cuda": inference_rows.cuda,
    "reading": inference_rows.reading,
    "word-aligned-training": training_rows.word_aligned_training,
    "lm-training": training_rows.lm_training,
    "tagger-training": training_rows.tagger_training,
    "scale": scale_rows.scale,
    "corpora": corpus_rows.corpora,
    "sources": source_rows.sources,
    "step-cost": training_rows.step_cost,
    "segmenters": segmenter_rows.segmenters,
    "lexicon": segmenter_rows.lexicon,
    "accuracy": inference_rows.accuracy,
}


def main() -> None:
    def path(name: str) -> Path:
        return Path(name).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=GROUPS, default=list(GROUPS), metavar="GROUP", help=", ".join(GROUPS)
    )
    for flag in ("data", "flair-models", "flair-python"):
        variable = f"CHARWORD_{flag.upper().replace('-', '_')}"
        default = os.environ.get(variable)
        parser.add_argument(f"--{flag}", type=path, default=default, required=not default, help=f"default: ${variable}")
    parser.add_argument("--resume-model", type=path, help="a word-aligned tagger trained on Resume, for `accuracy`")
    parser.add_argument("--lexicons", type=path, nargs="+", default=[], help="further sources for `segmenters`")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--lm-minutes", type=float, default=15)
    parser.add_argument("--tagger-epochs", type=int, default=20)
    options = parser.parse_args()

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    print(HEADER, flush=True)
    with TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        for name in options.only:
            GROUPS[name](bench)


main()
