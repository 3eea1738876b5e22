"""From a first-order lattice of all arcs to a second-order lattice of the likely ones."""

import numpy as np

from .tree import TreeLattice, TreePosterior, expand


def likely_arcs(lattice: TreeLattice, tree: np.ndarray, least: float, most: int) -> np.ndarray:
    """The numbers of each token's `most` likeliest arcs with a marginal over `least`.

    The arcs of `tree` count as the likeliest of all, so the result always holds a tree.
    """
    heads, _, dependents = lattice.parts
    marginals = TreePosterior(lattice).marginals
    marginals[tree[dependents] == heads] = 2.0
    kept = np.flatnonzero(marginals > least)
    kept = kept[np.lexsort([-marginals[kept], dependents[kept]])]
    return kept[_ranks(dependents[kept]) < most]


def with_siblings(arcs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The second-order parts that some first-order ones allow, and the arc of each.

    An arc comes first on its side of the head, or after any shorter arc on that side.
    """
    heads, _, dependents = arcs
    sides = 3 * heads + np.sign(dependents - heads)
    order = np.lexsort([np.abs(dependents - heads), sides])
    ranks = _ranks(sides[order])
    own, earlier = expand(np.arange(len(order)) - ranks, ranks + 1)
    arc = order[own]
    siblings = np.where(earlier == own, heads[arc], dependents[order[earlier]])
    return np.array([heads[arc], siblings, dependents[arc]]), arc


def _ranks(groups: np.ndarray) -> np.ndarray:
    """How many equal values come before each of some sorted values."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)
