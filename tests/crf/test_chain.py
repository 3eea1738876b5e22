"""Every algorithm against the enumeration of all paths."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from spacy_joint_crf.crf.chain import Lattice, Posterior, best_path
from spacy_joint_crf.crf.loss import REDUCTIONS, exclusion_loss, margin_loss
from spacy_joint_crf.crf.nbest import best_paths

logsumexp = np.logaddexp.reduce


@st.composite
def lattices(draw):
    """A few short sequences, with forbidden labels and transitions but one legal path at least."""
    lengths = draw(st.lists(st.integers(1, 4), min_size=1, max_size=3))
    n_labels = draw(st.integers(1, 4))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, spread = sum(lengths), draw(st.sampled_from([0.5, 3.0]))
    emissions = random.normal(0, spread, (n, 16)).astype(np.float32)
    transitions = random.normal(0, spread, (3, 16, 16)).astype(np.float32)
    for scores in (emissions, transitions):
        forbidden = random.random(scores.shape) < 0.2
        forbidden[(slice(None), 0, 0)[: scores.ndim]] = False
        scores[forbidden] = -np.inf
    bounds = np.cumsum([0, *lengths])
    return Lattice(emissions, transitions, random.integers(0, 3, n), bounds, n_labels)


def enumerate_paths(lattice):
    """For each sequence: its positions, all its paths, and their scores."""
    for first, end in pairwise(lattice.bounds):
        positions = np.arange(first, end)
        paths = np.array(list(product(range(lattice.n_labels), repeat=end - first)))
        scores = lattice.emissions[positions, paths].sum(1, dtype=float)
        steps = lattice.transitions[lattice.edges[positions[1:]], paths[:, :-1], paths[:, 1:]]
        yield positions, paths, scores + steps.sum(1, dtype=float)


def expected_counts(lattice, weigh):
    nodes, edges = np.zeros(lattice.emissions.shape), np.zeros(lattice.transitions.shape)
    for positions, paths, scores in enumerate_paths(lattice):
        for path, weight in zip(paths, weigh(positions, paths, scores), strict=True):
            nodes[positions, path] += weight
            np.add.at(edges, (lattice.edges[positions[1:]], path[:-1], path[1:]), weight)
    return nodes, edges


def softmax(scores):
    return np.exp(scores - logsumexp(scores))


@given(lattices())
def test_best_path(lattice):
    expected = [paths[scores.argmax()] for _, paths, scores in enumerate_paths(lattice)]
    assert best_path(lattice).tolist() == np.concatenate(expected).tolist()


@given(lattices())
def test_partition_and_marginals(lattice):
    posterior = Posterior(lattice)
    partitions = [logsumexp(scores) for _, _, scores in enumerate_paths(lattice)]
    nodes, edges = expected_counts(lattice, lambda _, __, scores: softmax(scores))
    assert_allclose(posterior.log_partition, partitions, atol=1e-4)
    assert_allclose(posterior.marginals, nodes, atol=1e-5)
    assert_allclose(posterior.transition_counts, edges, atol=1e-5)


@given(lattices(), st.data())
def test_probabilities_of_chunks(lattice, data):
    posterior, path = Posterior(lattice), best_path(lattice)
    cuts = data.draw(st.sets(st.integers(0, len(path) - 1)))
    firsts = np.array(sorted(cuts | set(lattice.bounds[:-1])))
    expected = []
    for positions, paths, scores in enumerate_paths(lattice):
        for piece in np.split(positions, np.flatnonzero(np.isin(positions, firsts))[1:]):
            agrees = (paths[:, piece - positions[0]] == path[piece]).all(1)
            expected.append(softmax(scores)[agrees].sum())
            assert posterior.probability(piece[0], path[piece]) == pytest.approx(expected[-1], 1e-4)
    assert_allclose(posterior.chunk_probabilities(path, firsts), expected, atol=1e-5)


@pytest.mark.parametrize("name", REDUCTIONS)
@given(lattices(), st.integers(0, 99))
def test_margin_losses(name, lattice, seed):
    gold = np.random.default_rng(seed).random(lattice.emissions.shape) < 0.4
    gold[:, 0] = True
    reduce = logsumexp if name == "softmax-margin" else np.max
    values = []

    def weigh(positions, paths, scores):
        costs = (~gold[positions, paths]).sum(1)
        everything, allowed = scores + 0.7 * costs, np.where(costs == 0, scores, -np.inf)
        values.append(reduce(everything) - reduce(allowed))
        if name == "softmax-margin":
            return softmax(everything) - softmax(allowed)
        return 1.0 * (everything == everything.max()) - (allowed == allowed.max())

    nodes, edges = expected_counts(lattice, weigh)
    loss = margin_loss(lattice, gold, name, 0.7)
    assert_allclose(loss.values, values, atol=1e-4)
    assert_allclose(loss.d_emissions, nodes, atol=1e-5)
    assert_allclose(loss.d_transitions, edges, atol=1e-5)


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize("allowed", [True, False], ids=["all missing", "impossible"])
@given(lattices())
def test_gold_that_says_nothing_has_no_loss(name, allowed, lattice):
    loss = margin_loss(lattice, np.full(lattice.emissions.shape, allowed), name, 1.0)
    assert not any(array.any() for array in loss)


@given(lattices())
def test_exclusion_loss(lattice):
    start, labels = lattice.bounds[-1] - 1, np.array([0])
    share = Posterior(lattice).probability(start, labels)
    assume(0 < share < 0.99)

    def weigh(positions, paths, scores):
        if start not in positions:
            return 0 * softmax(scores)
        return softmax(scores) - softmax(np.where(paths[:, -1] == 0, -np.inf, scores))

    nodes, edges = expected_counts(lattice, weigh)
    loss = exclusion_loss(lattice, start, labels)
    assert loss.values[0] == pytest.approx(-np.log1p(-share), abs=1e-4)
    assert_allclose(loss.d_emissions, nodes, atol=1e-4)
    assert_allclose(loss.d_transitions, edges, atol=1e-4)


def test_long_sequences_and_large_scores_stay_finite():
    emissions = np.random.default_rng(0).normal(0, 500, (1024, 48)).astype(np.float32)
    transitions = np.zeros((1, 48, 48), np.float32)
    lattice = Lattice(emissions, transitions, np.zeros(1024, np.intp), np.array([0, 1024]), 40)
    assert_allclose(Posterior(lattice).marginals.sum(1), 1.0)
    assert (best_path(lattice) == emissions[:, :40].argmax(1)).all()


@given(lattices(), st.integers(1, 30))
def test_n_best_paths(lattice, n):
    totals = np.zeros(1)
    for _, _, scores in enumerate_paths(lattice):
        totals = np.sort(np.add.outer(totals, scores), axis=None)[::-1][:n]
    totals = totals[np.isfinite(totals)]
    paths, regrets = zip(*best_paths(lattice, n), strict=True)
    assert len({tuple(path) for path in paths}) == len(totals)
    assert_allclose([lattice.scores(path).sum() for path in paths], totals, atol=1e-3)
    assert_allclose(totals[0] - np.array(regrets), totals, atol=1e-3)


@given(lattices(), lattices())
def test_joined_lattices_keep_their_scores(first, second):
    second = second._replace(n_labels=first.n_labels)
    partitions = [Posterior(lattice).log_partition for lattice in (first, second)]
    assert_allclose(Posterior(Lattice.joined([first, second])).log_partition, np.hstack(partitions))
