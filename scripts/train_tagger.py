"""Train a BiLSTM-CRF on a character language model, for entities, chunks or parts of speech."""

import argparse

from .input_flags import read_options
from .training_flags import add_supervised_arguments, given, positive, trainer_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    switch = argparse.BooleanOptionalAction
    start = parser.add_mutually_exclusive_group(required=True)
    start.add_argument("--lm", metavar="MODEL", help="the character LM under a new tagger, or the bundled en or zh")
    start.add_argument("--base", metavar="MODEL", help="a tagger to go on training, such as the bundled en or zh")
    add_supervised_arguments(parser)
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
    from ..training.tagger import train_tagger

    config = ("character_features", "freeze_lm", "tagger_hidden_size", "tagger_layers", "use_crf", "crf_scheme")
    train_tagger(
        **given(arguments, "lm", "base", "train", "dev", "output", "word_vectors", "max_word_vectors", "case_noise"),
        **given(arguments, "word_classes", "max_minutes"),
        **given(arguments, "string_embeddings", "lm_learning_rate", "crf_learning_rate", "language", "card_examples"),
        config=given(arguments, *config),
        read_options=read_options(arguments),
        **trainer_arguments(arguments),
    )
