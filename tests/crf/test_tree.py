"""Every algorithm on trees, against the enumeration of all of them."""

from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_joint_crf.crf.tree import (
    UNKNOWN,
    TreeLattice,
    TreePosterior,
    all_arcs,
    best_tree,
    projective_subset,
    tree_loss,
)
from spacy_joint_crf.crf.tree_chart import ANY, LONGEST
from spacy_joint_crf.crf.tree_pruning import likely_arcs, with_siblings

seeds = st.integers(0, 2**32 - 1)
batches = st.lists(st.integers(1, 5), min_size=1, max_size=3)


def is_projective_tree(heads):
    def is_under(token, ancestor):
        for _ in heads:
            token = token if token == ancestor else heads[token]
        return token == ancestor

    roots = [d for d, h in enumerate(heads) if h == d]
    return (
        len(roots) == 1
        and all(is_under(d, roots[0]) for d in range(len(heads)))
        and all(is_under(i, h) for d, h in enumerate(heads) for i in range(min(h, d), max(h, d)))
    )


@cache
def trees(n):
    return [np.array(heads) for heads in product(range(n), repeat=n) if is_projective_tree(heads)]


def enumerate_sentence(lattice, first, end):
    """Each tree that the lattice allows, its score, and the numbers of its parts."""
    numbers = {tuple(part): p for p, part in enumerate(lattice.parts.T.tolist())}
    for tree in trees(end - first):
        used = []
        for d, h in enumerate(tree):
            inner = [s for s in range(min(h, d) + 1, max(h, d)) if tree[s] == h]
            s = min(inner, key=lambda s: abs(s - d), default=h) + first
            h, d = h + first, d + first
            used.append(numbers.get((h, s, d), numbers.get((h, ANY, d))))
        if None not in used and np.isfinite(score := lattice.scores[used].sum(dtype=float)):
            yield tree + first, score, used


def random_lattice(lengths, seed, siblings, forbidden=0.0, spread=2.0):
    rng, bounds = np.random.default_rng(seed), np.cumsum([0, *lengths])
    parts = with_siblings(all_arcs(bounds))[0] if siblings else all_arcs(bounds)
    scores = rng.normal(0, spread, parts.shape[1]).astype(np.float32)
    scores[rng.random(len(scores)) < forbidden] = -np.inf
    return TreeLattice(parts, scores, bounds)


def test_the_oracle_counts_the_projective_trees():
    assert [len(trees(n)) for n in range(1, 6)] == [1, 2, 7, 30, 143]


@given(batches, seeds, st.booleans(), st.sampled_from([0.0, 0.3]))
def test_best_tree_partition_and_marginals(lengths, seed, siblings, forbidden):
    lattice = random_lattice(lengths, seed, siblings, forbidden)
    best, posterior = best_tree(lattice), TreePosterior(lattice)
    marginals, heads = np.zeros(len(lattice.scores)), np.zeros(len(best))
    for s, (first, end) in enumerate(pairwise(lattice.bounds)):
        found = list(enumerate_sentence(lattice, first, end))
        assert forbidden or len(found) == len(trees(end - first))
        total = np.logaddexp.reduce([score for _, score, _ in found])
        assert posterior.log_partition[s] == pytest.approx(total, abs=1e-5)
        expected = max(found, key=lambda item: item[1])[0] if found else UNKNOWN
        assert (best[first:end] == expected).all()
        for tree, score, used in found:
            marginals[used] += np.exp(score - total)
            heads[first:end] += np.exp(score - total) * (tree == expected)
    np.testing.assert_allclose(posterior.marginals, marginals, atol=1e-5)
    np.testing.assert_allclose(posterior.head_probabilities(best), heads, atol=1e-5)


@given(st.integers(1, 5), seeds, st.booleans(), st.sampled_from([0.0, 0.5, 1.0]))
def test_loss_and_gradient(n, seed, siblings, missing):
    lattice, rng = random_lattice([n], seed, siblings), np.random.default_rng(seed)
    gold = np.where(rng.random(n) < missing, UNKNOWN, rng.choice(trees(n)))

    def expected(scores):
        found = list(enumerate_sentence(lattice._replace(scores=scores), 0, n))
        values = np.array([score for _, score, _ in found])
        wrong = np.array([((tree != gold) & (gold != UNKNOWN)).sum() for tree, _, _ in found])
        return np.logaddexp.reduce(values + 0.7 * wrong) - np.logaddexp.reduce(values[wrong == 0])

    [loss], gradient = tree_loss(lattice, gold, 0.7)
    assert loss == pytest.approx(expected(lattice.scores), abs=1e-4)
    step = rng.normal(0, 1e-5, len(gradient))
    change = expected(lattice.scores + step) - expected(lattice.scores - step)
    assert change / 2 == pytest.approx(gradient @ step, abs=1e-9)


@given(st.lists(st.integers(-1, 4), min_size=5, max_size=5))
def test_any_heads_keep_as_many_arcs_as_a_projective_tree_can(heads):
    gold = np.array(heads)
    kept = projective_subset(gold, np.array([0, 5]))
    assert ((kept == gold) | (kept == UNKNOWN)).all()
    assert any(((tree == kept) | (kept == UNKNOWN)).all() for tree in trees(5))
    assert (kept != UNKNOWN).sum() == max((tree == gold).sum() for tree in trees(5))


@given(batches, seeds, st.floats(0, 0.99), st.integers(2, 4))
def test_pruning_keeps_the_likeliest_arcs_and_a_tree(lengths, seed, least, most):
    lattice = random_lattice(lengths, seed, siblings=False)
    best, marginals = best_tree(lattice), TreePosterior(lattice).marginals
    kept = likely_arcs(lattice, best, least, most)
    for d, head in enumerate(best):
        own = np.flatnonzero(lattice.parts[2] == d)
        others = [p for p in own if marginals[p] > least and lattice.parts[0, p] != head]
        others.sort(key=lambda p: -marginals[p])
        assert set(kept) & set(own) == {*own[lattice.parts[0, own] == head], *others[: most - 1]}
    parts, arc = with_siblings(lattice.parts[:, kept])
    assert (best_tree(TreeLattice(parts, lattice.scores[kept[arc]], lattice.bounds)) == best).all()


@pytest.mark.parametrize("spread", [0.0, 5.0, 1000.0])
def test_the_longest_sentence_neither_overflows_nor_underflows(spread):
    lattice = random_lattice([LONGEST], 0, siblings=False, spread=spread)
    posterior = TreePosterior(lattice)
    assert np.isfinite(posterior.log_partition).all()
    np.testing.assert_allclose(np.bincount(lattice.parts[2], posterior.marginals), 1, atol=1e-4)
    assert (best_tree(lattice) == np.arange(LONGEST)).sum() == 1


def test_a_longer_sentence_is_refused():
    with pytest.raises(ValueError, match=f"at most {LONGEST} tokens, not {LONGEST + 1}"):
        best_tree(random_lattice([LONGEST + 1], 0, siblings=False))
