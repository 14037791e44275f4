"""Writes a training run's card, in which all that came from the user stays text."""

import html
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import EvalResult, ModelCard, ModelCardData, SpaceCard, SpaceCardData

CARD_FILE, CURVE_FILE = "README.md", "training_curve.svg"
_TEMPLATES = Path(__file__).parent
_MAX_POINTS = 200
_PLOT_WIDTH, _PLOT_HEIGHT = 480, 200  # The axes in curve.svg
_MODEL_LINE = re.compile(rb"^MODEL = .*?(?=\r?$)", re.MULTILINE)
SCORE_TITLES = {
    "precision": "Precision",
    "recall": "Recall",
    "exact_match": "Exact match",
    "f1": "F1",
    "outer_f1": "F1 of the outer layer",
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "perplexity": "Perplexity",
    "bits_per_character": "Bits per character",
}


class Example(NamedTuple):
    widget: dict[str, Any]
    """The input and its `output`, as the Hub's widget takes them."""
    shown_input: str
    shown_output: str


@dataclass(kw_only=True)
class RunReport:
    name: str
    description: str
    notes: Sequence[str]
    task: str
    language: str | None
    base_model: str | None
    bundled_base: str | None
    datasets: Sequence[str]
    """Hub ids. A local corpus is not named."""
    dev_dataset: str | None
    install_commands: Sequence[str]
    own_segmenters: Sequence[str]
    usual_input: Any
    examples: Sequence[Example]
    scores: Mapping[str, float]
    label_scores: Mapping[str, Mapping[str, float]]
    dev_chose_model: bool
    settings: Mapping[str, Any]
    losses: Sequence[tuple[int, float]]
    """Steps, each with the training loss."""


def write_card(report: RunReport, folder: Path) -> None:
    dev_set: dict[str, Any] = {
        "dataset_type": report.dev_dataset or "unknown",
        "dataset_name": report.dev_dataset or "Not public",
    }
    results = [
        EvalResult(report.task, metric_type=name, metric_value=round(value, 4), dataset_split="validation", **dev_set)
        for name, value in report.scores.items()
    ]
    metadata = ModelCardData(
        library_name="transformers",
        pipeline_tag=report.task,
        language=report.language,
        base_model=report.base_model,
        datasets=list(report.datasets) or None,
        tags=["charword"],
        model_name=report.name if results else None,
        eval_results=results or None,
        widget=[example.widget for example in report.examples] or None,
    )
    has_curve = len(report.losses) > 1
    if has_curve:
        (folder / CURVE_FILE).write_text(_curve(report.losses), encoding="utf-8")
    fields: dict[str, Any] = {
        "report": report,
        "titles": SCORE_TITLES,
        "has_curve": has_curve,
        "curve_file": CURVE_FILE,
    }
    template = (_TEMPLATES / "card.md").read_text(encoding="utf-8")
    card = ModelCard.from_template(metadata, template_str=template, text=_as_text, literal=repr, **fields)
    card.save(folder / CARD_FILE)


def copy_card(source: Path, target: Path, repo_id: str) -> None:
    """The card in `source`, if there is one, with a snippet that loads `repo_id`. The user's own edits are kept."""
    if (source / CARD_FILE).is_file():
        card = _MODEL_LINE.sub(lambda _: f"MODEL = {repo_id!r}".encode(), (source / CARD_FILE).read_bytes())
        (target / CARD_FILE).write_bytes(card)
        if (source / CURVE_FILE).is_file():
            shutil.copy(source / CURVE_FILE, target)


def write_space_card(folder: Path, model_id: str, gradio_version: str) -> None:
    name = model_id.rpartition("/")[2]
    metadata = SpaceCardData(
        title=name,
        sdk="gradio",
        sdk_version=gradio_version,
        python_version="3.12",
        app_file="app.py",
        models=[model_id],
    )
    text = f"A page on which to try {_as_text(model_id)}. While that model is private, set the secret `HF_TOKEN`."
    SpaceCard(f"---\n{metadata}\n---\n\n{text}\n").save(folder / CARD_FILE)


def _as_text(value: object) -> str:
    """One line in which neither Markdown nor HTML finds anything to interpret."""
    return re.sub(r"[\\`*_\[\]|~$#!:@]", r"\\\g<0>", html.escape(" ".join(str(value).split()), quote=False))


def _curve(losses: Sequence[tuple[int, float]]) -> str:
    shown = [*losses[: -1 : len(losses) // _MAX_POINTS + 1], losses[-1]]
    top, last_step = max(loss for _, loss in shown) or 1, shown[-1][0]
    points = " ".join(f"{_PLOT_WIDTH * step / last_step:.1f},{-_PLOT_HEIGHT * loss / top:.1f}" for step, loss in shown)
    return (_TEMPLATES / "curve.svg").read_text(encoding="utf-8").format(points=points, top=top, last_step=last_step)
