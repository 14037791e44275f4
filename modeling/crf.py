"""A batched linear-chain conditional random field."""

from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..configuration.saved_format import IGNORED_LABEL
from .label_rules import LabelRules
from .ragged import length_mask, reverse, take, true_positions
from .wide_chains import LogPartition, maximising_step, summing_step

# Finite, because the gradient of a log-sum-exp over nothing but minus infinity is NaN.
_FORBIDDEN = -1e9
# Up to here, a score for every pair of states at every step is affordable.
_FEW_STATES = 128


class _Potentials(NamedTuple):
    emissions: Tensor  # [batch, length, states]
    start: Tensor  # [states]
    transitions: Tensor  # [from, to]
    end: Tensor  # [states]


class CRF(nn.Module):
    """Takes emissions for its states, [batch, length, num_states], and speaks in labels otherwise.

    Under BIO the states are the labels. Under BIOES they are the labels twice over, and the second copy marks an
    entity's last unit: it holds `S-X` in the place of `B-X`, and `E-X` in that of `I-X`.
    """

    def __init__(self, num_labels: int, *, scheme: str = "BIO", constrained: bool = True) -> None:
        super().__init__()
        self.num_labels = num_labels
        self.marks_ends = scheme == "BIOES"
        self.constrained = constrained
        self.num_states = num_labels * (2 if self.marks_ends else 1)
        self.start = nn.Parameter(torch.zeros(self.num_states))
        self.transitions = nn.Parameter(torch.zeros(self.num_states, self.num_states))
        self.end = nn.Parameter(torch.zeros(self.num_states))

    def reset_parameters(self) -> None:
        for scores in self.parameters():
            nn.init.zeros_(scores)

    def negative_log_likelihood(self, emissions: Tensor, labels: Tensor, rules: LabelRules) -> Tensor:
        """The loss of each sequence, [batch]. The chain skips positions whose label is -100, wherever they are."""
        positions, lengths = true_positions(labels != IGNORED_LABEL)
        mask = length_mask(lengths, positions.shape[1])
        last = (lengths - 1).clamp(min=0)[:, None]
        emissions, start, transitions, end = potentials = self._potentials(take(emissions, positions), rules)
        states = self._gold_states(take(labels, positions).masked_fill(~mask, 0), mask, rules)

        steps = torch.cat([start[states[:, :1]], transitions[states[:, :-1], states[:, 1:]]], dim=1)
        steps = steps + emissions.gather(2, states[..., None])[..., 0]  # [batch, length]
        path_score = steps.masked_fill(~mask, 0).sum(1) + end[take(states, last)[:, 0]]

        for_few_states = log_partition_in_pairs if emissions.is_cuda else log_partition_in_steps
        way = for_few_states if self.num_states <= _FEW_STATES else log_partition_of_many_states
        log_partition = way(potentials, lengths)
        return (log_partition - path_score).clamp(min=0).masked_fill(lengths == 0, 0)

    def marginals(self, emissions: Tensor, lengths: Tensor, rules: LabelRules) -> Tensor:
        """The probability of each label at each position, [batch, length, labels]."""
        return self._forward_backward(emissions, lengths, rules, best=False).softmax(2)

    def max_marginals(self, emissions: Tensor, lengths: Tensor, rules: LabelRules) -> Tensor:
        """The score of the best path through each label, less that of the best of all, [batch, length, labels].

        This is Viterbi decoding in a form that can stand as logits: its argmax is the Viterbi path.
        """
        scores = self._forward_backward(emissions, lengths, rules, best=True)
        return scores - scores.amax(2, keepdim=True)

    def _forward_backward(self, emissions: Tensor, lengths: Tensor, rules: LabelRules, best: bool) -> Tensor:
        potentials = self._potentials(emissions, rules)
        before, after = _both_messages(potentials, lengths, best)
        through_states = before + potentials.emissions + after
        return _combine(torch.stack(through_states.split(self.num_labels, dim=2)), 0, best)

    def _potentials(self, emissions: Tensor, rules: LabelRules) -> _Potentials:
        """All scores, in at least single precision, with what is illegal ruled out."""
        dtype = torch.promote_types(emissions.dtype, torch.float32)
        emissions, start, transitions, end = (
            scores.to(dtype) for scores in (emissions, self.start, self.transitions, self.end)
        )
        is_inside, continues = rules.is_inside, rules.continues
        may_continue, must_continue = rules.is_entity, torch.zeros_like(rules.is_entity)
        if self.marks_ends:
            is_inside, continues = is_inside.repeat(2), continues.repeat(2, 2)
            may_continue = must_continue = torch.cat([may_continue, must_continue])
            unused = functional.pad(~rules.is_entity, (self.num_labels, 0))  # Only an entity has a last unit.
            emissions = emissions.masked_fill(unused, _FORBIDDEN)
        if self.constrained:
            legal = torch.where(is_inside, continues & may_continue[:, None], ~must_continue[:, None])
            start = start.masked_fill(is_inside, _FORBIDDEN)
            transitions = transitions.masked_fill(~legal, _FORBIDDEN)
            end = end.masked_fill(must_continue, _FORBIDDEN)
        # A shift at one position changes no result, and keeps the sums along a long chain small and precise.
        return _Potentials(emissions - emissions.detach().amax(2, keepdim=True), start, transitions, end)

    def _gold_states(self, labels: Tensor, mask: Tensor, rules: LabelRules) -> Tensor:
        """The legal path for `labels`, in which an `I-X` with nothing to continue starts an entity."""
        linked = rules.continues[labels[:, :-1], labels[:, 1:]] & mask[:, 1:]
        states = torch.where(functional.pad(linked, (1, 0)), labels, rules.as_first[labels])
        if self.marks_ends:
            states = states + self.num_labels * (rules.is_entity[labels] & ~functional.pad(linked, (0, 1)))
        return states


