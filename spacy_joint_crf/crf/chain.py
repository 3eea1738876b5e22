"""Inference in a linear-chain CRF: the best path, the partition and the marginals.

    score(y) = sum over i of  emissions[i, y[i]] + transitions[edges[i], y[i-1], y[i]]

A forbidden label or transition scores minus infinity.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..compiled.jit import kernel
from ..compiled.simd import LANES, add, load, load_splat, maximum, multiply_add, splat, store

# A finite emission counts as no further than this below the best one at its position, so that
# the only legal path of a lattice cannot underflow.
_FLOOR = -300.0
_NEGLIGIBLE = 1e-7


class Lattice(NamedTuple):
    """The scores of a batch of sequences, laid end to end.

    Edge features have few values, so a batch has few distinct transition matrices, and each
    position names its own. The label axes are padded to a multiple of the vector length.
    """

    emissions: np.ndarray  # float32 (positions, width)
    transitions: np.ndarray  # float32 (matrices, width, width), from the row's label
    edges: np.ndarray  # (positions,) the matrix that leads into each position
    bounds: np.ndarray  # (sequences + 1,) sequence s is bounds[s]:bounds[s + 1], never empty
    n_labels: int

    def restricted(self, allowed: np.ndarray) -> Lattice:
        """The lattice of the paths that keep to `allowed`, bool (positions, width)."""
        return self._replace(emissions=np.where(allowed, self.emissions, np.float32(-np.inf)))

    def tempered(self, temperature: float) -> Lattice:
        """The same best paths, less sure of themselves if `temperature` is over 1."""
        scale = np.float32(1 / temperature)
        return self._replace(emissions=self.emissions * scale, transitions=self.transitions * scale)

    def sequence_at(self, position: int) -> tuple[Lattice, slice]:
        """The lattice of the sequence that holds a position, and where that sequence lies."""
        s = self.bounds.searchsorted(position, "right")
        run = slice(*self.bounds[s - 1 : s + 1].tolist())
        bounds = np.array([0, run.stop - run.start])
        return self._replace(
            emissions=self.emissions[run], edges=self.edges[run], bounds=bounds
        ), run

    def steps(self, path: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """The positions that a transition leads into, and the index of the one a path takes."""
        inner = np.delete(np.arange(len(path)), self.bounds[:-1])
        return inner, (self.edges[inner], path[inner - 1], path[inner])

    def scores(self, path: np.ndarray) -> np.ndarray:
        """The score of a path in each sequence."""
        scores = self.emissions[np.arange(len(path)), path].astype(np.float64)
        inner, steps = self.steps(path)
        scores[inner] += self.transitions[steps]
        return np.add.reduceat(scores, self.bounds[:-1])

    @staticmethod
    def joined(lattices: Sequence[Lattice]) -> Lattice:
        """One lattice with the sequences of several."""
        emissions, transitions, edges, bounds, n_labels = zip(*lattices, strict=True)
        firsts = accumulate(map(len, transitions[:-1]), initial=0)
        return Lattice(
            np.concatenate(emissions),
            np.concatenate(transitions),
            np.concatenate([own + first for own, first in zip(edges, firsts, strict=True)]),
            np.cumsum(np.concatenate([[0], *map(np.diff, bounds)])),
            n_labels[0],
        )


def best_path(lattice: Lattice) -> np.ndarray:
    """The label of each position on its sequence's best path. Ties go to the lower label."""
    return viterbi(lattice)[0]


