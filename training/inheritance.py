"""Carries what a tagging head knows over to a head with other labels."""

import torch
from torch import Tensor

from ..modeling.heads.tag_head import TagHead


def inherited_weights(head: TagHead, source: TagHead) -> dict[str, Tensor]:
    """Weights for `head`, by their names in its model, with those of `source` for every label that both have."""
    weights = {name: value.clone() for name, value in head.state_dict().items()}
    known = source.state_dict()
    places = {state: index for index, state in enumerate(_states(source))}
    shared = [(index, places[state]) for index, state in enumerate(_states(head)) if state in places]
    new, old = torch.tensor(shared, dtype=torch.long).reshape(-1, 2).T
    for name in weights.keys() & known.keys():
        if name == "crf.transitions":
            weights[name][new[:, None], new] = known[name][old[:, None], old]
        else:
            weights[name][new] = known[name][old]
    return {f"head.{name}": value for name, value in weights.items()}


def _states(head: TagHead) -> list[tuple[str, bool]]:
    """Each row's label, and whether it stands for an entity's last unit."""
    copies = (False, True) if head.crf and head.crf.marks_ends else (False,)
    return [(label, is_last) for is_last in copies for label in head.config.labels]
