"""Serves the page on which to try a model."""

import os
from pathlib import Path
from typing import Any

from ..inference.loading import Location, load
from ..model_cards.examples import invented_inputs
from .listening import listener


def demo(
    model: Location | Any = None, *, host: str = "127.0.0.1", port: int | None = None, title: str | None = None
) -> None:
    """Serve a page for a saved model or a pipeline until interrupted. In a notebook, the page appears in the cell.

    Args:
        model: By default the bundled taggers.
        host: By default only this machine can reach the page.
        port: By default the first that is free from 7860 on.
        title: What the page calls the model. By default its name.
    """
    try:
        from .page import build_page, serve
    except ImportError as error:
        raise ImportError(f"The demo needs Gradio ({error}). Install it with: pip install gradio") from error
    listener(host, port or 0).close()  # Gradio would give no cause, and advise options of its own.
    pipeline = model if callable(model) else load(model)
    check_has_page(pipeline)
    page = build_page(pipeline, title or _name(model), invented_inputs(pipeline))
    serve(page, server_name=host, server_port=port, share=False)


def check_has_page(pipeline: Any) -> None:
    if pipeline.task == "feature-extraction":
        raise ValueError("A language model has no page to try it on. Train a tagger on it first.")


def _name(model: Any) -> str:
    if isinstance(model, (str, os.PathLike)):
        return os.fspath(model)
    return (hasattr(model, "model") and Path(model.model.config.name_or_path).name) or "charword"
