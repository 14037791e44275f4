"""The page on which to try a model, both in `charword demo` and in a Space."""

from collections.abc import Callable
from html import escape
from typing import Any

import gradio

MAX_CHARACTERS = 20_000
_WORD = '<span style="border: 1px solid #8888; border-radius: .3em; padding: .1em .25em; margin: .1em">{}</span>'


def build_page(pipeline: Any, title: str, examples: list[list[str]]) -> gradio.Blocks:
    """Each example has a text for each of the model's inputs."""
    labels, answer = _form(pipeline)

    def respond(*texts: str | None) -> str:
        filled = [text or "" for text in texts]
        if sum(map(len, filled)) > MAX_CHARACTERS:
            raise gradio.Error(f"This page takes up to {MAX_CHARACTERS:,} characters.")
        return answer(*filled) + _words(pipeline, filled[-1]) if all(map(str.strip, filled)) else ""

    with gradio.Blocks(title="charword", analytics_enabled=False) as page:
        # Users' text goes in as a value, which Gradio does not evaluate as it does a template.
        gradio.HTML(f"<h2>{escape(title)}</h2>")
        boxes = [
            gradio.Textbox(text, label=label, lines=2, max_length=MAX_CHARACTERS)
            for label, text in zip(labels, examples[0], strict=True)
        ]
        result = gradio.HTML(elem_id="result")
        if examples[1:]:
            gradio.Examples(examples, boxes, cache_examples=False)
        triggers = [page.load, *(box.change for box in boxes)]
        gradio.on(triggers, respond, boxes, result, trigger_mode="always_last", show_progress="hidden")
    return page


def serve(page: gradio.Blocks, **options: Any) -> Any:
    theme = gradio.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"])  # Nothing to download
    return page.launch(theme=theme, css="#result { font-size: 1.2em }", footer_links=[], **options)


def _form(pipeline: Any) -> tuple[list[str], Callable[..., str]]:
    """The names of the inputs, and the function from them to HTML."""

    def classify(text: str, text_pair: str | None = None) -> str:
        ranked = pipeline({"text": text, "text_pair": text_pair}, top_k=5)
        return _table([(escape(each["label"]), f"{each['score']:.2f}") for each in ranked])

    def answer(question: str, context: str) -> str:
        found = pipeline(question=question, context=context)
        return _table([(escape(found["answer"]) or "No answer", f"{found['score']:.2f}")])

    if pipeline.task == "question-answering":
        return ["Question", "Context"], answer
    if pipeline.task == "text-classification":
        return ["Text", "Second text"][: 2 if pipeline.model.config.reads_pairs else 1], classify
    return ["Text"], lambda text: pipeline(text)._repr_html_()


def _words(pipeline: Any, text: str) -> str:
    """Each segmenter's words, one source above the other."""
    if not getattr(getattr(pipeline, "tokenizer", None), "segmenters", None):
        return ""
    cuts = pipeline.tokenizer.segment(text).items()
    return _table([(escape(name), "".join(_WORD.format(escape(word)) for word, *_ in words)) for name, words in cuts])


def _table(rows: list[tuple[str, str]]) -> str:
    cells = "".join(f"<tr><th>{name}</th><td>{value}</td></tr>" for name, value in rows)
    return f'<table style="line-height: 2">{cells}</table>'
