"""Label schemes that cut a sequence into chunks: words, or entities and what lies outside them."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from ..compiled.jit import kernel
from ..compiled.simd import LANES, add, load, store
from ..crf.chain import Lattice, Posterior
from ..features.rules import BREAK, FREE, JOIN

BEGIN, INSIDE, LAST, UNIT = range(4)
_HAIR = 1e-9


class ChunkScheme:
    """Four labels for each type of chunk, after label 0 for "outside" if there is one.

    Knowledge about boundaries is given as links: FREE, JOIN or BREAK before each unit. No chunk
    ends at a JOIN, and none crosses a BREAK or the end of a sequence.
    """

    def __init__(self, n_types: int, width: int, *, outside: bool) -> None:
        self._first = int(outside)
        self.n_labels = self._first + 4 * n_types
        labels = np.arange(width)
        self.types, places = np.divmod(labels - self._first, 4)  # The type of "outside" is -1.
        is_outside, exists = self.types < 0, labels < self.n_labels
        self.opens = is_outside | (places == BEGIN) | (places == UNIT)
        self.closes = is_outside | (places == LAST) | (places == UNIT)

        def may_be(is_edge: np.ndarray) -> np.ndarray:
            allowed = {FREE: exists, JOIN: ~is_edge | is_outside, BREAK: is_edge}
            return np.array([allowed[link] for link in sorted(allowed)]) & exists

        penalties = _penalty(may_be(self.opens)[:, None] & may_be(self.closes))
        # Ties go to single units. An untrained segmenter would fill the vocabulary with pairs.
        penalties[..., ~self.closes] -= _HAIR
        continues = ~self.opens & (self.types[:, None] == self.types)
        self.arrays = penalties, _penalty(np.where(self.closes[:, None], self.opens, continues))

    def labels(self, kind: int, length: int) -> np.ndarray:
        """The labels of one chunk."""
        places = [UNIT] if length == 1 else [BEGIN, *[INSIDE] * (length - 2), LAST]
        return np.array(places) + self._first + 4 * kind

    def constrain(self, lattice: Lattice, links: np.ndarray) -> Lattice:
        """The lattice of the legal paths."""
        scores, matrices, edges, bounds, _ = lattice
        emissions = np.empty(scores.shape, np.float32)
        transitions = np.empty(matrices.shape, np.float32)
        forbid(self.arrays, links, bounds, scores, matrices, emissions, transitions)
        return Lattice(emissions, transitions, edges, bounds, self.n_labels)

    def allowed(self, links: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Which labels agree with the links, bool (units, width)."""
        scores = np.zeros((len(links), len(self.types)), np.float32)
        _add_penalties(scores, self.arrays[0], links, bounds, scores)
        return np.isfinite(scores)

    def likely_chunks(
        self, posterior: Posterior, threshold: float
    ) -> Iterator[tuple[int, int, int, float]]:
        """The first unit, end, type and probability of each chunk at least as likely as this."""
        marginals = posterior.marginals
        begins = (marginals >= threshold) & self.opens & (self.types >= 0)
        for first, label in np.argwhere(begins).tolist():
            kind = int(self.types[label])
            if self.closes[label]:
                yield first, first + 1, kind, min(float(marginals[first, label]), 1.0)
                continue
            for length in count(2):
                labels = self.labels(kind, length)
                if (probability := posterior.probability(first, labels)) >= threshold:
                    yield first, first + length, kind, probability
                labels[-1] += INSIDE - LAST
                if posterior.probability(first, labels) < threshold:
                    break


def _penalty(allowed: np.ndarray) -> np.ndarray:
    return np.where(allowed, np.float32(0), np.float32(-np.inf))


@kernel
def forbid(
    arrays: tuple[np.ndarray, np.ndarray],
    links: np.ndarray,
    bounds: np.ndarray,
    scores: np.ndarray,
    matrices: np.ndarray,
    emissions: np.ndarray,
    transitions: np.ndarray,
) -> None:
    """`constrain` for a scheme's `arrays`, into `emissions` and `transitions`."""
    penalties, illegal = arrays
    _add_penalties(scores, penalties, links, bounds, emissions)
    for start in range(0, matrices.size, illegal.size):
        for k in range(0, illegal.size, LANES):
            store(transitions, start + k, add(load(matrices, start + k), load(illegal, k)))


@kernel
def _add_penalties(
    scores: np.ndarray,
    penalties: np.ndarray,
    links: np.ndarray,
    bounds: np.ndarray,
    out: np.ndarray,
) -> None:
    """out[i] = scores[i] + penalties[the link before i, the link after i]"""
    width = scores.shape[1]
    for s in range(len(bounds) - 1):
        for i in range(bounds[s], bounds[s + 1]):
            before = BREAK if i == bounds[s] else links[i]
            after = BREAK if i + 1 == bounds[s + 1] else links[i + 1]
            for y in range(0, width, LANES):
                penalty = load(penalties, (3 * before + after) * width + y)
                store(out, i * width + y, add(load(scores, i * width + y), penalty))
