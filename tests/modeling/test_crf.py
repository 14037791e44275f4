from itertools import pairwise, product

import pytest
import torch

from charword.modeling import crf as crf_module
from charword.modeling import wide_chains
from charword.modeling.crf import CRF, log_partition_in_pairs, log_partition_in_steps
from charword.modeling.label_rules import label_rules

LABELS = ("I-B", "O", "B-A", "I-A", "B-B")
RULES = label_rules(LABELS, torch.device("cpu"))
LENGTHS = torch.tensor([4, 1, 3])


@pytest.fixture(autouse=True, params=["few states", "many states"])
def recursion(request, monkeypatch):
    if request.param == "many states":
        monkeypatch.setattr(crf_module, "_FEW_STATES", 0)
        monkeypatch.setattr(wide_chains, "_SOURCES_AT_ONCE", 1)


def random_crf(scheme, constrained=True):
    torch.manual_seed(0)
    crf = CRF(len(LABELS), scheme=scheme, constrained=constrained).double()
    for scores in crf.parameters():
        torch.nn.init.normal_(scores)
    return crf, 2 * torch.randn(len(LENGTHS), 4, crf.num_states, dtype=torch.double)


def is_legal(names, scheme):
    for before, after in pairwise(["O", *names, "O"]):
        is_open, continues = before[0] in "BI", after[0] in "IE"
        if continues and not (is_open and before[2:] == after[2:]):
            return False
        if scheme == "BIOES" and is_open and not continues:
            return False
    return True


def all_paths(crf, emissions, scheme):
    """The score of every permitted sequence of states."""
    names = dict(enumerate(LABELS))
    if scheme == "BIOES":
        names |= {len(LABELS) + i: {"B": "S", "I": "E"}[name[0]] + name[1:] for i, name in names.items() if name != "O"}
    return {
        path: crf.start[path[0]]
        + emissions[range(len(path)), path].sum()
        + crf.transitions[path[:-1], path[1:]].sum()
        + crf.end[path[-1]]
        for path in product(names, repeat=len(emissions))
        if not crf.constrained or is_legal([names[state] for state in path], scheme)
    }


@pytest.mark.parametrize("constrained", [True, False])
@pytest.mark.parametrize("scheme", ["BIO", "BIOES"])
@torch.no_grad()
def test_decoding_equals_brute_force(scheme, constrained):
    crf, emissions = random_crf(scheme, constrained)
    marginals, max_marginals = crf.marginals(emissions, LENGTHS, RULES), crf.max_marginals(emissions, LENGTHS, RULES)
    for row, length in enumerate(LENGTHS):
        paths = all_paths(crf, emissions[row, :length], scheme)
        labels, scores = torch.tensor(list(paths)) % len(LABELS), torch.stack(list(paths.values()))
        assert max_marginals[row, :length].argmax(1).tolist() == labels[scores.argmax()].tolist()
        for position, label in product(range(length), range(len(LABELS))):
            through = labels[:, position] == label
            assert marginals[row, position, label] == pytest.approx(scores.softmax(0)[through].sum())
            if through.any():
                assert max_marginals[row, position, label] == pytest.approx(scores[through].max() - scores.max())


@pytest.mark.parametrize("scheme", ["BIO", "BIOES"])
def test_likelihood_and_gradients_equal_brute_force(scheme):
    crf, emissions = random_crf(scheme)
    labels = torch.tensor([[2, 3, 3, 4], [1, -100, -100, -100], [4, 0, 1, -100]])
    gold = [(2, 3, 3, 4), (1,), (4, 0, 1)] if scheme == "BIO" else [(2, 3, 8, 9), (1,), (4, 5, 1)]
    inputs = [emissions.requires_grad_(), *crf.parameters()]
    expected = []
    for row, path in enumerate(gold):
        paths = all_paths(crf, emissions[row, : len(path)], scheme)
        expected.append(torch.stack(list(paths.values())).logsumexp(0) - paths[path])
    losses = crf.negative_log_likelihood(emissions, labels, RULES)
    torch.testing.assert_close(losses, torch.stack(expected))
    torch.testing.assert_close(torch.autograd.grad(losses.sum(), inputs), torch.autograd.grad(sum(expected), inputs))


@pytest.mark.parametrize("length", [1, 2, 3, 9, 10, 300])
@pytest.mark.parametrize("scheme", ["BIO", "BIOES"])
def test_the_partition_in_pairs_equals_the_one_in_steps(scheme, length):
    crf, _ = random_crf(scheme)
    emissions = (30 * torch.randn(3, length, crf.num_states, dtype=torch.double)).requires_grad_()
    lengths, inputs = torch.tensor([length, 1, (length + 1) // 2]), [emissions, *crf.parameters()]
    results = [
        way(crf._potentials(emissions, RULES), lengths) for way in (log_partition_in_pairs, log_partition_in_steps)
    ]
    torch.testing.assert_close(*results)
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), inputs, materialize_grads=True) for each in results))


@pytest.mark.parametrize("scheme", ["BIO", "BIOES"])
def test_ignored_and_ill_formed_labels(scheme):
    crf, _ = random_crf(scheme)
    emissions = torch.randn(1, 5, crf.num_states)

    def loss(labels, positions=slice(None)):
        return crf.negative_log_likelihood(emissions[:, positions], torch.tensor([labels]), RULES).item()

    assert loss([-100, 2, -100, 3, -100]) == pytest.approx(loss([2, 3], [1, 3]))
    assert loss([-100] * 5) == 0
    assert 0 < loss([3, 1, 3, 0, 0]) == pytest.approx(loss([2, 1, 2, 4, 0]))
    assert loss([3, 1, 3, 0, 0]) < 100


def test_emissions_that_favour_an_illegal_path_give_a_legal_one():
    emissions = 1e4 * torch.eye(len(LABELS))[None, [1, 3]]
    path = CRF(len(LABELS)).max_marginals(emissions, torch.tensor([2]), RULES).argmax(2)[0]
    assert is_legal([LABELS[label] for label in path], "BIO")


def test_labels_that_are_not_bio_are_unconstrained():
    rules = label_rules(("NOUN", "VERB", "I-X"), torch.device("cpu"))
    emissions = torch.randn(2, 6, 6)
    scores = CRF(3, scheme="BIOES").max_marginals(emissions, torch.tensor([6, 6]), rules)
    assert torch.equal(scores.argmax(2), emissions[..., :3].argmax(2))


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_chain_gives_what_the_dense_recursion_does(seed, monkeypatch):
    torch.manual_seed(seed)
    labels = ("O", *(f"{prefix}-{name}" for name in range(40) for prefix in "BI"))
    crf, rules = CRF(len(labels), scheme="BIOES"), label_rules(labels, torch.device("cpu"))
    for scores in crf.parameters():
        torch.nn.init.normal_(scores, std=seed)
    arguments = 4 * torch.randn(3, 12, crf.num_states), torch.tensor([12, 1, 7]), rules
    wide = crf.max_marginals(*arguments), crf.marginals(*arguments)
    monkeypatch.setattr(crf_module, "_FEW_STATES", crf.num_states)
    torch.testing.assert_close(wide, (crf.max_marginals(*arguments), crf.marginals(*arguments)), atol=1e-5, rtol=1e-5)
