"""The component of `nlp.add_pipe("charword")`.

spaCy imports this module for every pipeline that it makes, so torch and the model wait until they are needed.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup
from spacy.util import filter_spans, minibatch

from ..configuration.documents import Document
from .bundled import is_bundled


class EntityComponent:
    """Sets `doc.ents` to the outer layer of a tagger's entities, and `doc.spans[name]` to them all, with scores."""

    def __init__(self, name: str, load_options: dict[str, Any], *, split_tokens: bool, overwrite_ents: bool) -> None:
        self.name = name
        self.load_options = load_options
        self.split_tokens = split_tokens
        self.overwrite_ents = overwrite_ents

    @cached_property
    def tagger(self) -> Any:
        from .loading import load

        return load(task="token-classification", **self.load_options)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            for doc, found in zip(batch, self.tagger.documents(doc.text for doc in batch), strict=True):
                self._annotate(doc, found)
                yield doc

    def _annotate(self, doc: Doc, found: Document) -> None:
        if self.split_tokens:
            _split_tokens(doc, sorted({edge for span in found.spans for edge in (span.start, span.end)}))
        spans: list[Any] = [doc.char_span(*span, alignment_mode="expand") for span in found.spans]
        doc.spans[self.name] = SpanGroup(doc, name=self.name, spans=spans, attrs={"scores": list(found.scores)})
        earlier = [] if self.overwrite_ents else list(doc.ents)
        taken = {token.i for entity in earlier for token in entity}
        doc.set_ents(earlier + filter_spans(span for span in spans if taken.isdisjoint(range(span.start, span.end))))

    def to_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> None:
        """A model that is not installed with charword is saved with the pipeline."""
        model = self.load_options["model"]
        if model is not None and not is_bundled(model):
            self.tagger.save_pretrained(path)

    def from_disk(self, path: Path, *, exclude: Iterable[str] = ()) -> "EntityComponent":
        if Path(path).is_dir():
            self.load_options["model"] = Path(path).absolute()
            vars(self).pop("tagger", None)
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Each process of `nlp.pipe` loads its own model."""
        return {name: value for name, value in vars(self).items() if name != "tagger"}


@Language.factory(
    "charword",
    default_config={"model": None, "precision": "fp32", "device": None, "split_tokens": True, "overwrite_ents": False},
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    precision: str,
    device: str | int | None,
    split_tokens: bool,
    overwrite_ents: bool,
) -> EntityComponent:
    """
    Args:
        model, precision, device: As in `charword.load`.
        split_tokens: Whether a token is split where an entity ends inside it. Otherwise the entity takes all of it.
        overwrite_ents: Whether the entities of earlier components are dropped. Otherwise they win where two overlap.
    """
    load_options = {"model": model, "precision": precision, "device": device}
    return EntityComponent(name, load_options, split_tokens=split_tokens, overwrite_ents=overwrite_ents)


def _split_tokens(doc: Doc, edges: list[int]) -> None:
    """Makes each of `edges`, which count characters and are in order, the edge of a token."""
    is_parsed = doc.has_annotation("DEP")
    groups = [(group, [(span.start_char, span.end_char) for span in group]) for group in doc.spans.values()]
    with doc.retokenize() as retokenizer:
        for token in doc:
            start, end = token.idx, token.idx + len(token)
            if inside := edges[bisect_right(edges, start) : bisect_left(edges, end)]:
                parts = [token.text[a - start : b - start] for a, b in pairwise([start, *inside, end])]
                # The first part takes the token's place in its tree and its sentence, and the others hang from it.
                heads = [(token, 0) if token.head == token else token.head, *[(token, 0)] * len(inside)]
                attrs: dict[Any, Any] = {"DEP": [token.dep_, *["dep"] * len(inside)]} if is_parsed else {}
                if token.is_sent_start:
                    attrs["SENT_START"] = [1, *[0] * len(inside)]
                retokenizer.split(token, parts, heads, attrs)
    for group, places in groups:  # spaCy moves `doc.ents` with their tokens, but not these.
        for index, (span, place) in enumerate(zip(list(group), places, strict=True)):
            group[index] = doc.char_span(*place, span.label, span.kb_id, span_id=span.id) or span
