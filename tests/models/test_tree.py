"""The parser's scorers, against features and products that are written out."""

from collections import Counter

import numpy as np
import pytest
import torch

from spacy_joint_crf.crf.tree import all_arcs
from spacy_joint_crf.crf.tree_pruning import with_siblings
from spacy_joint_crf.features.templates import Featurizer
from spacy_joint_crf.features.units import string_units
from spacy_joint_crf.models.encoder import make_noise
from spacy_joint_crf.models.network import Network
from spacy_joint_crf.models.sparse import Learning, SparseTable
from spacy_joint_crf.models.tree_discrete import DiscreteScorer, TreeTemplates, distance_lanes
from spacy_joint_crf.models.tree_neural import NeuralScorer, Perceptron, start_weights

WORDS = list("abbacab")
ARCS = all_arcs(np.array([0, len(WORDS)]))
SIBLINGS = with_siblings(ARCS)[0]


def word(position, absent=False):
    return None if absent or not 0 <= position < len(WORDS) else WORDS[position]


def arc_features(h, _, d):
    between = {("between", word(h), b) for b in WORDS[min(h, d) + 1 : max(h, d)]}
    return h, [("ends", word(h, h == d), word(d), word(d + 1)), ("dep", h == d, word(d)), *between]


def sibling_features(h, s, d):
    return s, [(word(h, h == d), word(s, s == h), word(d))]


@pytest.mark.parametrize(
    ("name", "parts", "features"),
    [("arcs", ARCS, arc_features), ("siblings", SIBLINGS, sibling_features)],
)
def test_parts_share_weights_exactly_where_they_share_features(name, parts, features):
    arcs = ["head.word[0] dep.word[0] dep.word[1]", "dep.word[0]", "head.word[0] between.word[0]"]
    templates = TreeTemplates(arcs, ["head.word[0] sibling.word[0] dep.word[0]"], [])
    units = string_units(WORDS)
    keys = Featurizer(templates.tokens)(units)

    def weights(part):
        origin, found = features(*part)
        lane = distance_lanes(origin, part[2])
        return Counter((feature, at) for feature in found for at in (lane, lane // 8 * 8))

    for taught in range(0, parts.shape[1], 5):
        # With so much smoothing, Adagrad's step is the gradient itself.
        table = SparseTable(16, Learning(rate=1e4, smoothing=1e8))
        scorer = DiscreteScorer(templates, table, table, keys, make_noise(units, 0.0))
        _, backprop = getattr(scorer, name)(parts)
        backprop(-np.eye(parts.shape[1], dtype=np.float32)[taught])
        table.finish_update(None)
        scorer.noise = None
        learned = weights(parts[:, taught])
        expected = [sum(learned[key] * n for key, n in weights(part).items()) for part in parts.T]
        np.testing.assert_allclose(getattr(scorer, name)(parts)[0], expected, atol=0.05)


def test_the_neural_scores_and_their_gradient_are_pytorchs():
    np.random.seed(0)
    arcs, labels = Network(Perceptron()), Network(Perceptron())
    arcs.weights, labels.weights = start_weights(8, 16, 48), start_weights(16, 16, 16)
    vectors = np.random.normal(size=(len(WORDS), 8)).astype(np.float32)
    tree, (heads, _, dependents) = np.array([1, 1, 3, 1, 3, 6, 1]), ARCS
    x = torch.tensor(vectors, requires_grad=True)
    key, query, bias = arcs.module(x).chunk(3, 1)
    lanes = distance_lanes(heads, dependents)
    expected = [
        (key[heads] * query[dependents]).sum(1) + bias[dependents, lanes],
        labels.module(torch.cat([x[tree], x], 1)),
    ]
    sum(scores.square().sum() / 2 for scores in expected).backward()
    for is_train in (False, True):
        scorer = NeuralScorer(arcs, labels, vectors, is_train)
        outputs = [scorer.arcs(ARCS), scorer.labels(tree)]
        for (scores, backprop), wanted in zip(outputs, expected, strict=True):
            error = np.linalg.norm(scores - wanted.detach().numpy()) / wanted.norm().item()
            assert error < (1e-4 if is_train else 0.03)  # Prediction multiplies bytes.
            if is_train:
                backprop(scores)
    np.testing.assert_allclose(scorer.d_vectors, x.grad, rtol=1e-3, atol=1e-3)
