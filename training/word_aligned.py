"""Fine-tunes an encoder with word-aligned attention."""

from collections.abc import Iterable, Sequence
from typing import Any

from ..configuration.configuration_word_aligned import DEFAULT_SEGMENTERS
from ..corpora.hub_datasets import Data
from ..corpora.reading import ReadOptions
from ..corpora.segmentation_files import Files, SegmentationFiles
from ..inference.loading import Location, WordAlignedTokenizer, read_config
from ..pipelines.pipeline_base import BatchedPipeline
from .encoder_start import CRF_LEARNING_RATE, HEAD_LEARNING_RATE, corpus_unit, encoder_start
from .lexicons import word_list_lexicons
from .seeds import own_random_state
from .supervised import SupervisedRun


@own_random_state()
def train_word_aligned(
    *,
    base: Location = "google-bert/bert-base-chinese",
    train: Data,
    dev: Data | None = None,
    output: Location,
    task: str | None = None,
    read_options: ReadOptions | None = None,
    segmenters: Sequence[Location] | None = None,
    segmentations: Files | None = None,
    user_dictionary: Iterable[str] = (),
    unit: str | None = None,
    config: dict[str, Any] | None = None,
    head_learning_rate: float = HEAD_LEARNING_RATE,
    crf_learning_rate: float = CRF_LEARNING_RATE,
    **run_options: Any,
) -> BatchedPipeline:
    """Train a model on the encoder `base`, save the best one on `dev` in `output`, and return its pipeline.

    If `output` holds the checkpoints of an unfinished run, that run is resumed.

    Args:
        task: `"tagging"`, `"classification"` or `"qa"`. By default it is worked out from the data.
        segmenters: Names, or the files of lexicons and word lists. By default those of `segmentations`, if given.
        segmentations: Files with the words of every train and dev text, from segmenters that ran elsewhere.
        unit: As in `WordAlignedTokenizer`. By default `"character"` for a Chinese corpus, and otherwise `"word"`.
        config: Options of `BertWordAlignedConfig`, such as `{"use_crf": False}`.
        head_learning_rate: For the layers above the encoder, which start from nothing.
        crf_learning_rate: For the CRF's transitions, which hardly move at the encoder's rate.
        run_options: `max_minutes`, `language`, `card_examples` and `keep_checkpoints` as in `train_tagger`, and any of
            `transformers.TrainingArguments`, whose `learning_rate` is the encoder's.
    """
    read_config(base)
    given = SegmentationFiles(segmentations) if segmentations else None
    if segmenters is None:
        segmenters = given.names if given else DEFAULT_SEGMENTERS
    run, config = (
        SupervisedRun(train=train, dev=dev, output=output, task=task, read_options=read_options, **run_options),
        config or {},
    )
    if run.task.name != "tagging" and any("crf" in option for option in config):
        raise ValueError(f"Only tagging has a CRF, and the task is {run.task.name}.")
    tokenizer = WordAlignedTokenizer.from_encoder(
        base,
        segmenters=segmenters,
        lexicons=word_list_lexicons(segmenters, read_options.encoding if read_options else None),
        user_dictionary=user_dictionary,
        unit=unit or corpus_unit(run.train),
    )
    if run_options.get("push_to_hub") and (own := tokenizer.sources.unportable):
        raise ValueError(f"A model with your own segmenter {own[0]!r} cannot be pushed. Train without --push-to-hub.")
    options = {**run.task.config_options(run.train), **config}
    model = run.task.word_aligned_model.from_encoder(base, segmenters=tokenizer.segmenters, **options)
    rates: Any = {"head_learning_rate": head_learning_rate, "crf_learning_rate": crf_learning_rate}
    return run.fit(encoder_start(model, tokenizer, base, run, epochs=run.task.word_aligned_epochs, **rates), given)