def log_partition_in_steps(potentials: _Potentials, lengths: Tensor) -> Tensor:
    """The forward algorithm: the score of all paths together, [batch]."""
    emissions, start, transitions, end = potentials
    forward = _messages(emissions[None], start, transitions[None], best=False)[0] + emissions
    return (take(forward, (lengths - 1).clamp(min=0)[:, None])[:, 0] + end).logsumexp(1)


def log_partition_in_pairs(potentials: _Potentials, lengths: Tensor) -> Tensor:
    """The same in log(length) rounds, for a GPU, on which each step costs the launch of several kernels.

    The sum over paths is a product of one matrix for each step, so neighbours can be multiplied side by side. It runs
    on probabilities, in double precision and rescaled each round.
    """
    emissions, start, transitions, end = (scores.double() for scores in potentials)
    identity = torch.eye(len(start), dtype=torch.double, device=start.device)
    rounds = max(emissions.shape[1] - 2, 0).bit_length()
    later = functional.pad(emissions[:, 1:], (0, 0, 0, 2**rounds - emissions.shape[1] + 1))
    is_step = length_mask(lengths - 1, 2**rounds)[..., None, None]
    products = torch.where(is_step, transitions.exp() * later.exp()[:, :, None], identity)  # [batch, steps, from, to]
    log_scale = torch.zeros_like(lengths, dtype=torch.double)
    for _ in range(rounds):
        products = torch.matmul(*products.unflatten(1, (-1, 2)).unbind(2))
        scales = products.detach().amax((2, 3), keepdim=True)
        products, log_scale = products / scales, log_scale + scales.log().sum((1, 2, 3))
    total = ((start + emissions[:, 0]).exp()[:, :, None] * products[:, 0] * end.exp()).sum((1, 2))
    return (total.log() + log_scale).to(potentials.emissions.dtype)


def log_partition_of_many_states(potentials: _Potentials, lengths: Tensor) -> Tensor:
    """The same, where autograd would keep too much of each step."""
    with torch.no_grad():
        before, after = _both_messages(potentials, lengths, best=False)
    return LogPartition.apply(*potentials, before, after, lengths)


def _both_messages(potentials: _Potentials, lengths: Tensor, best: bool) -> tuple[Tensor, Tensor]:
    """The score of the paths before and after each state, each [batch, length, states]."""
    emissions, start, transitions, end = potentials
    # The backward recursion is the forward one on the mirrored chain, so one loop runs both.
    before, after = _messages(
        torch.stack([emissions, reverse(emissions, lengths)]),
        torch.stack([start, end])[:, None],
        torch.stack([transitions, transitions.T]),
        best,
    )
    return before, reverse(after, lengths)


def _combine(scores: Tensor, dim: int, best: bool) -> Tensor:
    """The score of the best of several paths, or of them all together."""
    return scores.amax(dim) if best else scores.logsumexp(dim)


def _messages(emissions: Tensor, start: Tensor, transitions: Tensor, best: bool) -> Tensor:
    """The score of the paths into each state, before its own emission, [chains, batch, length, states].

    `transitions` are [chains, from, to]. Padding is on the right, so it cannot reach an earlier position.
    """
    if torch.jit.is_tracing() or transitions.shape[1] <= _FEW_STATES:
        return _dense_messages(emissions, start, transitions[:, None], best)
    step = maximising_step(transitions) if best else summing_step(transitions, _FORBIDDEN)
    first = start.expand_as(emissions[:, :, 0])
    messages = accumulate(emissions.unbind(2)[:-1], lambda message, emitted: step(message + emitted), initial=first)
    return torch.stack(list(messages), dim=2)


@torch.jit.script_if_tracing  # So that an ONNX graph has a loop, and not the steps of one example.
def _dense_messages(emissions: Tensor, start: Tensor, transitions: Tensor, best: bool) -> Tensor:
    message = start.expand_as(emissions.select(2, 0))
    messages = [message]
    steps = emissions.unbind(2)
    for step in range(len(steps) - 1):
        message = _combine((message + steps[step]).unsqueeze(3) + transitions, 2, best)
        messages.append(message)
    return torch.stack(messages, dim=2)
