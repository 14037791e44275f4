"""Trains both directions of a character language model."""

import logging
from itertools import chain
from typing import Any

import torch
from transformers import set_seed

from ..corpora.lm_text import text_lines
from ..corpora.reader import Data
from ..corpora.reading import ReadOptions
from ..corpora.token_stream import TokenRange, TokenStream
from ..inference.fingerprints import fingerprint, weight_bytes
from ..inference.loading import CharLMConfig, CharLMForCausalLM, CharLMTokenizer, Location, load_pretrained
from ..model_cards.languages import language_code
from ..pipelines.batching import chunked
from ..pipelines.embedding_pipeline import EmbeddingPipeline
from ..tokenization.word_splitting import natural_unit
from .arguments import training_arguments
from .decoders import fit_decoders, with_blank_decoders
from .lm_trainer import LMTrainer
from .reporting import finish_run
from .run_folder import RunFolder
from .seeds import own_random_state
from .strokes import read_strokes

logger = logging.getLogger(__name__)

_DEFAULTS: dict[str, Any] = {
    "per_device_train_batch_size": 32,
    "learning_rate": 6e-3,
    "adam_beta2": 0.98,
    "warmup_steps": 0.02,
    "weight_decay": 0.01,
    "max_grad_norm": 0.5,
    # 0 leaves these to `LMTrainer`: one pass unless there is another budget, and a checkpoint every few minutes.
    "num_train_epochs": 0,
    "save_steps": 0,
}
_LAST_MODEL_KEPT = {"load_best_model_at_end": False, "metric_for_best_model": None}
_CONTINUED_LEARNING_RATE = 1e-3
_SUPPORTED_ARGUMENTS = {
    *_DEFAULTS,
    *("max_steps", "adam_beta1", "adam_epsilon", "seed", "bf16", "fp16", "use_cpu", "disable_tqdm"),
    *("save_total_limit", "resume_from_checkpoint", "push_to_hub", "hub_model_id", "hub_private_repo", "hub_token"),
}
# A symbol that is rarer than this is left to `<unk>`.
_MIN_SYMBOL_SHARE = 2e-7
_DEV_SHARE, _MAX_HELD_OUT_TOKENS = 0.02, 500_000
_MIN_TOKENS = 100


