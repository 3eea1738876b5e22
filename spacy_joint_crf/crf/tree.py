"""Inference in a projective tree CRF: the best tree, the partition, the marginals and the loss.

    score(tree) = sum over tokens d of the score of the part (head of d, sibling of d, d)

A tree is an array with the position of each token's head. A root is its own head. A token's
sibling is the dependent before it on the way out from their head, or the head if there is none.
Gold is a tree in which heads may be UNKNOWN, so full and partial annotation are one case.
"""

from typing import NamedTuple

import numpy as np

from .tree_chart import ANY, reduce_trees

UNKNOWN = -1


class TreeLattice(NamedTuple):
    """The parts that the trees of a batch may use. The sentences' parts lie end to end."""

    parts: np.ndarray  # (3, parts): the head, the sibling or ANY, and the dependent
    scores: np.ndarray  # float32 (parts,), minus infinity if forbidden
    bounds: np.ndarray  # (sentences + 1,) sentence s is bounds[s]:bounds[s + 1], never empty

    def agrees(self, gold: np.ndarray) -> np.ndarray:
        """Whether each part has the gold head, or one that is unknown."""
        wanted = gold[self.parts[2]]
        return (wanted == self.parts[0]) | (wanted == UNKNOWN)

    def restricted(self, gold: np.ndarray) -> TreeLattice:
        """The lattice of the trees that agree with `gold`."""
        return self._replace(scores=np.where(self.agrees(gold), self.scores, np.float32(-np.inf)))

    def tempered(self, temperature: float) -> TreeLattice:
        """The same best trees, less sure of themselves if `temperature` is over 1."""
        return self._replace(scores=self.scores * np.float32(1 / temperature))


def best_tree(lattice: TreeLattice) -> np.ndarray:
    """The head of each token in its sentence's best tree, or UNKNOWN if that has no tree."""
    _, used = reduce_trees(lattice.bounds, lattice.parts, lattice.scores, True)
    heads, _, dependents = lattice.parts[:, used > 0]
    tree = np.full(lattice.bounds[-1], UNKNOWN)
    tree[dependents] = heads
    return tree


class TreePosterior:
    """The distribution over a lattice's trees, by the inside-outside algorithm.

    A sentence without a tree has a log partition of minus infinity and zero marginals.
    """

    def __init__(self, lattice: TreeLattice) -> None:
        self._parts = lattice.parts
        self.log_partition, self.marginals = reduce_trees(
            lattice.bounds, lattice.parts, lattice.scores, False
        )

    def head_probabilities(self, tree: np.ndarray) -> np.ndarray:
        """P(the head of d is tree[d]), for each token d."""
        heads, _, dependents = self._parts
        shares = self.marginals * (tree[dependents] == heads)
        return np.minimum(np.bincount(dependents, shares, len(tree)), 1.0)


def tree_loss(
    lattice: TreeLattice, gold: np.ndarray, margin: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence's softmax-margin loss, and the gradient of their sum. Some tree must agree.

    loss = log sum over trees of exp(score + margin * wrong heads) - log sum over gold of exp(score)
    """
    costs = ~lattice.agrees(gold) * np.float32(margin)
    rivals = TreePosterior(lattice._replace(scores=lattice.scores + costs))
    allowed = TreePosterior(lattice.restricted(gold))
    return rivals.log_partition - allowed.log_partition, rivals.marginals - allowed.marginals


def projective_subset(gold: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """`gold` without the fewest arcs that keep it from being a projective tree with one root.

    The heads of those arcs become UNKNOWN. Of equally few, the longest go.
    """
    parts = all_arcs(bounds)
    heads, _, dependents = parts
    scores = (gold[dependents] == heads) * (1 - 1e-5 * np.abs(heads - dependents))
    tree = best_tree(TreeLattice(parts, scores.astype(np.float32), bounds))
    return np.where(tree == gold, gold, UNKNOWN)


def all_arcs(bounds: np.ndarray) -> np.ndarray:
    """A first-order part for every head of every token, in the order of the dependents."""
    lengths = np.diff(bounds)
    dependents, heads = expand(np.repeat(bounds[:-1], lengths), np.repeat(lengths, lengths))
    return np.array([heads, np.full_like(heads, ANY), dependents])


def expand(starts: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All pairs (i, starts[i] + k) with k < counts[i], as two arrays."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) + np.repeat(starts + counts - np.cumsum(counts), counts)
