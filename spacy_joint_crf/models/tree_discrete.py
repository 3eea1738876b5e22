"""The parser's discrete scorer: hashed templates over arcs, siblings and labels.

An arc's feature has one row of 16 weights: for each direction, one for any distance and one for
each of seven ranges of distances. So a template needs no variants, and one lookup serves both.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..compiled.simd import LANES
from ..crf.tree import expand
from ..features.arcs import NOBODY, ArcTemplates, previous_alike, split_roles
from .encoder import no_gradient
from .meta import MetaScorer
from .sparse import Noise, SparseTable

Scored = tuple[np.ndarray, Callable[[np.ndarray], None]]
"""Scores, and in training a callback that takes their gradient."""

ARC_ROLES = ("head", "between", "dep")
SIBLING_ROLES = ("head", "sibling", "dep")
LABEL_ROLES = ("head", "dep", "grandparent", "leftmost", "rightmost")

_SIDE = LANES // 2
_RANGES = np.array([0, 1, 2, 3, 4, 5, 5, 6, 6, 6, 6, 7])  # by distance, which is 0 for a root


def distance_lanes(heads: np.ndarray, dependents: np.ndarray) -> np.ndarray:
    """The lane for each arc's direction and distance."""
    offsets = dependents - heads
    return _RANGES.take(np.abs(offsets), mode="clip") + _SIDE * (offsets > 0)


def any_distance(lanes: np.ndarray) -> np.ndarray:
    """The lane for the same direction at any distance."""
    return lanes & -_SIDE


class TreeTemplates:
    """`tokens` lists the token templates whose keys these read."""

    def __init__(self, arcs: Sequence[str], siblings: Sequence[str], labels: Sequence[str]) -> None:
        rows: dict[str, int] = {}
        spanning = [template for template in arcs if "between" in split_roles(template, ARC_ROLES)]
        self.arcs = ArcTemplates([t for t in arcs if t not in spanning], ("head", "dep"), rows)
        self.between = ArcTemplates(spanning, ARC_ROLES, rows)
        self.siblings = ArcTemplates(siblings, SIBLING_ROLES, rows)
        self.labels = ArcTemplates(labels, LABEL_ROLES, rows)
        self.tokens = list(rows)


@dataclass
class DiscreteScorer:
    """Scores the parts and labels of one batch."""

    templates: TreeTemplates
    part_table: SparseTable
    label_table: SparseTable
    token_keys: np.ndarray
    noise: Noise | None  # in training
    trust: float = 1.0  # scales the scores in prediction
    meta: tuple[MetaScorer, np.ndarray] | None = None  # with the tokens' contexts
    lookups: list[tuple[Any, ...]] | None = None  # a list here is told of each lookup of parts

    def arcs(self, parts: np.ndarray) -> Scored:
        """A `between` template fires once for each distinct value between the two ends."""
        heads, _, dependents = parts
        lanes = distance_lanes(heads, dependents)
        ends = np.array([np.where(heads == dependents, NOBODY, heads), dependents])
        scores, backprop_ends = self._in_lanes(self.templates.arcs, ends, lanes)
        if not self.templates.between.templates:
            return scores, backprop_ends
        starts = np.minimum(heads, dependents) + 1
        arc, inner = expand(starts, np.maximum(np.abs(heads - dependents) - 1, 0))
        previous = previous_alike(self.templates.between.view(self.token_keys, "between"))
        distinct = np.flatnonzero(previous[inner] < starts[arc])
        arc, inner = arc[distinct], inner[distinct]
        triples = np.array([heads[arc], inner, dependents[arc]])
        more, backprop_between = self._in_lanes(self.templates.between, triples, lanes[arc])

        def backprop(d_scores: np.ndarray) -> None:
            backprop_ends(d_scores)
            backprop_between(d_scores[arc])

        return scores + np.bincount(arc, more, len(scores)).astype(np.float32), backprop

    def siblings(self, parts: np.ndarray) -> Scored:
        """The distance is that from the sibling, or from the head for its first dependent."""
        heads, siblings, dependents = parts
        triples = np.where([heads == dependents, siblings == heads], NOBODY, parts[:2])
        triples = np.vstack([triples, dependents])
        return self._in_lanes(
            self.templates.siblings, triples, distance_lanes(siblings, dependents)
        )

    def labels(self, tree: np.ndarray) -> Scored:
        """(tokens, labels), for the arc to each token from its head in `tree`."""
        tokens = np.arange(len(tree))
        leftmost, rightmost = tokens.copy(), tokens.copy()
        np.minimum.at(leftmost, tree, tokens)
        np.maximum.at(rightmost, tree, tokens)
        heads, leftmost, rightmost = (
            np.where(relative == tokens, NOBODY, relative)
            for relative in (tree, leftmost, rightmost)
        )
        family = np.array([heads, tokens, heads[tree], leftmost, rightmost])
        keys = self.templates.labels(self.token_keys, family, apart=tree < tokens)
        return self._rows(self.label_table, keys, tokens)

    def _in_lanes(self, templates: ArcTemplates, tokens: np.ndarray, lanes: np.ndarray) -> Scored:
        keys = templates(self.token_keys, tokens, apart=tokens[0] == NOBODY)
        if self.lookups is not None:
            self.lookups.append((templates, tokens, keys, lanes))
        rows, backprop_rows = self._rows(self.part_table, keys, tokens[-1])
        callbacks = [backprop_rows]
        if self.meta and templates is self.templates.arcs:
            (meta, contexts), more = self.meta, np.zeros_like(rows)
            # A root's NOBODY picks the last context. Any will do: its features are in no table.
            callbacks.append(meta.add_to(more, keys, contexts, self.noise, tokens[0]))
            rows += more if self.noise else more * np.float32(self.trust)
        exact = np.arange(0, rows.size, LANES) + lanes

        def backprop(d_scores: np.ndarray) -> None:
            d_rows = np.zeros(rows.size, np.float32)
            d_rows[exact] = d_scores
            d_rows[any_distance(exact)] += d_rows[exact]
            for callback in callbacks:
                callback(d_rows.reshape(rows.shape))

        return rows.take(exact) + rows.take(any_distance(exact)), backprop

    def _rows(self, table: SparseTable, keys: np.ndarray, dependents: np.ndarray) -> Scored:
        if self.noise is not None:
            noise = self.noise._replace(origins=self.noise.origins[dependents])
            return table.begin_update((keys, noise))
        return table.packed.sums(keys) * np.float32(self.trust), no_gradient
