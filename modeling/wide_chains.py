"""The CRF's recursion for hundreds of states, where a step's [batch, from, to] scores would take gigabytes."""

from collections.abc import Callable

import torch
from torch import Tensor

Step = Callable[[Tensor], Tensor]
"""From the scores of the paths out of each state to those into each, both [chains, batch, states]."""

_SOURCES_AT_ONCE = 8
# Under the constraints, an `I-X` can follow only two states.
_STRONGEST_TRANSITIONS = 3


def summing_step(transitions: Tensor, impossible: float) -> Step:
    """A log-sum-exp is a product of probabilities with `transitions` [chains, from, to].

    In double precision it holds every path that is within 700 nats of the best.
    """
    dtype = torch.float32 if transitions.is_mps else torch.float64
    factors = transitions.to(dtype).exp()

    def step(scores: Tensor) -> Tensor:
        shift = scores.detach().amax(2, keepdim=True)
        totals = (scores - shift).to(dtype).exp() @ factors
        is_reached = totals > torch.finfo(dtype).tiny
        return shift + torch.where(is_reached, totals.where(is_reached, 1).log().to(scores.dtype), impossible)

    return step


def maximising_step(transitions: Tensor) -> Step:
    """Fagin's threshold algorithm, which is exact.

    It tries each state's strongest transitions, then the sources in order of score, until no other can do better.
    """
    strongest, origins = transitions.topk(_STRONGEST_TRANSITIONS, dim=1)  # each [chains, 3, to]
    chains = torch.arange(len(transitions), device=transitions.device)[:, None, None]

    def step(scores: Tensor) -> Tensor:
        best = (scores.transpose(1, 2)[chains, origins] + strongest[..., None]).amax(1).transpose(1, 2)
        ranked, order = scores.sort(2, descending=True)
        for leading, sources in zip(ranked.split(_SOURCES_AT_ONCE, 2), order.split(_SOURCES_AT_ONCE, 2), strict=True):
            if (best >= leading[..., :1] + strongest[:, -1:]).all():
                break
            best = torch.maximum(best, (leading[..., None] + transitions[chains, sources]).amax(2))
        return best

    return step
