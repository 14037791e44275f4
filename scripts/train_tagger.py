"""Train a tagger of entities, chunks or parts of speech. With no model named, it takes the best for the corpus."""

import argparse

from .process_settings import FEW_KERNELS, set_unless_set
from .training_flags import add_supervised_arguments, given, positive, supervised_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    switch = argparse.BooleanOptionalAction
    parser.add_argument("--base", metavar="MODEL", help="an encoder, or a tagger to go on training, such as en or zh")
    add_supervised_arguments(parser)
    parser.add_argument("--keep-types", action="store_true", help="those of --base that the corpus does not mark")
    parser.add_argument("--context", action=switch, help="read neighbouring sentences (default: in running text)")
    parser.add_argument("--frozen-layers", type=int, metavar="N", help="leave the encoder's lowest N untrained")
    parser.add_argument("--lm", metavar="MODEL", help="stack the string embeddings of this LM, or of en or zh")
    parser.add_argument("--pooled", dest="pooled_embeddings", action=switch, help="stack their mean over a document")
    parser.add_argument("--word-vectors", metavar="FILE", help="stack GloVe, word2vec or fastText vectors")
    parser.add_argument("--max-word-vectors", type=positive(int), metavar="N", help="keep only the file's first N")
    parser.add_argument("--word-classes", action=switch, help="for Chinese, stack jieba's words and their classes")
    parser.add_argument("--character-features", action="store_const", const="bilstm", help="stack learnt ones")
    parser.add_argument("--string-embeddings", action=switch, help="stack the LM's vectors (default: on)")
    parser.add_argument("--case-noise", type=float, metavar="SHARE", help="of sentences also learnt in capitals")
    parser.add_argument("--freeze-lm", action=switch, help="default: on")
    parser.add_argument("--lm-learning-rate", type=float, metavar="RATE", help="with --no-freeze-lm (default: 2e-4)")
    parser.add_argument(
        "--hidden-size", dest="tagger_hidden_size", type=positive(int), metavar="N", help="default: 256"
    )
    parser.add_argument("--layers", dest="tagger_layers", type=int, metavar="N", help="of the BiLSTM (default: 1)")


def run(arguments: argparse.Namespace) -> None:
    if not arguments.lm:
        set_unless_set(FEW_KERNELS)
    from ..training.tagger import train_tagger

    config = given(
        arguments, "character_features", "pooled_embeddings", "freeze_lm", "tagger_hidden_size", "tagger_layers"
    )
    train_tagger(
        **given(arguments, "lm", "word_vectors", "max_word_vectors", "word_classes", "string_embeddings"),
        **given(arguments, "keep_types", "context", "case_noise", "frozen_layers", "lm_learning_rate"),
        **supervised_options(arguments, config),
    )
