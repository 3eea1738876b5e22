"""A tree's score, term by term."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from thinc.api import Model

from ..crf.tree_chart import ANY
from ..crf.tree_pruning import with_siblings
from ..features.units import Units
from .chain import META, NETWORK
from .tree import make_scorers
from .tree_discrete import any_distance
from .tree_neural import NeuralScorer

Term = tuple[str, dict[str, int], float]
"""A template or another source of score, the token in each of its roles, and the score."""


class TreeTerms:
    def __init__(self, model: Model, units: Units) -> None:
        self._discrete, self._scorers, _ = make_scorers(model, units, is_train=False)

    def score(self, tree: np.ndarray) -> float:
        arcs, parts = _parts(tree)
        scores = [scorer.arcs(arcs)[0] for scorer in self._scorers]
        return float(np.sum([*scores, self._discrete.siblings(parts)[0]], dtype=np.float64))

    def __call__(self, tree: np.ndarray) -> Iterator[Term]:
        (arcs, parts), discrete = _parts(tree), self._discrete
        if isinstance(self._scorers[0], NeuralScorer):
            yield NETWORK, {}, float(self._scorers[0].arcs(arcs)[0].sum(dtype=np.float64))
        lookups: list[tuple[Any, ...]] = []
        discrete.lookups = lookups
        rest = float(discrete.arcs(arcs)[0].sum() + discrete.siblings(parts)[0].sum())
        discrete.lookups, table = None, discrete.part_table.packed
        for templates, tokens, keys, lanes in lookups:
            for template, rows in zip(templates.templates, table.rows(keys), strict=True):
                both = (
                    table.values[rows, lanes].astype(float)
                    + table.values[rows, any_distance(lanes)]
                )
                scores = both * table.scale * discrete.trust
                rest -= scores.sum()
                for own, score in zip(tokens.T.tolist(), scores.tolist(), strict=True):
                    yield template, dict(zip(templates.roles, own, strict=True)), score
        if discrete.meta:
            yield META, {}, float(rest)


def _parts(tree: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A tree's first-order and second-order parts."""
    arcs = np.array([tree, np.full_like(tree, ANY), np.arange(len(tree))])
    parts, arc = with_siblings(arcs)
    # Of the siblings that an arc could have, it has the nearest.
    order = np.lexsort([np.abs(parts[2] - parts[1]), arc])
    return arcs, parts[:, order[np.unique(arc[order], return_index=True)[1]]].copy()
