"""Sets a student beside its teacher."""

import time
from typing import Any

from ...configuration.documents import Document
from ...corpora.type_maps import TypeMap
from ...evaluation.metrics import span_scores
from ...inference.loading import load
from .teacher import Teacher


def results_table(teacher: Teacher, student: Any, expected: list[Document], types: TypeMap, *, is_gold: bool) -> str:
    """On the raw texts of `expected`. The teacher's time is that which its cache holds for them."""
    texts = [str(document.text) for document in expected]
    answers = list(teacher.answers(texts))
    taught = [document._replace(spans=types.entities(document.spans)) for document, _ in answers]

    student = load(student.model, student.tokenizer, precision=teacher.tagger.precision if teacher.tagger else "fp32")
    student(texts[0])
    start = time.monotonic()
    found = list(student.documents(texts))
    seconds = time.monotonic() - start

    def row(name: str, documents: list[Document], seconds: float, tagger: Any) -> str:
        f1, agreement = (f"{100 * span_scores(documents, other)['f1']:.2f}" for other in (expected, taught))
        speed = sum(map(len, texts)) / max(seconds, 1e-9)
        weights: Any = getattr(getattr(tagger, "model", None), "state_dict", dict)().values()
        size = f"{sum(weight.nbytes for weight in weights) / 1e6:.0f}" if weights else ""
        return f"{name:8} {f1 if is_gold else '':>6} {agreement:>10} {speed:13,.0f} {size:>6}"

    return "\n".join(
        [
            f"{'':8} {'F1' if is_gold else '':>6} {'agreement':>10} {'characters/s':>13} {'MB':>6}",
            row("teacher", taught, sum(spent for _, spent in answers), teacher.tagger),
            row("student", found, seconds, student),
        ]
    )
