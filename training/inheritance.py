"""Carries what a tagger knows over to one with other labels."""

from typing import Any

import torch
from torch import Tensor

from ..configuration.tag_schemes import OUTSIDE, bio_labels, marks_entities, split_tag
from ..modeling.heads.tag_head import TagHead

# For each prefix, the ones whose weights it can take, the best first
_STAND_INS = {"S": "SBI", "B": "BI", "E": "EI", "I": "IB", "": [""]}
# A new label starts this far behind `O`. From random weights it would be so far behind as to take thousands of steps.
_NEW_LABEL_MARGIN = 4


def new_labels(source: Any, corpus_options: dict[str, Any]) -> set[str]:
    return set(corpus_options["id2label"].values()) - set(_known_labels(source))


def continued_tagger(source: Any, corpus_options: dict[str, Any], options: dict[str, Any], keep_types: bool) -> Any:
    """`corpus_options` are what a new tagger would take from the corpus, and `options` the user's."""
    config = source.config
    kept = {name: getattr(config, name) for name in (*config.option_names(), *config.sub_configs)}
    known_marks = config.marks_in_entities or {}
    marks = {
        name: sorted({*kinds, *known_marks.get(name, ())})
        for name, kinds in corpus_options["marks_in_entities"].items()
    }
    added = sorted(new_labels(source, corpus_options), key=list(corpus_options["id2label"].values()).index)
    if keep_types:
        corpus_options = {**corpus_options, "id2label": dict(enumerate([*_known_labels(source), *added]))}
        marks = known_marks | marks
    model = type(source)(config.from_options(**{**kept, **corpus_options, "marks_in_entities": marks, **options}))
    weights = {name: value for name, value in source.state_dict().items() if not name.startswith("head.")}
    try:
        model.load_state_dict(weights | inherited_weights(model.head, source.head))
    except RuntimeError as error:
        raise ValueError(
            f"A tagger that is trained further keeps its layers, so {list(options)} cannot be set."
        ) from error
    return model


def inherited_weights(head: TagHead, source: TagHead) -> dict[str, Tensor]:
    """Weights for `head`, by their names in its model, with those of `source` for every label that both have."""
    weights = {name: value.clone() for name, value in head.state_dict().items()}
    known = source.state_dict()
    places = {state: index for index, state in reversed(list(enumerate(_states(source))))}
    choices = ([places.get((other, name)) for other in _STAND_INS[prefix]] for prefix, name in _states(head))
    shared = [(index, found[0]) for index, row in enumerate(choices) if (found := [at for at in row if at is not None])]
    new, old = torch.tensor(shared, dtype=torch.long).reshape(-1, 2).T
    outside = places.get(("", OUTSIDE))
    for name in weights.keys() & known.keys():
        if name.endswith("crf.transitions"):
            weights[name][new[:, None], new] = known[name][old[:, None], old]
        elif {"crf", "classifier"} & {*name.split(".")}:
            if outside is not None and "classifier" in name:
                weights[name][:] = known[name][outside] - _NEW_LABEL_MARGIN * name.endswith("bias")
            weights[name][new] = known[name][old]
        else:
            weights[name] = known[name]
    return {f"head.{name}": value for name, value in weights.items()}


def _known_labels(source: Any) -> list[str]:
    """In BIO, whatever scheme a stock tagger has."""
    labels = source.config.labels
    as_bio = bio_labels(name for prefix, name in map(split_tag, labels) if prefix)
    return as_bio if marks_entities(labels) and set(as_bio) != set(labels) else list(labels)


def _states(head: TagHead) -> list[tuple[str, str]]:
    """Each row's prefix and type."""
    states = list(map(split_tag, head.config.labels))
    lasts = [({"B": "S", "I": "E"}.get(prefix, prefix), name) for prefix, name in states]
    return states + lasts if head.crf and head.crf.marks_ends else states
