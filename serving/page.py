"""The page on which to try a model, both in `charword demo` and in a Space."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import gradio

MAX_CHARACTERS = 20_000
_COLUMNS = ("word", "entity_group", "score", "start", "end")
_FORMULA_START = re.compile(r"^(?=[\t\r]|\s*[=+\-@＝＋－＠])")


class _Form(NamedTuple):
    purpose: str
    """Ends the sentence that begins with the model's name."""
    inputs: list[str]
    answer: Callable[..., str]
    """From the inputs to HTML."""
    legend: str = ""


def build_page(pipeline: Any, name: str, examples: list[list[str]]) -> gradio.Blocks:
    """Each example has a text for each of the model's inputs."""
    form = _form(pipeline)

    def respond(*texts: str | None) -> str:
        filled = [
            (text or "").encode(errors="replace").decode() for text in texts
        ]  # Half an emoji cannot be sent back.
        if (length := sum(map(len, filled))) > MAX_CHARACTERS:
            return _alert(f"That is {length:,} characters, and this page takes up to {MAX_CHARACTERS:,}. Shorten it.")
        try:
            return form.answer(*filled) + _words(pipeline, filled[-1]) if all(map(str.strip, filled)) else ""
        except ValueError as error:
            return _alert(str(error))

    with gradio.Blocks(title=name, analytics_enabled=False) as page:
        # Users' text goes in as a value, which Gradio does not evaluate as it does a template.
        gradio.HTML(_heading(pipeline, name, form.purpose), elem_id="heading")
        with gradio.Row():
            with gradio.Column(scale=2, min_width=280):
                boxes = [
                    gradio.Textbox(text, label=label, lines=4, max_lines=14, autoscroll=False, elem_classes="input")
                    for label, text in zip(form.inputs, examples[0], strict=True)
                ]
                if examples[1:]:
                    labels = [f"{texts[0].splitlines()[0][:10]}…" for texts in examples]
                    gradio.Examples(examples, boxes, cache_examples=False, example_labels=labels)
            with gradio.Column(scale=3, min_width=280):
                gradio.HTML(form.legend, elem_id="legend", visible=bool(form.legend))
                result = gradio.HTML(elem_id="result")
        page.load(None, boxes, boxes, js=_own_file(".js"))
        triggers = [page.load, *(box.change for box in boxes)]
        gradio.on(triggers, respond, boxes, result, trigger_mode="always_last", show_progress="hidden")
    return page


def serve(page: gradio.Blocks, **options: Any) -> Any:
    theme = gradio.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"])  # Nothing to download
    return page.launch(theme=theme, css=_own_file(".css"), footer_links=[], run_history=False, **options)


def _own_file(suffix: str) -> str:
    return Path(__file__).with_suffix(suffix).read_text(encoding="utf-8")


def _form(pipeline: Any) -> _Form:
    if pipeline.task == "question-answering":
        return _Form("finds the answer to a question in a context", ["Question", "Context"], partial(_answer, pipeline))
    if pipeline.task == "text-classification":
        is_pair = pipeline.model.config.reads_pairs
        purpose = f"gives {'a pair of texts its' if is_pair else 'a text its'} likeliest classes"
        return _Form(purpose, ["Text", "Second text"][: 1 + is_pair], partial(_classes, pipeline))
    purpose = "marks what it finds in a text, each with one of the types in the legend"
    return _Form(purpose, ["Text"], partial(_entities, pipeline), pipeline("").legend_html())


def _heading(pipeline: Any, name: str, purpose: str) -> str:
    about = f"The model <b>{escape(name)}</b> {purpose}."
    if hasattr(pipeline, "models_for"):
        about = "The bundled models find names in a text: <b>en</b> in its English, and <b>zh</b> in its Chinese."
    return f"<h1>{escape(name)}</h1><p>{about} Type or paste up to {MAX_CHARACTERS:,} characters.</p>"


def _answer(pipeline: Any, question: str, context: str) -> str:
    found = pipeline(question=question, context=context)
    return _table(["Answer", "Score"], [(escape(found["answer"]) or "No answer", f"{found['score']:.2f}")])


def _classes(pipeline: Any, text: str, text_pair: str | None = None) -> str:
    ranked = pipeline({"text": text, "text_pair": text_pair}, top_k=5)
    return _table(["Class", "Score"], [(escape(each["label"]), f"{each['score']:.2f}") for each in ranked])


def _entities(pipeline: Any, text: str) -> str:
    found = pipeline(text)
    summary = f"{len(found):,} found"
    if hasattr(pipeline, "models_for"):
        names = pipeline.models_for(text)
        summary = f"{summary} by {' and '.join(names)}" if names else "Neither model knows this script"
    rows = [(escape(each["word"]), escape(each["entity_group"]), f"{each['score']:.2f}") for each in found]
    buttons, table = (_exports(found), _table(["Text", "Type", "Score"], rows)) if found else ("", "")
    return f'<div class="summary"><span>{summary}</span><div>{buttons}</div></div>{found.text_html()}{table}'


def _exports(found: Any) -> str:
    """Buttons that hold what they copy or save, so the server writes no file of anyone's text."""
    entities = [{**entity, "score": round(entity["score"], 4)} for entity in found]
    on_one_line = [{**entity, "word": " ".join(entity["word"].split())} for entity in entities]
    buttons = [
        ("Copy", "", _delimited(on_one_line, delimiter="\t")),
        ("Download JSON", "entities.json", json.dumps({"text": found.text, "entities": entities}, ensure_ascii=False)),
        # Without the byte order mark, Excel does not read UTF-8.
        ("Download CSV", "entities.csv", "\ufeff" + _delimited(entities, quoting=csv.QUOTE_NONNUMERIC)),
    ]
    # As JSON, the content keeps its carriage returns, which HTML would drop.
    return "".join(
        f'<button data-file="{file}" data-content="{escape(json.dumps(content))}">{label}</button>'
        for label, file, content in buttons
    )


def _delimited(entities: list[dict[str, Any]], **dialect: Any) -> str:
    """With an apostrophe before any text that a spreadsheet would run."""
    rows = ([entity[column] for column in _COLUMNS] for entity in entities)
    safe = ([_FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(lines := io.StringIO(), **dialect).writerows([_COLUMNS, *safe])
    return lines.getvalue()


def _words(pipeline: Any, text: str) -> str:
    """Each segmenter's words, one source above the other."""
    if not getattr(getattr(pipeline, "tokenizer", None), "segmenters", None):
        return ""
    rows = [
        (escape(name), "".join(f'<span class="word">{escape(word)}</span>' for word, *_ in words))
        for name, words in pipeline.tokenizer.segment(text).items()
    ]
    return _table(["Segmenter", "Words"], rows)


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{title}</th>" for title in titles)
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f'<div class="rows {titles[0].lower()}" tabindex="0"><table><tr>{head}</tr>{body}</table></div>'


def _alert(message: str) -> str:
    return f'<div role="alert">{escape(message)}</div>'