def viterbi(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """The best path, and the best score of a prefix that ends with each label at each position."""
    shape = lattice.emissions.shape
    path, best = np.empty(shape[0], np.intp), np.empty(shape, np.float32)
    run_viterbi(*lattice, best, path)
    return path, best


@kernel
def run_viterbi(
    emissions: np.ndarray,
    transitions: np.ndarray,
    edges: np.ndarray,
    bounds: np.ndarray,
    n_labels: int,
    best: np.ndarray,
    path: np.ndarray,
) -> None:
    # best[i, y] = emissions[i, y] + max over p of (best[i-1, p] + transitions[edges[i], p, y])
    width = emissions.shape[1]
    for s in range(len(bounds) - 1):
        first, end = bounds[s], bounds[s + 1]
        for i in range(first, end):
            for y in range(0, width, LANES):
                top = splat(0.0 if i == first else -np.inf)
                column = edges[i] * width * width + y
                for p in range(0 if i == first else n_labels):
                    step = load(transitions, column + p * width)
                    top = maximum(add(load_splat(best, (i - 1) * width + p), step), top)
                store(best, i * width + y, add(top, load(emissions, i * width + y)))
        # Finding the one predecessor again is cheaper than recording all of them.
        for i in range(end - 1, first - 1, -1):
            winner, high = 0, np.float32(-np.inf)
            for p in range(n_labels):
                score = best[i, p]
                if i < end - 1:
                    score += transitions[edges[i + 1], p, path[i + 1]]
                if score > high:
                    winner, high = p, score
            path[i] = winner


class Posterior:
    """The distribution over a lattice's paths, by the scaled forward-backward algorithm.

    A sequence without a legal path has a log partition of minus infinity and zero marginals.
    """

    def __init__(self, lattice: Lattice) -> None:
        emissions, transitions, self._edges, bounds, n_labels = lattice
        self._factors = np.exp(transitions, dtype=np.float64)
        self._local, self._alpha, self._beta = np.zeros((3, *emissions.shape))
        self._pairs = np.zeros(transitions.shape)
        self.log_partition = np.zeros(len(bounds) - 1)
        shared = self._edges, bounds, n_labels, self._local, self._alpha
        _forward(emissions, self._factors, *shared, self.log_partition)
        transposed = self._factors.transpose(0, 2, 1).copy()
        _backward(transposed, *shared, self._beta, self._pairs, np.empty(emissions.shape[1]))

    @property
    def marginals(self) -> np.ndarray:
        """P(y[i] = label), shaped like the emissions."""
        return self._alpha * self._beta

    @property
    def transition_counts(self) -> np.ndarray:
        """How often a path is expected to use each transition, shaped like the transitions."""
        return self._pairs * self._factors

    def probability(self, start: int, labels: np.ndarray) -> float:
        """P(y[start : start + len(labels)] = labels), within one sequence."""
        end = start + len(labels)
        steps = self._factors[self._edges[start + 1 : end], labels[:-1], labels[1:]]
        steps *= self._local[np.arange(start + 1, end), labels[1:]]
        ends = self._alpha[start, labels[0]] * self._beta[end - 1, labels[-1]]
        return min(float(ends * steps.prod()), 1.0)

    def chunk_probabilities(self, path: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        """`probability` for each piece of a path that is cut before the positions `firsts`."""
        positions = np.arange(len(path))
        steps = self._factors[self._edges, np.roll(path, 1), path] * self._local[positions, path]
        steps[firsts] = self._alpha[firsts, path[firsts]]
        lasts = np.append(firsts[1:], len(path)) - 1
        return np.minimum(np.multiply.reduceat(steps, firsts) * self._beta[lasts, path[lasts]], 1.0)


@kernel
def _add_row(
    weight: np.ndarray, k: int, rows: np.ndarray, row: int, out: np.ndarray, i: int
) -> None:
    """out.flat[i:][:width] += weight.flat[k] * rows.flat[row:][:width], for the width of `out`."""
    for y in range(0, out.shape[-1], LANES):
        store(
            out, i + y, multiply_add(load_splat(weight, k), load(rows, row + y), load(out, i + y))
        )


@kernel
def _forward(
    emissions: np.ndarray,
    factors: np.ndarray,
    edges: np.ndarray,
    bounds: np.ndarray,
    n_labels: int,
    local: np.ndarray,
    alpha: np.ndarray,
    log_partition: np.ndarray,
) -> None:
    # alpha[i, y] = local[i, y] * sum over p of alpha[i-1, p] * factors[edges[i], p, y]
    # local[i, y] = exp(emissions[i, y]), scaled so that alpha[i] sums to 1
    width = alpha.shape[1]
    for s in range(len(bounds) - 1):
        for i in range(bounds[s], bounds[s + 1]):
            for p in range(n_labels):
                if i == bounds[s]:
                    alpha[i, p] = 1.0
                elif alpha[i - 1, p] > 0.0:
                    row = (edges[i] * width + p) * width
                    _add_row(alpha, (i - 1) * width + p, factors, row, alpha, i * width)
            top, total = -np.inf, 0.0
            for y in range(n_labels):
                if alpha[i, y] > 0.0 and emissions[i, y] > top:
                    top = emissions[i, y]
            if top == -np.inf:
                log_partition[s] = -np.inf
                for y in range(width):
                    alpha[i, y] = 0.0
                break
            for y in range(n_labels):
                if alpha[i, y] > 0.0 and emissions[i, y] > -np.inf:
                    gap = emissions[i, y] - top
                    local[i, y] = math.exp(gap if gap > _FLOOR else _FLOOR)
                    total += alpha[i, y] * local[i, y]
            scale = 1.0 / total
            for y in range(width):
                local[i, y] *= scale
                alpha[i, y] *= local[i, y]
            log_partition[s] += top + math.log(total)


@kernel
def _backward(
    transposed: np.ndarray,
    edges: np.ndarray,
    bounds: np.ndarray,
    n_labels: int,
    local: np.ndarray,
    alpha: np.ndarray,
    beta: np.ndarray,
    pairs: np.ndarray,
    rest: np.ndarray,
) -> None:
    # rest[y] = local[i, y] * beta[i, y]
    # beta[i-1, p] = sum over y of factors[edges[i], p, y] * rest[y]
    # pairs[edges[i], p, y] += alpha[i-1, p] * rest[y], unless label p is all but impossible
    width = alpha.shape[1]
    for s in range(len(bounds) - 1):
        for y in range(n_labels):
            beta[bounds[s + 1] - 1, y] = 1.0
        for i in range(bounds[s + 1] - 1, bounds[s], -1):
            matrix, before = edges[i] * width * width, (i - 1) * width
            for y in range(width):
                rest[y] = local[i, y] * beta[i, y]
            for y in range(n_labels):
                if rest[y] > 0.0:
                    _add_row(rest, y, transposed, matrix + y * width, beta, before)
            for p in range(n_labels):
                if alpha[i - 1, p] * beta[i - 1, p] > _NEGLIGIBLE:
                    _add_row(alpha, before + p, rest, 0, pairs, matrix + p * width)
