"""Ends a training run: gathers what its card says, writes it, and pushes the model if that was asked."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from datasets import Dataset
from transformers import TrainingArguments

from ..corpora.hub_datasets import Data, data_items, hub_id
from ..corpora.reader import corpus_texts
from ..inference.bundled import is_bundled
from ..inference.loading import CharLMConfig, Location, load
from ..model_cards.card import CARD_FILE, SCORE_TITLES, Example, RunReport, write_card
from ..model_cards.examples import invented_inputs
from ..serving.publishing import push_if_asked
from ..serving.requirements import TRANSFORMERS_REQUIREMENT, installed_segmenters
from ..tokenization.segmenters.segmenter_adapters import PACKAGES, install_command

_PURPOSES = {
    "token-classification": "A tagger",
    "text-classification": "A classifier",
    "question-answering": "A question-answering model",
    "feature-extraction": "Contextual string embeddings",
}
_FEATURES = {
    "standardisation": "a character language model",
    "word_vectors": "word vectors",
    "character_features": "character features",
    "hashed_spelling": "hashed spellings",
    "encoder_states": "an encoder",
}
_MAX_EXAMPLE_CHARACTERS = 1000


class Outcome(NamedTuple):
    """What a run leaves for the card."""

    dev_scores: dict[str, Any]
    losses: Sequence[tuple[int, float]]
    steps: int


def finish_run(
    arguments: TrainingArguments,
    outcome: Outcome,
    *,
    base: Location | None,
    train: Data,
    dev: Data | None,
    language: str | None,
    dev_set: Dataset | None = None,
    num_examples: int = 0,
    notes: Sequence[str] = (),
) -> Any:
    """The saved model's pipeline. `train` and `dev` are the data as the user named it."""
    folder = Path(arguments.output_dir)
    pipeline = load(folder, device=arguments.device)
    if arguments.should_save and not (folder / CARD_FILE).exists():  # One that is there is the user's own.
        sources = getattr(pipeline.tokenizer, "sources", None)
        installs = [install_command(name) for name in installed_segmenters(pipeline.tokenizer) if name in PACKAGES]
        usual_input = _input(pipeline, invented_inputs(pipeline)[0])
        shown = corpus_texts(dev_set)[:num_examples] if num_examples else []
        report = RunReport(
            name=folder.resolve().name,
            description=_description(pipeline),
            notes=notes,
            task=pipeline.task,
            language=language
            or (str(base) if is_bundled(base) else "zh" if pipeline.tokenizer.unit == "character" else None),
            base_model=None if base is None or is_bundled(base) or Path(base).exists() else str(base),
            bundled_base=str(base) if is_bundled(base) else None,
            datasets=list(filter(None, map(hub_id, data_items(train)))),
            dev_dataset=hub_id(train if dev is None else dev),
            install_commands=[f'pip install torch "{TRANSFORMERS_REQUIREMENT}"', *installs],
            own_segmenters=sources.unportable if sources else [],
            usual_input=usual_input,
            examples=_examples(pipeline, [_input(pipeline, texts) for texts in shown] or [usual_input]),
            scores={name: outcome.dev_scores[name] for name in SCORE_TITLES if name in outcome.dev_scores},
            label_scores=outcome.dev_scores.get("labels", {}),
            dev_chose_model=arguments.load_best_model_at_end,
            settings={
                **({"Segmenters": ", ".join(sources.names) or "none"} if sources else {}),
                "Steps": outcome.steps,
                "Batch size": arguments.train_batch_size * arguments.gradient_accumulation_steps * arguments.world_size,
                "Learning rate": arguments.learning_rate,
                "Seed": arguments.seed,
            },
            losses=outcome.losses,
        )
        write_card(report, folder)
    push_if_asked(arguments)
    return pipeline


def _description(pipeline: Any) -> str:
    config, purpose = pipeline.model.config, _PURPOSES[pipeline.task]
    if isinstance(config, CharLMConfig):
        parts = [_FEATURES.get(name, name) for name in config.embedder_names]
        sentences = [f"{purpose} on {' and '.join(parts)}."]
    else:
        sentences = [
            f"{purpose} with word-aligned attention." if config.segmenters else f"{purpose} on a plain encoder."
        ]
    sentences += ["It finds entities that nest or overlap."] * (config.head == "nested")
    sentences += ["It reads each sentence with its neighbours, so give it whole documents."] * bool(
        config.context_tokens
    )
    return " ".join(sentences)


def _input(pipeline: Any, texts: Iterable[Any]) -> Any:
    delimiter = "" if pipeline.tokenizer.unit == "character" else " "
    first, *second = (
        (text if isinstance(text, str) else delimiter.join(text))[:_MAX_EXAMPLE_CHARACTERS] for text in texts
    )
    names = ("question", "context") if pipeline.task == "question-answering" else ("text", "text_pair")
    return dict(zip(names, (first, *second), strict=True)) if second else first


def _examples(pipeline: Any, inputs: list[Any]) -> list[Example]:
    if pipeline.task != "feature-extraction":
        with suppress(ValueError, ImportError, OSError):  # A segmenter whose words were given may not run here.
            return [_example(pipeline, item) for item in inputs]
    return []


def _example(pipeline: Any, item: Any) -> Example:
    shown = item if isinstance(item, str) else " / ".join(item.values())
    if pipeline.task == "question-answering":
        answer = pipeline(item)["answer"]
        return Example(
            {"text": item["question"], "context": item["context"], "output": {"text": answer}}, shown, answer
        )
    if pipeline.task == "text-classification":
        ranked = [{**each, "score": round(each["score"], 3)} for each in pipeline(item, top_k=5)]
        return Example({"text": shown, "output": ranked}, shown, f"{ranked[0]['label']} ({ranked[0]['score']:.2f})")
    found = ", ".join(f"{entity['word']} ({entity['entity_group']})" for entity in pipeline(item))
    return Example({"text": item, "output": {"text": found}}, shown, found)
