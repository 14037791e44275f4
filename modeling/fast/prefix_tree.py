"""Plans a recurrence over a batch, so that a beginning which several rows share is read once."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..ragged import length_mask

# Each number of nodes costs a compiled kernel, which stays in memory.
_NODE_MULTIPLE = 8


class PrefixTree(NamedTuple):
    """At each step, the *nodes* are the distinct prefixes of that length."""

    inputs: tuple[Tensor, ...]
    """For each step, [nodes], the last id of each prefix."""
    parents: list[Tensor | None]
    """For each step, [nodes], the node of the step before that each continues. None where they are the same."""
    nodes: Tensor
    """[batch, steps], the node of each row. Those of padding have no meaning."""


def prefix_tree(ids: Tensor, lengths: Tensor) -> PrefixTree:
    """Of `ids` [batch, length], which are not negative and are padded on the right."""
    num_steps = int(lengths.max())
    steps = ids[:, :num_steps].masked_fill(~length_mask(lengths, num_steps), -1).T.numpy()  # [steps, batch]
    order = np.lexsort(steps[::-1])
    steps = steps[:, order]  # Rows that share a prefix are now neighbours, and the first of them owns its node.
    owns = np.logical_or.accumulate(np.diff(steps, axis=1, prepend=-2) != 0) & (steps >= 0)
    # Idle nodes round the number up. They read id 0, and continue whichever node came before them.
    counts = owns.sum(1, keepdims=True)
    idle = np.arange(_NODE_MULTIPLE) < np.where(counts > _NODE_MULTIPLE, -counts % _NODE_MULTIPLE, 0)
    owns, steps = np.hstack([owns, idle]), np.pad(steps, ((0, 0), (0, _NODE_MULTIPLE)))
    nodes = owns.cumsum(1) - 1
    counts = owns.sum(1).tolist()
    parents = torch.from_numpy(nodes[:-1][owns[1:]]).split(counts[1:]) if num_steps > 1 else ()
    has_changed = (owns[1:] != owns[:-1]).any(1).tolist()
    return PrefixTree(
        torch.from_numpy(steps[owns]).split(counts),
        [None, *(found if changed else None for found, changed in zip(parents, has_changed, strict=True))],
        torch.from_numpy(nodes[:, order.argsort()].T),
    )
