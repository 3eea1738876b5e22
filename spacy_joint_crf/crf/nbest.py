"""The n best paths of a linear-chain CRF.

A path is found by walking back from the end. Each step that takes another label than the best
one for what follows has a regret, and a path scores the best score minus its regrets. So every
path is one further detour from a better path, earlier than that path's own detours.
"""

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np

from .chain import Lattice, viterbi


def best_paths(lattice: Lattice, n: int) -> Iterator[tuple[np.ndarray, float]]:
    """Paths through all the sequences, best first, each with how far it scores below the best."""
    path, prefixes = viterbi(lattice)
    labels = slice(lattice.n_labels)
    is_last = np.isin(np.arange(1, len(path) + 1), lattice.bounds)
    next_edges = np.roll(lattice.edges, -1)

    def choices(positions: np.ndarray, following: np.ndarray) -> np.ndarray:
        """The best score with each label at `positions`, given the labels that follow."""
        steps = lattice.transitions[next_edges[positions], labels, following]
        return prefixes[positions, labels] + np.where(is_last[positions, None], 0, steps)

    order, regret, end = count(), 0.0, len(path)
    detours: list[tuple[float, int, np.ndarray, int, int]] = []
    for left in reversed(range(n)):
        yield path, regret
        positions = np.arange(end)
        scores = choices(positions, np.roll(path, -1)[:end])
        regrets = scores.max(1, keepdims=True) - scores
        regrets[positions, path[:end]] = np.inf
        for flat in np.argsort(regrets, axis=None, kind="stable")[:left].tolist():
            if np.isfinite(extra := float(regrets.flat[flat])):
                i, label = divmod(flat, lattice.n_labels)
                heapq.heappush(detours, (regret + extra, next(order), path, i, label))
        if not detours:
            return
        regret, _, parent, end, label = heapq.heappop(detours)
        path = parent.copy()
        path[end] = label
        for i in reversed(range(end)):
            path[i] = choices(np.array([i]), path[i + 1 : i + 2]).argmax()
            if path[i] == parent[i]:  # From here back, the parent takes no detour either.
                break
