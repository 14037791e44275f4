"""The CRF's recursion for hundreds of states, where a step's [batch, from, to] scores would take gigabytes."""

from collections.abc import Callable
from math import log
from typing import Any

import torch
from torch import Tensor

from .ragged import length_mask, take

Step = Callable[[Tensor], Tensor]
"""From the scores of the paths out of each state to those into each, both [chains, batch, states]."""

_SOURCES_AT_ONCE = 8
# Under the constraints, an `I-X` can follow only two states.
_STRONGEST_TRANSITIONS = 3


def summing_step(transitions: Tensor, impossible: float) -> Step:
    """A log-sum-exp is a product of probabilities with `transitions` [chains, from, to].

    In double precision it holds every path that is within 700 nats of the best.
    """
    factors = _exp(transitions)

    def step(scores: Tensor) -> Tensor:
        shift = scores.detach().amax(2, keepdim=True)
        totals = _exp(scores - shift) @ factors
        is_reached = totals > torch.finfo(totals.dtype).tiny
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
            chain, row = (best < leading[..., :1] + strongest[:, -1:]).any(2).nonzero(as_tuple=True)  # Those still open
            if not len(row):
                break
            through = leading[chain, row, :, None] + transitions[chain[:, None], sources[chain, row]]
            best = best.index_put((chain, row), torch.maximum(best[chain, row], through.amax(1)))
        return best

    return step


class LogPartition(torch.autograd.Function):
    """From the scores of the paths `before` and `after` each state. Its gradient is each score's expected count."""

    @staticmethod
    def forward(ctx: Any, emissions: Tensor, start: Tensor, transitions: Tensor, end: Tensor, *paths: Tensor) -> Tensor:
        before, after, lengths = paths
        log_partition = (start + emissions[:, 0] + after[:, 0]).logsumexp(1)
        ctx.save_for_backward(emissions, transitions, before, after - log_partition[:, None, None], lengths)
        return log_partition

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        emissions, transitions, before, after, lengths = ctx.saved_tensors
        weights = length_mask(lengths, emissions.shape[1]) * gradient[:, None]  # [batch, length]
        states = (before + emissions + after).softmax(2).mul_(weights[..., None])
        last = take(states, (lengths - 1).clamp(min=0)[:, None])[:, 0]

        row, step = weights[:, 1:].nonzero(as_tuple=True)
        sources = before[row, step] + emissions[row, step]  # [steps, from]
        targets = after[row, step + 1] + emissions[row, step + 1]  # [steps, to]
        shift = sources.amax(1, keepdim=True)
        pairs = _exp(sources - shift).mul_(gradient[row, None]).T @ _exp(targets + shift)
        return (
            states,
            states[:, 0].sum(0),
            pairs.mul_(_exp(transitions)).to(transitions.dtype),
            last.sum(0),
            *[None] * 3,
        )


def _exp(scores: Tensor) -> Tensor:
    """In double precision where the device has it, and never infinite, even when summed."""
    dtype = torch.float32 if scores.is_mps else torch.float64
    return scores.to(dtype).clamp(max=0.9 * log(torch.finfo(dtype).max)).exp()
