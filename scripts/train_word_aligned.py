"""Fine-tune a BERT-like encoder with word-aligned attention."""

import argparse

from .input_flags import add_segmentations_argument, add_task_argument
from .process_settings import FEW_KERNELS, set_unless_set
from .training_flags import add_supervised_arguments, given, supervised_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    switch = argparse.BooleanOptionalAction
    parser.add_argument("--base", metavar="MODEL", help="the encoder (default: google-bert/bert-base-chinese)")
    add_task_argument(parser)
    add_supervised_arguments(parser, classes=True)
    parser.add_argument(
        "--segmenters",
        nargs="*",
        metavar="NAME",
        help="jieba, icu and news (the default), thulac, ltp, hanlp, nlpir, or the file of a lexicon or a word "
        "list; `none` gives the plain encoder",
    )
    add_segmentations_argument(parser)
    parser.add_argument("--user-dictionary", metavar="FILE", help="words to keep whole, one on each line")
    parser.add_argument("--unit", choices=["character", "word"], help="what gets a tag (default: by the script)")
    parser.add_argument("--heads", dest="num_word_heads", type=int, metavar="N", help="for each source (default: 1)")
    parser.add_argument("--pooling-axis", choices=["queries", "keys"], help="default: queries")
    parser.add_argument("--fusion", choices=["residual", "sources", "with-encoder"], help="default: residual")
    parser.add_argument("--attention-init", choices=["identity", "random"], help="default: identity")
    parser.add_argument("--word-places", action=switch, help="tell each token its place in its words (default: on)")
    parser.add_argument("--relu", dest="use_relu", action=switch, help="after each projection (default: off)")


def run(arguments: argparse.Namespace) -> None:
    set_unless_set(FEW_KERNELS)
    from ..training.lexicons import read_word_counts
    from ..training.word_aligned import train_word_aligned

    options = given(arguments, "task", "segmentations", "unit")
    if arguments.segmenters is not None:
        names = ",".join(arguments.segmenters).split(",")
        options["segmenters"] = [name for name in names if name not in ("", "none")]
    if arguments.user_dictionary:
        options["user_dictionary"] = list(read_word_counts(arguments.user_dictionary, arguments.encoding))
    config = given(arguments, "num_word_heads", "pooling_axis", "fusion", "attention_init", "word_places")
    train_word_aligned(**options, **supervised_options(arguments, config | given(arguments, "use_relu")))