@own_random_state()
def train_lm(
    *,
    train: Data,
    dev: Data | None = None,
    output: Location,
    read_options: ReadOptions | None = None,
    base: Location | None = None,
    unit: str | None = None,
    strokes: Location | None = None,
    config: dict[str, Any] | None = None,
    max_minutes: float | None = None,
    sequence_length: int = 64,
    case_noise: float = 0.01,
    language: str | None = None,
    keep_checkpoints: bool = False,
    **trainer_arguments: Any,
) -> EmbeddingPipeline:
    """Train a character LM on plain text, save it in `output`, and return its feature-extraction pipeline.

    Training ends at `max_minutes`, `max_steps` or `num_train_epochs`, whichever is first; with none, after one pass.
    If `output` holds the checkpoints of an unfinished run, that run is resumed.

    Args:
        train: Text files, folders of them, or datasets.
        dev: By default, the end of the training text is held out.
        base: An LM to go on training, or a tagger such as `"en"` for its LM. It gains the text's new characters.
        unit: As in `CharLMTokenizer`. By default `"character"` for Chinese text, and otherwise `"word"`.
        strokes: A stroke table, with which Chinese characters are spelt as strokes.
        config: Options of `CharLMConfig`, such as `{"hidden_size": 1024}`.
        sequence_length: How many characters gradients flow back through. The state itself is carried on.
        case_noise: The share of lines put in lower case, and again of those put in upper case.
        language: Its code, such as `"en"`, for the card. Chinese is recognised.
        keep_checkpoints: Whether they stay once the run has finished.
        trainer_arguments: Those of `transformers.TrainingArguments` that apply to an LM.
    """
    if unsupported := trainer_arguments.keys() - _SUPPORTED_ARGUMENTS:
        raise ValueError(
            f"`train lm` does not take {min(unsupported)}. It takes {', '.join(sorted(_SUPPORTED_ARGUMENTS))}."
        )
    if base and (config or strokes or unit):
        raise ValueError("An LM that is trained further keeps its sizes, unit and strokes, so they cannot be given.")
    language = language_code(language)
    folder, options = RunFolder(output, keeps_checkpoints=keep_checkpoints), read_options or ReadOptions()
    defaults = _DEFAULTS | _LAST_MODEL_KEPT | ({"learning_rate": _CONTINUED_LEARNING_RATE} if base else {})
    if not trainer_arguments.get("save_steps"):
        defaults |= {"save_strategy": "no", "eval_strategy": "no"}
    arguments = training_arguments(folder, defaults, trainer_arguments, recurrent=True)
    lines = text_lines(train, options, "train")
    dev_lines = None if dev is None else text_lines(dev, options, "validation")

    if base:
        source, tokenizer = _load_base(base)
    else:
        sample = next(chunked(lines, 100_000, len), [])
        lines = chain(sample, lines)
        tokenizer = CharLMTokenizer.from_symbols(
            [],
            unit=unit or ("character" if strokes else natural_unit("".join(sample))),
            strokes=read_strokes(strokes) if strokes else None,
        )

    with folder.locked():
        spelling = {"speller": tokenizer.speller, "newline": tokenizer.bos_token, "folder": folder.path}
        stream = TokenStream(lines, case_noise=case_noise, **spelling)
        dev_stream = None if dev_lines is None else TokenStream(dev_lines, **spelling)
        train_text, dev_text = _split(stream, dev_stream)
        common = (symbol for symbol, count in stream.symbol_counts.items() if count > len(stream) * _MIN_SYMBOL_SHARE)
        tokenizer = tokenizer.extended(symbols=common)
        for text in (train_text, dev_text):
            text.stream.use_vocabulary(tokenizer.symbols)
        logger.info("Training on %s tokens, with a vocabulary of %d.", f"{len(train_text):,}", len(tokenizer))

        set_seed(arguments.seed)
        if base:
            has_decoders = isinstance(source, CharLMForCausalLM)
            model = _with_vocabulary_size(source if has_decoders else with_blank_decoders(source), len(tokenizer))
            if not has_decoders:
                fit_decoders(model, train_text)
        else:
            sizes = {"vocab_size": len(tokenizer), "with_whitespace": bool(tokenizer.speller.separator)}
            model = CharLMForCausalLM(CharLMConfig.from_options(**{**sizes, **(config or {})}))
        outcome = LMTrainer(
            model,
            tokenizer,
            arguments,
            folder=folder,
            train=train_text,
            dev=dev_text,
            sequence_length=sequence_length,
            max_minutes=max_minutes,
            starting_weights=fingerprint(weight_bytes(source)) if base else None,
        ).run()
    return finish_run(arguments, outcome, base=base, train=train, dev=dev, language=language)


def _load_base(base: Location) -> tuple[Any, CharLMTokenizer]:
    model, tokenizer = load_pretrained(base)
    if not getattr(model.config, "directions", None):
        raise ValueError(f"{base} is a {type(model).__name__}, and holds no character LM.")
    return model, tokenizer


def _split(stream: TokenStream, dev_stream: TokenStream | None) -> tuple[TokenRange, TokenRange]:
    if len(stream) < _MIN_TOKENS or (dev_stream is not None and not len(dev_stream)):
        raise ValueError(f"The training text has under {_MIN_TOKENS} characters, or the dev text has none.")
    if dev_stream is not None:
        return TokenRange(stream, 0, len(stream)), TokenRange(dev_stream, 0, len(dev_stream))
    edge = len(stream) - min(int(len(stream) * _DEV_SHARE), _MAX_HELD_OUT_TOKENS)
    logger.info("No dev text was given, so the last %s tokens are held out.", f"{len(stream) - edge:,}")
    return TokenRange(stream, 0, edge), TokenRange(stream, edge, len(stream))


def _with_vocabulary_size(source: CharLMForCausalLM, size: int) -> CharLMForCausalLM:
    """`source` with rows for new symbols, which start as copies of `<unk>`'s, since that is how it has read them."""
    added = size - source.config.vocab_size
    logger.info("The text adds %d characters to the vocabulary.", added)
    source.config.vocab_size = size
    weights = {
        name: torch.cat([value, value[[0] * added]]) if "embedding." in name or name.startswith("decoders.") else value
        for name, value in source.state_dict().items()
    }
    model = CharLMForCausalLM(source.config)
    model.load_state_dict(weights)
    return model
