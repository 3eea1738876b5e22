"""Why a component chose its analysis: each decision against its runner-up, share by share."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from spacy.tokens import Doc

from ..crf.chain import Lattice, best_path
from ..features.describe import Describer
from ..features.units import Units
from ..models.chain import NETWORK, score_parts
from .chain import ChainPipe


@dataclass(frozen=True)
class Decision:
    """The shares add up to `margin`, the score by which the choice beats the runner-up."""

    choice: str
    probability: float
    runner_up: str | None  # None if the rules allow nothing else
    margin: float
    shares: list[tuple[str, float]]  # the network's and each feature's, largest first

    @classmethod
    def of(
        cls,
        choice: str,
        probability: float,
        runner_up: str,
        margin: float,
        shares: dict[str, float],
    ) -> Decision:
        items = [item for item in shares.items() if abs(item[1]) > 1e-6]
        return cls(choice, probability, runner_up, margin, sorted(items, key=lambda x: -abs(x[1])))

    @property
    def network(self) -> float:
        return sum(share for name, share in self.shares if name == NETWORK)


def explain(pipe: ChainPipe, doc: Doc) -> list[Decision]:
    """A decision for each word, tag, entity or token outside entities.

    `doc` is as the component would receive it.
    """
    units = pipe.units([doc])
    if not len(units):
        return []
    lattice = pipe.whole_lattice(units)
    path = best_path(lattice)
    firsts = pipe.chunk_starts(path)
    probabilities = pipe.posterior(lattice).chunk_probabilities(path, firsts).tolist()
    shares, presets, decisions = _Shares(pipe, units), pipe.presets(units), []
    for (first, end), probability in zip(
        pairwise([*firsts, len(path)]), probabilities, strict=True
    ):
        if first in presets:
            word = units.text[units.starts[first] : units.ends[first]]
            decisions.append(Decision(f"{word}/{presets[first]} (preset)", 1.0, None, 0.0, []))
            continue
        rivals = (_best_without(lattice, path, i) for i in range(first, end))
        margin, rival = min(rivals, key=lambda item: item[0])
        choice = pipe.describe(units, path, first, end)
        if np.isinf(margin):
            decisions.append(Decision(choice, probability, None, 0.0, []))
            continue
        changed = np.append(np.flatnonzero(rival != path), [first, end - 1])
        runner_up = pipe.describe(units, rival, changed.min(), changed.max() + 1)
        decisions.append(Decision.of(choice, probability, runner_up, margin, shares(path, rival)))
    return decisions


def _best_without(lattice: Lattice, path: np.ndarray, i: int) -> tuple[float, np.ndarray]:
    """The best path with another label at position i, and how much less it scores."""
    sequence, run = lattice.sequence_at(i)
    allowed = np.ones(sequence.emissions.shape, bool)
    allowed[i - run.start, path[i]] = False
    rest, rival = sequence.restricted(allowed), path.copy()
    rival[run] = best_path(rest)
    return float(sequence.scores(path[run])[0] - rest.scores(rival[run])[0]), rival


class _Shares:
    def __init__(self, pipe: ChainPipe, units: Units) -> None:
        self._parts = score_parts(pipe.model, units)
        self._describe = Describer(pipe.attributes, units)
        self._firsts = set(units.bounds.tolist())

    def __call__(self, path: np.ndarray, rival: np.ndarray) -> dict[str, float]:
        totals: dict[str, float] = {}
        for name, share in self._differences(path, rival):
            totals[name] = totals.get(name, 0.0) + float(share)
        return totals

    def _differences(self, path: np.ndarray, rival: np.ndarray) -> Iterator[tuple[str, float]]:
        others, nodes, edges = self._parts
        changed = set(np.flatnonzero(path != rival).tolist())
        for i in sorted(changed):
            for name, scores in others.items():
                yield name, scores[i, path[i]] - scores[i, rival[i]]
            for template, scores in nodes.items():
                yield self._describe(template, i), scores[i, path[i]] - scores[i, rival[i]]
        for i in sorted((changed | {i + 1 for i in changed}) - self._firsts):
            for template, (matrices, which) in edges.items():
                matrix = matrices[which[i]]
                share = matrix[path[i - 1], path[i]] - matrix[rival[i - 1], rival[i]]
                yield f"transition: {self._describe(template, i)}", share
