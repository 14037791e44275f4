"""The grammar of a label set, as look-up tables."""

from functools import lru_cache, partial
from typing import NamedTuple

import torch
from torch import Tensor

from ..configuration.saved_format import IGNORED_LABEL
from ..configuration.tag_schemes import OUTSIDE, is_bio, split_tag


class LabelRules(NamedTuple):
    """Each table is indexed by label. Where the labels are not BIO, no label is an entity or continues another."""

    is_entity: Tensor
    """[labels], true for `B-X` and `I-X`."""
    is_inside: Tensor
    """[labels], true for `I-X`."""
    continues: Tensor
    """[from, to], true from `B-X` or `I-X` to `I-X`."""
    as_first: Tensor
    """[labels], which turns `I-X` into `B-X`."""
    as_rest: Tensor
    """[labels], the label for the rest of a word: `I-X` for `B-X`, and `IGNORED_LABEL` where the set has none."""
    as_gap: Tensor
    """[labels], the label for the space before a word: `O` for `B-X`."""


@lru_cache(maxsize=16)
@torch.inference_mode(False)  # The cached tables may later take part in training.
def label_rules(labels: tuple[str, ...], device: torch.device) -> LabelRules:
    """Tables follow `id2label` and are never saved, so a new label set cannot meet an old set's constraints."""
    bio = is_bio(labels)
    ids = {label: index for index, label in enumerate(labels)}
    parts = [split_tag(label) for label in labels]
    is_inside = [bio and prefix == "I" for prefix, _ in parts]
    as_rest = [
        ids.get(f"I-{name}", IGNORED_LABEL) if prefix == "B" else IGNORED_LABEL if prefix in ("E", "S") else index
        for index, (prefix, name) in enumerate(parts)
    ]
    table = partial(torch.tensor, device=device)
    return LabelRules(
        is_entity=table([bio and bool(prefix) for prefix, _ in parts]),
        is_inside=table(is_inside),
        continues=table([[inside and rest == to for to, inside in enumerate(is_inside)] for rest in as_rest]),
        as_first=table([ids[f"B-{name}"] if is_inside[index] else index for index, (_, name) in enumerate(parts)]),
        as_rest=table(as_rest),
        as_gap=table([ids.get(OUTSIDE, index) if prefix == "B" else index for index, (prefix, _) in enumerate(parts)]),
    )
